// The page of a call.

const LEAD_IN_MS = 1500;

function callPage(view, source, query, signal) {
  const { call } = view;
  const player = call.recording && playerOf(view, source, signal);
  const playFrom = (ms, leadIn = LEAD_IN_MS) => player?.playFrom(ms, leadIn);
  const timeButton = (ms, leadIn) => (player ? button(clock(ms), () => playFrom(ms, leadIn), { class: "play" }) : muted(clock(ms)));
  const chosen = query.has("finding") ? Number(query.get("finding")) : null;
  const wanted = chosen == null ? Number.parseFloat(query.get("t")) : call.findings[chosen]?.at_ms;
  if (Number.isFinite(wanted)) playFrom(wanted);
  const words = transcript(view, timeButton);
  player?.onMove(words.follow);
  const finding = (each, index) => h("li", { class: index === chosen ? "chosen" : null },
    h("button", { type: "button", class: "finding", onclick: () => playFrom(each.at_ms) },
      h("span", { class: player ? "play" : "muted" }, clock(each.at_ms)), h("span", null, each.message),
      h("span", { class: "muted small" }, [each.blame, each.metric && spaced(each.metric)].filter(Boolean).join(" · "))),
    review(call, index, source));
  return [
    h("p", { class: "crumbs" }, h("a", { href: source.home }, "← The run")),
    h("h1", { class: "title" },
      view.purpose == null ? [badge(call.verdict), " ", call.scenario] : [view.has_broken && [h("span", { class: "badge error" }, "broke"), " "], view.purpose],
      muted(` ${callNumber(call.id)}`)),
    factList(callFacts(call)),
    player ? player.element : notice("plain", "This call has no audio."),
    call.findings.length > 0 && section(view.purpose == null || view.has_broken ? "Findings" : "What this call provoked", h("ul", { class: "card plain findings" }, call.findings.map(finding))),
    view.control && section("Without the overlap", controlCard(view, source)),
    call.trials.length > 0 && section("Trials", trialTable(call.trials, timeButton)),
    call.judged.length > 0 && section("The judge", table(["Question", "Answer", "Reason"], call.judged.map((each) => [each.subject, spaced(each.answer), each.reason]), "")),
    h("div", { class: "columns" },
      words.element && section("Transcript", words.element),
      view.intervals.length > 0 && section("Measured", measurements(view, timeButton))),
    (call.sip_ladder.length > 0 || call.line_events.length > 0) && section("On the line", ladder(call, source), lineEvents(call)),
    view.command && section("Repeat this call", copyable(view.command)),
  ];
}

function callFacts(call) {
  const delivery = ([name, each]) => [`Backend ${name}`, [each.status, each.error].filter(Boolean).join(": ")];
  return [
    ...Object.entries(call.params),
    ...(call.persona ? [...("persona" in call.params ? [] : [["Persona", call.persona]]), ["Seed", call.seed]] : []),
    ["Length", clock(call.duration_ms)], ["Ending", spaced(call.end_reason)],
    ...(call.transferred_to ? [["Transferred to", call.transferred_to]] : []),
    ...(call.verified ? [[`Hook ${call.verified.hook}`, call.verified.message || String(call.verified.passed)]] : []),
    ...(call.health.send_lateness_p99_ms == null ? [] : [["Own lateness, p99", `${call.health.send_lateness_p99_ms.toFixed(1)} ms`]]),
    ...(call.health.agent_clock_offset_ms == null ? [] : [["Agent's clock", clockOffset(call.health)]]),
    ...Object.entries(call.deliveries).map(delivery),
    ...Object.entries(call.backend_scores).slice(0, 20),
  ];
}

function playerOf(view, source, signal) {
  const url = `${source.base}calls/${encodeURIComponent(view.call.id)}/recording.wav`;
  const audio = h("audio", { src: url, preload: "auto" });
  const listeners = [];
  const seek = (ms) => {
    audio.currentTime = Math.max(0, ms) / 1000;
    move();
  };
  const picture = timeline(view, seek, signal);
  const position = h("input", { type: "range", min: 0, max: view.call.duration_ms, step: "any", value: 0, "aria-label": "Position", oninput: () => seek(Number(position.value)) });
  const time = h("span", { class: "number time" });
  const trouble = h("div");
  const play = () => audio.play().catch(() => {}); // a page that was opened by its address may not play unasked
  const toggle = () => (audio.paused ? play() : audio.pause());
  const playButton = button("Play", toggle, { class: "primary" });

  function move() {
    const ms = audio.currentTime * 1000;
    picture.follow(ms);
    position.value = ms;
    put(time, clock(ms), muted(` / ${clock(view.call.duration_ms)}`));
    listeners.forEach((listener) => listener(ms));
  }

  function keepMoving() {
    put(playButton, audio.paused ? "Play" : "Pause");
    move();
    if (!audio.paused) requestAnimationFrame(keepMoving);
  }

  fill(audio, {
    onplay: keepMoving,
    onerror: () => put(trouble, notice("plain", source.base ? "The recording could not be loaded." : "The recording is not here. Keep the calls folder beside this report.")),
  }, []);
  const keys = {
    " ": toggle, "+": () => picture.zoom(2), "=": () => picture.zoom(2), "-": () => picture.zoom(0.5), 0: picture.fit,
    ArrowLeft: (step) => seek(audio.currentTime * 1000 - step), ArrowRight: (step) => seek(audio.currentTime * 1000 + step), Home: () => seek(0),
    ...picture.lane?.keys,
  };
  picture.element.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](event.shiftKey ? 100 : 1000);
  });
  signal.addEventListener("abort", () => audio.pause());
  move();
  const key = (kind, name) => h("span", { class: `key ${kind}` }, name);
  const element = h("div", { class: "card player" },
    h("div", { class: "controls" }, playButton, time, position,
      h("span", { class: "controls" },
        button("−", () => picture.zoom(0.5), { "aria-label": "Zoom out" }), button("+", () => picture.zoom(2), { "aria-label": "Zoom in" }), button("Fit", picture.fit))),
    trouble, picture.element, picture.lane?.details, audio,
    h("div", { class: "spread muted small" },
      h("span", { class: "controls" }, key("caller", "Caller, above"), key("agent", "Agent, below"), key("cue", "Cue"), key("overlap", "Both speak"), key("fail", "Finding")),
      h("span", null, h("span", { class: "wide-only" }, "Space plays · ← → seek · + − zoom · drag pans · "), h("a", { href: url, download: `${view.call.id}.wav` }, "WAV"))));
  return {
    element,
    onMove: (listener) => listeners.push(listener),
    playFrom(ms, leadIn) {
      picture.around(ms);
      seek(ms - leadIn);
      element.scrollIntoView({ block: "nearest" });
      play();
    },
  };
}

function transcript({ call, tools, hearings }, timeButton) {
  const caller = (each, at) => ({ ...each, hearing: hearings[at], who: SOUNDED.includes(each.kind) ? "caller" : "check", at: each.start_ms ?? each.due_ms ?? call.duration_ms });
  const turns = [
    ...call.events.map(caller).map((each) => (each.who === "check" ? { ...each, at: each.end_ms ?? each.at } : each)),
    ...call.agent_speech.map((each) => ({ ...each, who: "agent", at: each.start_ms })),
    ...call.agent_keys.map((each) => ({ who: "agent", at: each.at_ms, kind: "dtmf", text: each.key })),
    ...tools.map((each) => ({ who: "tool", at: each.start_ms, end_ms: each.end_ms, tool: each })),
  ].sort((a, b) => a.at - b.at);
  const tags = (each) => [each.kind !== "say" && each.kind, each.outcome !== "answered" && each.outcome, ...(each.evidence ?? []), each.moved_ms && `moved ${each.moved_ms > 0 ? "+" : ""}${Math.round(each.moved_ms)} ms`, each.ending !== "natural" && each.ending];
  const spoken = (each) => [
    each.hearing?.heard.length ? markedWords(each.hearing.said) : each.text || (each.who === "agent" && muted(each.text == null ? "(not transcribed)" : "(no words)")),
    tags(each).filter(Boolean).map((tag) => [" ", h("span", { class: tag === "unmet" ? "tag fail" : "tag" }, spaced(tag))]),
  ];
  const rows = turns.map((each) => h("li", { class: each.who },
    each.tool && (each.at < 0 || each.at > call.duration_ms) ? muted(clock(each.at)) : timeButton(each.at, 200),
    h("b", null, each.who === "check" ? "" : sentence(each.who)),
    h("span", null, each.tool ? toolSummary(each.tool, call) : spoken(each)),
    each.hearing && heardLine(each.hearing)));
  return {
    element: rows.length > 0 && h("ol", { class: "card plain transcript" }, withRunsFolded(rows)),
    follow: (ms) => turns.forEach((each, at) => rows[at].classList.toggle("now", each.who !== "check" && each.at <= ms && ms < (each.end_ms ?? -Infinity))),
  };
}

function controlCard({ call, control }, source) {
  const url = `${source.base}calls/${encodeURIComponent(call.id)}/control.wav`;
  return h("div", { class: "card stack" },
    h("p", null, control),
    call.control.recording && h("audio", { src: url, controls: true, preload: "none", "aria-label": "The call without the overlap" }),
    folded("What the agent said", h("p", null, call.control.agent_speech.map((each) => each.text ?? "").join(" "))));
}

function trialTable(trials, timeButton) {
  const mark = (name) => (name === "passed" ? badge("pass") : name === "failed" ? badge("fail") : muted(spaced(name ?? "")));
  const row = (each) => {
    const isScore = !each.timing && each.value != null;
    const content = isScore ? `${each.value} of 5` : mark(each.content);
    return [timeButton(each.at_ms), each.name, each.round, mark(each.timing), content, !isScore && each.value != null && duration(each.value)];
  };
  return table(["At", "Trial", "Round#", "Timing", "Content", "Latency#"], trials.map(row), "");
}

function measurements({ call, intervals }, timeButton) {
  const doubt = (each) => each.uncertainty_ms >= 0.5 && muted(` ± ${Math.round(each.uncertainty_ms)}`);
  const timed = [...intervals].sort((a, b) => a.at_ms - b.at_ms).map((each) => [timeButton(each.at_ms), [each.label, each.breakdown && latencyParts(each.breakdown)], [duration(each.value), doubt(each)]]);
  const every = call.samples.map((each) => [clock(each.at_ms), h("code", null, each.metric), each.value == null ? "never" : (each.is_lower_bound ? "at least " : "") + figure(each.value)]);
  const headings = ["From", "What", "Value#"];
  return [table(headings, timed, ""), h("details", null, h("summary", null, "Every sample"), table(headings, every, ""))];
}

function ladder(call, source) {
  const rung = (each) => h("li", { class: each.sent ? "sent" : "received" },
    muted(clock(each.at_ms, 3)), h("span", { class: "rung", title: each.peer }, h("span", { class: "unseen" }, each.sent ? "Sent " : "Received "), each.message));
  return call.sip_ladder.length > 0 && h("div", { class: "card ladder" },
    h("p", { class: "spread" }, h("b", null, "ringtest"), h("b", null, [...new Set(call.sip_ladder.map((each) => each.peer))].join(", "))),
    firstOf("ladder", call.sip_ladder, 14, (some) => h("ol", { class: "plain" }, some.map(rung))),
    h("a", { class: "small", href: `${source.base}calls/${encodeURIComponent(call.id)}/sip.txt` }, "The messages in full"));
}

function lineEvents(call) {
  const row = (each) => [clock(each.at_ms, 3), spaced(each.kind), each.text];
  return call.line_events.length > 0 && firstOf("events", call.line_events, 10, (some) => table(["At", "Event", "Detail"], some.map(row), ""));
}

function copyable(command) {
  const code = h("code", null, command);
  const copy = (event) => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(command).then(() => put(event.target, "Copied"), () => {});
  };
  return h("div", { class: "card command" }, code, button("Copy", copy));
}
