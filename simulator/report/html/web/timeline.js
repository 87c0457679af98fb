// Both sides of a call on one time axis, with each measured interval between them.

const SOUNDED = ["say", "interrupt", "backchannel", "distract", "dtmf", "machine"];
const CUES = ["interrupt", "backchannel", "distract"];
const ROWS = { ruler: 20, label: 20, wave: 52, interval: 28 };
const CLOSEST_MS = 250;
const LABEL_PX = 11.5;
const ROWS_FOR_LABELS = 2; // more rows are only for intervals that overlap

function clipped(text, pixels, weight) {
  const fits = (words) => textWidth(words, LABEL_PX, weight) <= pixels;
  const letters = [...text.slice(0, Math.max(0, pixels))];
  if (text.length <= pixels && fits(text)) return text;
  let [low, high] = [0, letters.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    [low, high] = fits(`${letters.slice(0, middle).join("")}…`) ? [middle, high] : [low, middle - 1];
  }
  return low < 4 ? "" : `${letters.slice(0, low).join("")}…`;
}

/** From 10 s up, the steps are those of a clock. */
function clockTicks(low, high, about) {
  const rough = (high - low) / about;
  if (rough < 10_000) return ticksBetween(low, high, about);
  const step = 1000 * ([15, 30, 60, 120, 300, 600, 1800].find((each) => each * 1000 >= rough) ?? 3600);
  return Array.from({ length: Math.floor(high / step) - Math.ceil(low / step) + 1 }, (_, at) => (Math.ceil(low / step) + at) * step);
}

/** `onSeek(ms)` is called for a click. Returns the element, and the means to move it. */
function timeline({ call, tools, waveform, intervals, overlaps, breaches }, onSeek, signal) {
  const peaks = (side) => (waveform ? Uint8Array.from(atob(waveform[side]), (letter) => letter.charCodeAt(0)) : []);
  const sides = { caller: peaks("caller"), agent: peaks("agent") };
  const loudest = Object.values(sides).reduce((most, side) => side.reduce((a, b) => Math.max(a, b), most), 64);
  const length = Math.max(call.duration_ms, sides.caller.length * (waveform?.step_ms ?? 0), CLOSEST_MS);
  const lines = call.events.filter((each) => SOUNDED.includes(each.kind) && each.start_ms != null);
  const stretches = inRows(intervals);
  const flags = [...call.findings, ...breaches.filter((each) => each.finding == null).map((each) => ({ ...each, blame: "agent" }))];
  const top = { caller: ROWS.ruler + ROWS.label };
  top.intervals = top.caller + ROWS.wave + 4;
  top.agent = top.intervals + Math.max(1, ...stretches.map((each) => each.row + 1)) * ROWS.interval + 4;
  top.inside = top.agent + ROWS.wave + ROWS.label + 4;
  const lane = insideLane(call, tools, length, (ms) => {
    onSeek(ms);
    show(isSeen(ms, ms) ? from : ms - span / 3, span);
  });
  const height = top.inside + (lane?.height ?? 0);
  const picture = svg("svg", { height, role: "img", "aria-label": "The caller's and the agent's audio. The transcript and the table of measurements say the same in words." });
  const playhead = h("i", { class: "playhead" });
  const element = h("div", { class: "timeline", tabindex: 0, "data-focus": true, role: "group", "aria-label": "Timeline" }, picture, playhead);
  let [from, span, width, now] = [0, length, 0, 0];
  const x = (ms) => ((ms - from) / span) * width;
  const msAt = (event) => from + ((event.clientX - element.getBoundingClientRect().left) / width) * span;

  function inRows(all) {
    const ends = [];
    return [...all].sort((a, b) => a.at_ms - b.at_ms).map((each) => {
      const until = each.at_ms + (each.value ?? Math.min(2000, length - each.at_ms));
      const [start, end] = [Math.min(each.at_ms, until), Math.max(each.at_ms, until)];
      const roomy = ends.findIndex((taken) => taken + Math.min(2000, length / 16) <= start);
      const free = roomy < 0 && ends.length >= ROWS_FOR_LABELS ? ends.findIndex((taken) => taken <= start) : roomy;
      const row = free < 0 ? ends.length : free;
      ends[row] = end;
      return { ...each, start, end, row };
    });
  }

  function wave(side) {
    const middle = top[side] + ROWS.wave / 2;
    let path = "";
    for (let pixel = 0; waveform && pixel < width; pixel += 1) {
      const first = Math.floor((from + (pixel / width) * span) / waveform.step_ms);
      const last = Math.max(first + 1, Math.floor((from + ((pixel + 1) / width) * span) / waveform.step_ms));
      const reach = (sides[side].subarray(first, last).reduce((a, b) => Math.max(a, b), 0) / loudest) * (ROWS.wave / 2 - 3) + 0.4;
      path += `M${pixel + 0.5} ${(middle - reach).toFixed(1)}v${(2 * reach).toFixed(1)}`;
    }
    return svg("path", { class: `wave ${side}`, d: path });
  }

  const isSeen = (start, end) => end >= from && start <= from + span;
  const box = (kind, start, end, y, tall, words) => isSeen(start, end) && svg("rect",
    { class: kind, x: x(start), width: Math.max(1, x(end) - x(start)), y, height: tall, rx: 3 }, words && svg("title", null, words));

  function labelled(stretchesOf, side, y, wordsOf) {
    return stretchesOf.map((each, at) => {
      if (!isSeen(each.start_ms, each.end_ms)) return null;
      const kind = CUES.includes(each.kind) ? "cue" : side;
      const left = Math.max(2, x(each.start_ms));
      const room = Math.min(width, x(stretchesOf[at + 1]?.start_ms ?? Infinity)) - left - 6;
      return [
        box(`speech ${kind}`, each.start_ms, each.end_ms, top[side], ROWS.wave, wordsOf(each)),
        svg("text", { class: kind, x: left, y }, clipped(wordsOf(each), room)),
      ];
    });
  }

  function interval(each) {
    if (!isSeen(each.start, each.end)) return null;
    const [y, left, right] = [top.intervals + each.row * ROWS.interval + 21, x(each.start), x(each.end)];
    const isFound = flags.some((flag) => flag.blame === "agent" && Math.abs(flag.at_ms - each.at_ms) < 1 && flag.metric === each.metric);
    const next = stretches.slice(stretches.indexOf(each) + 1).find((other) => other.row === each.row);
    const room = Math.min(width, x(next?.start ?? Infinity)) - Math.max(0, left) - 6;
    const whole = each.value == null ? `no ${each.label}` : `${each.label} ${duration(each.value)}`;
    const words = [whole, duration(each.value), ""].find((text) => textWidth(text, LABEL_PX, 600) <= room) ?? "";
    return svg("g", { class: `interval ${isFound || each.value == null ? "fail" : ""}`, "data-metric": each.metric },
      svg("title", null, `${each.metric}: ${duration(each.value)}`, each.breakdown && `\n${partsInWords(each.breakdown)}`),
      svg("path", { class: each.value == null ? "never" : null, d: `M${left} ${y - 5}v10M${left} ${y}H${right}${each.value == null ? "" : `M${right} ${y - 5}v10`}` }),
      svg("text", { x: Math.max(2, left), y: y - 9 }, words));
  }

  function draw() {
    const ticks = clockTicks(from, from + span, width / 70);
    const step = ticks[1] - ticks[0] || span;
    const digits = step >= 1000 ? 0 : step >= 100 ? 1 : 2;
    const cueWords = (each) => (CUES.includes(each.kind) ? `${each.kind}, ${spaced(each.outcome ?? "played")}: ${each.text}` : each.text);
    put(picture,
      ticks.map((ms) => [
        svg("line", { class: "grid", x1: x(ms), x2: x(ms), y1: 6, y2: top.agent + ROWS.wave }),
        lane && svg("line", { class: "grid", x1: x(ms), x2: x(ms), y1: top.inside + LANE.heading, y2: height }),
        x(ms) + 4 + textWidth(clock(ms, digits), LABEL_PX) <= width && svg("text", { x: x(ms) + 4, y: 14 }, clock(ms, digits)),
      ]),
      labelled([...lines].sort((a, b) => a.start_ms - b.start_ms), "caller", top.caller - 6, cueWords),
      labelled(call.agent_speech, "agent", top.agent + ROWS.wave + 15, (each) => each.text ?? ""),
      overlaps.map(([start, end]) => box("overlap", start, end, top.caller, top.agent + ROWS.wave - top.caller, `Both speak for ${duration(end - start)}`)),
      call.blanked_ms.map(([start, end]) => box("blanked", start, end, top.caller, top.agent + ROWS.wave - top.caller, "A secret was blanked here")),
      wave("caller"), wave("agent"), stretches.map(interval), lane?.draw(x, width, top.inside),
      flags.map((each) => isSeen(each.at_ms, each.at_ms) && svg("path",
        { class: `flag ${each.blame === "agent" ? "fail" : "inconclusive"}`, d: `M${x(each.at_ms)} ${top.agent + ROWS.wave}V${top.caller}m-5 -2h10l-5 8z` },
        svg("title", null, each.message))));
    movePlayhead();
  }

  function movePlayhead() {
    playhead.hidden = now < from || now > from + span;
    playhead.style.transform = `translateX(${x(now)}px)`;
  }

  function show(start, wide) {
    span = Math.min(length, Math.max(CLOSEST_MS, wide));
    from = Math.min(length - span, Math.max(0, start));
    Object.assign(element.dataset, { from: Math.round(from), span: Math.round(span) });
    if (width) draw();
  }

  function zoom(factor, about = isSeen(now, now) ? now : from + span / 2) {
    const wide = Math.min(length, Math.max(CLOSEST_MS, span / factor));
    show(about - ((about - from) / span) * wide, wide);
  }

  /** Where the reader has put the picture, it stays, wherever the audio goes. */
  function byHand(change) {
    change();
    isHeld = span < length;
  }

  let [drag, isHeld] = [null, false];
  fill(element, {
    onpointerdown: (event) => { drag = { x: event.clientX, from, hasMoved: false }; },
    onpointermove: (event) => {
      if (!drag || !event.buttons || !(drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 4)) return;
      element.setPointerCapture(event.pointerId);
      byHand(() => show(drag.from - ((event.clientX - drag.x) / width) * span, span));
    },
    onpointerup: (event) => {
      if (drag && !drag.hasMoved && !lane?.pick(event.target)) onSeek(msAt(event));
      drag = null;
    },
    onpointercancel: () => { drag = null; },
    onwheel: (event) => {
      if (event.ctrlKey || event.metaKey) byHand(() => zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 100), msAt(event)));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) byHand(() => show(from + (event.deltaX / width) * span, span));
      else return;
      event.preventDefault();
    },
  }, []);
  const sizes = new ResizeObserver(() => show(from, span, (width = element.clientWidth)));
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());

  return {
    element, zoom, lane,
    fit: () => byHand(() => show(0, length)),
    isHeld: () => isHeld,
    rejoin: () => { isHeld = false; },
    around(ms) {
      const wide = Math.min(span, Math.max(6000, innerWidth * 12));
      show(ms - wide / 3, wide);
    },
    follow(ms) {
      now = ms;
      if (!drag && !isHeld && !isSeen(ms, ms)) show(ms - span / 10, span);
      movePlayhead();
    },
  };
}
