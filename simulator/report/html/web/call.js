// The page of a call.

const LEAD_IN_MS = 1500;

function callPage(view, source, query, signal) {
  const { call } = view;
  const player = call.recording && playerOf(view, source, signal);
  const playFrom = (ms, leadIn = LEAD_IN_MS) => player?.playFrom(ms, leadIn);
  const timeButton = (ms, leadIn) => (player ? button(clock(ms), () => playFrom(ms, leadIn), { class: "play" }) : muted(clock(ms)));
  const problems = problemsIn(view);
  const index = query.has("finding") ? Number(query.get("finding")) : null;
  const wanted = index == null ? Number.parseFloat(query.get("t")) : call.findings[index]?.at_ms;
  const chosen = problems.find((each) => (index == null ? each.at_ms === wanted : [each, ...each.following].some((own) => own.index === index)));
  const isJudged = view.purpose == null || view.has_broken;
  const words = transcript(view, problems, timeButton, signal);
  if (words) player?.lead(words);
  if (Number.isFinite(wanted)) playFrom(wanted);
  const entry = (each) => h("li", { class: each === chosen ? "chosen" : null },
    h("button", { type: "button", class: "finding", onclick: () => playFrom(each.at_ms) },
      h("span", { class: player ? "play" : "muted" }, clock(each.at_ms)),
      h("span", null, each.following ? h("b", { class: each.tone }, each.title) : h("span", { class: "muted small" }, "Because of it"), h("span", null, each.message))),
    each.index != null && review(call, each.index, source),
    each.following?.length > 0 && h("ul", { class: "plain following" }, each.following.map(entry)));
  return [
    h("div", { class: "call-heading" },
      h("p", { class: "crumbs" }, h("a", { href: source.home }, "← The run")),
      h("h1", { class: "title" },
        view.purpose == null ? [badge(view.status), " ", call.scenario] : [view.has_broken && [h("span", { class: "badge error" }, "broke"), " "], view.purpose],
        muted(` ${callNumber(call.id)}`)),
      muted(paramsOf(call.params))),
    isJudged && callSummary(view, chosen),
    player ? [player.element, player.legend] : notice("plain", call.duration_ms ? "This call has no audio. It was not kept." : "This call has no audio."),
    h("div", { class: words ? "columns" : null },
      words && section("Transcript", words.element),
      h("div", null,
        problems.length > 0 && section(isJudged ? "Findings" : "What this call provoked", h("ul", { class: "card plain findings" }, problems.map(entry))),
        view.intervals.length > 0 && section("Measured", measurements(view, timeButton)))),
    view.control && section("Without the overlap", controlCard(view, source)),
    call.trials.length > 0 && section("Trials", trialTable(call.trials, timeButton)),
    call.judged.length > 0 && section("The judge", table(["Question", "Answer", "Reason"], call.judged.map((each) => [each.subject, spaced(each.answer), each.reason]), "")),
    (call.sip_ladder.length > 0 || call.line_events.length > 0) && section("On the line", ladder(call, source), lineEvents(call)),
    section("About this call", factList(callFacts(call)), view.command && folded("Repeat this call from a terminal", copyable(view.command))),
  ];
}

/** The findings, each with those that only follow from it, and the broken limits that no finding tells of. */
function problemsIn({ call, titles, breaches }) {
  const findings = call.findings.map((each, index) => ({ ...each, index, title: titles[index], tone: each.blame === "agent" ? "fail" : call.verdict === "error" ? "error" : "inconclusive" }));
  const roots = findings.filter((each) => each.caused_by == null).map((root) => ({ ...root, following: findings.filter((each) => each.caused_by === root.index) }));
  const untold = Map.groupBy(breaches.filter((each) => each.finding == null), (each) => each.at_ms);
  return [...roots, ...[...untold.values()].map(([first]) => ({ ...first, tone: "fail", following: [] }))].sort((a, b) => a.at_ms - b.at_ms);
}

/** Why the call has its status. It leads with the finding that the reader came for. */
function callSummary({ call, status, trouble, remedy, breaches, redials }, chosen) {
  const shown = failsTheRun(status) && chosen?.tone === "fail" ? chosen : trouble && { message: call.findings[trouble.finding]?.message, ...trouble };
  const own = breaches.filter((each) => each.at_ms === shown?.at_ms);
  const [limit, ...others] = new Set([...own, ...breaches].map((each) => each.limit));
  const words = [!own.length && shortened(shown?.message ?? "", 200), limit ?? remedy];
  return [
    status !== "pass" && shown && h("div", { class: `notice summary ${status}` }, h("b", null, `${shown.title}.`), " ",
      words.filter(Boolean).join(" "), others.length > 0 && folded(`And ${counted(others.length, "more limit")}`, others.join("\n"))),
    [...Map.groupBy(redials, (why) => why)].map(([why, { length }]) =>
      h("p", { class: "notice summary plain" }, h("b", null, length > 1 ? `Placed again ${length} times.` : "Placed again."), " ", why)),
  ];
}

function callFacts(call) {
  const delivery = ([name, each]) => [`Backend ${name}`, [each.status, each.error].filter(Boolean).join(": ")];
  return [
    ...(call.persona ? [["Persona", call.persona], ["Seed", call.seed]] : []),
    ["Length", clock(call.duration_ms)], ["Ending", spaced(call.end_reason)],
    ...(call.transferred_to ? [["Transferred to", call.transferred_to]] : []),
    ...(call.verified ? [[`Hook ${call.verified.hook}`, call.verified.message || String(call.verified.passed)]] : []),
    ...(call.health.send_lateness_p99_ms == null ? [] : [["Own lateness, p99", `${call.health.send_lateness_p99_ms.toFixed(1)} ms`]]),
    ...(call.health.agent_clock_offset_ms == null ? [] : [["Agent's clock", clockOffset(call.health)]]),
    ...Object.entries(call.deliveries).map(delivery),
    ...Object.entries(call.backend_scores).slice(0, 20),
  ];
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

function measurements({ call, intervals, values }, timeButton) {
  const doubt = (each) => each.uncertainty_ms >= 0.5 && muted(` ± ${duration(each.uncertainty_ms)}`);
  const timed = [...intervals].sort((a, b) => a.at_ms - b.at_ms).map((each) => [timeButton(each.at_ms), [each.label, each.breakdown && latencyParts(each.breakdown)], [duration(each.value), doubt(each)]]);
  const every = call.samples.map((each, at) => [clock(each.at_ms), h("code", null, each.metric), values[at]]);
  const headings = ["From", "What", "Value#"];
  return [firstOf("measured", timed, 12, (some) => table(headings, some, "")), folded("Every sample", table(headings, every, ""))];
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
