// An experiment's charts. Each point is a link that plays its call.

const POINT = { radius: 3.6, pitch: 9 };
const TRIALS = { left: 14, right: 346 };
let lastPlayed = null; // so that the way back from a call leads to its point

const amountOf = (value, unit) => (unit === "rate" ? percent(value) : `${Number(value.toFixed(unit === "ms" ? 0 : 1))} ${unit}`);

function scaleOver(values, left, right) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = (most - least || Math.abs(most) || 10) * 0.04;
  const [low, high] = [least - margin, most + margin];
  return Object.assign((value) => left + ((value - low) / (high - low)) * (right - left), { low, high });
}

/** Gives each point the first row in which it touches no other. None is moved along the axis. */
function inFreeRows(points, atX) {
  const ends = [];
  const placed = [...points].sort((a, b) => a.x - b.x).map((point) => {
    const free = ends.findIndex((end) => atX(point.x) - end >= POINT.pitch);
    const row = free < 0 ? ends.length : free;
    ends[row] = atX(point.x);
    return { ...point, row };
  });
  return { placed, height: Math.max(1, ends.length) * POINT.pitch };
}

function pointLink(href, words, kind, cx, cy, radius = POINT.radius) {
  const key = `${href} ${words}`;
  return svg("a", { class: `point ${kind}`, href, "aria-label": words, "data-x": cx, "data-focus": key === lastPlayed, onclick: () => (lastPlayed = key) },
    svg("title", null, words), svg("circle", { cx, cy, r: radius }));
}

/** A chart is one stop for Tab, and the arrow keys move among its points from left to right. */
function pointChart(label, height, ...children) {
  const picture = svg("svg", { class: "chart", viewBox: `0 0 ${PLOT.width} ${height}`, role: "group", "aria-label": label }, children);
  const points = [...picture.querySelectorAll(".point")].sort((a, b) => a.dataset.x - b.dataset.x);
  const stopAt = (chosen) => points.forEach((each) => each.setAttribute("tabindex", each === chosen ? 0 : -1));
  stopAt(points[0]);
  picture.onkeydown = (event) => {
    const at = points.indexOf(event.target);
    const next = points[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length - 1 }[event.key]];
    if (!next || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    next.focus();
  };
  points.forEach((each) => each.addEventListener("focus", () => stopAt(each)));
  return picture;
}

const xAxis = (atX, top, bottom, label) => withRoom(ticksBetween(atX.low, atX.high, 6), atX, (tick) => label(Number(tick.toPrecision(12)))).map((tick) => [
  svg("line", { class: "grid", x1: atX(tick), x2: atX(tick), y1: top, y2: bottom }),
  svg("text", { x: atX(tick), y: bottom + 14, "text-anchor": "middle" }, label(Number(tick.toPrecision(12)))),
]);
const axisName = (words, y) => svg("text", { x: PLOT.width / 2, y, "text-anchor": "middle" }, words);
const band = (kind, from, to, top, bottom) => svg("rect", { class: `band ${kind}`, x: from, width: Math.max(1.5, to - from), y: top, height: bottom - top });

function trialLink(source, point, words, kind, atX, y) {
  const label = `${words}, ${callNumber(point.call)} at ${clock(point.at_ms)}`;
  return pointLink(source.callLink(point.call, `t=${point.at_ms}`), label, kind, atX(point.x), y);
}

function responseCurve(name, probe, words, source) {
  const bounds = probe.value == null ? (probe.searched ?? []) : [probe.low, probe.value, probe.high].filter((each) => each != null);
  const atX = scaleOver([...probe.points.map((each) => each.x), ...bounds], PLOT.left - 8, TRIALS.right);
  const [yes, no] = [true, false].map((happened) => inFreeRows(probe.points.filter((each) => each.happened === happened), atX));
  const top = yes.height + 6;
  const bottom = top + 84;
  const floor = bottom + no.height + 6;
  const atY = (chance) => bottom - chance * (bottom - top);
  const level = (chance, label) => [
    svg("line", { class: "grid", x1: atX(atX.low), x2: atX(atX.high), y1: atY(chance), y2: atY(chance) }),
    svg("text", { x: atX(atX.low) - 6, y: atY(chance) + 3.5, "text-anchor": "end" }, label),
  ];
  const trial = (each) => trialLink(source, each, `${amountOf(each.x, probe.unit)}: ${each.happened ? "yes" : "no"}`, each.happened ? "yes" : "no", atX,
    each.happened ? top - (each.row + 0.7) * POINT.pitch : bottom + (each.row + 0.7) * POINT.pitch);
  const curve = probe.curve.filter(([x]) => x >= atX.low && x <= atX.high);
  const found = probe.value == null ? `${words.value} ${words.interval}` : `${words.value} (${words.interval})`;
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, name), h("b", null, sentence(found)), muted(` · Yes: ${words.happens.toLowerCase()}`)),
    pointChart(`The trials of ${name}`, floor + 32,
      xAxis(atX, 0, floor, String), axisName(`${words.varies}, ${probe.unit}`, floor + 29), level(1, "yes"), level(0.5, "50%"), level(0, "no"),
      probe.value != null && [
        band("running", atX(probe.low ?? atX.low), atX(probe.high ?? atX.high), 0, floor),
        svg("line", { class: "marker running", x1: atX(probe.value), x2: atX(probe.value), y1: 0, y2: floor }),
      ],
      curve.length > 1 && svg("path", { class: "line", d: curve.map(([x, chance], at) => `${at ? "L" : "M"}${atX(x)} ${atY(chance)}`).join("") }),
      [...yes.placed, ...no.placed].map(trial)));
}

function sweepStrips(sweep, [title, range, , , missed], windows, source) {
  const own = windows.filter((each) => each.anchor === sweep.anchor && each.tool === sweep.tool);
  const stimuli = [...new Set([...Object.keys(sweep.points), ...own.map((each) => each.stimulus)])];
  const everyX = [sweep.from_ms, sweep.to_ms, ...Object.values(sweep.points).flat().map((each) => each.x), ...own.flatMap((each) => [each.low_ms, each.high_ms])];
  const atX = scaleOver(everyX, TRIALS.left, TRIALS.right);
  let floor = 0;
  const strips = stimuli.map((stimulus) => {
    const { placed, height } = inFreeRows(sweep.points[stimulus] ?? [], atX);
    const top = floor + 18;
    floor = top + height + 8;
    const trial = (each) => trialLink(source, each, `${sentence(stimulus)} at ${amountOf(each.x, "ms")}: ${each.happened ? "it failed" : "it coped"}`,
      each.happened ? "fail" : "no", atX, floor - 4 - (each.row + 0.5) * POINT.pitch);
    return [
      svg("text", { class: "halo", x: atX(sweep.from_ms), y: top - 4 }, sentence(stimulus)),
      band("note", atX(sweep.from_ms), atX(sweep.to_ms), top, floor),
      own.filter((each) => each.stimulus === stimulus).map((each) => band("fail", atX(each.low_ms), atX(each.high_ms), top, floor)),
      placed.map(trial),
    ];
  });
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, sentence(title)),
      muted(sweep.tries ? `${range} · ${sweep.tries} ${sweep.tries === 1 ? "try" : "tries"} · could have missed a window of ${missed}` : "Not searched")),
    Object.values(sweep.points).flat().length > 1 && pointChart(`The trials at the ${title}`, floor + 32, xAxis(atX, 18, floor, String), axisName("From that moment to the cue, ms", floor + 29), strips));
}

/** Each has a scale of its own, with no difference in the middle. The shaded part is too little to matter. */
function intervalPlot({ a, b, interval, matters, outcome }, words) {
  if (!interval) return null;
  const reach = Math.max(matters * 1.5, ...interval.map(Math.abs)) || 1;
  const atX = (value) => 100 + (value / reach) * 94;
  return svg("svg", { class: `difference ${outcome.endsWith("better") ? "running" : outcome === "same" ? "pass" : "note"}`, viewBox: "0 0 200 22", role: "img", "aria-label": `B less A: ${words.interval}` },
    svg("line", { class: "grid", x1: 0, x2: 200, y1: 11, y2: 11 }), band("note", atX(-matters), atX(matters), 0, 22),
    svg("line", { class: "marker note", x1: 100, x2: 100, y1: 0, y2: 22 }),
    svg("path", { class: "whisker", d: `M${atX(interval[0])} 6v10m0 -5H${atX(interval[1])}m0 -5v10` }),
    a != null && b != null && svg("circle", { class: "dot", cx: atX(Math.min(interval[1], Math.max(interval[0], b - a))), cy: 11, r: 3.5 }));
}

/** `callOf(target)` gives a call to hear, if the run has one. */
function tradePlot(trade, callOf, source) {
  const letter = (at) => String.fromCharCode(65 + at);
  const points = trade.points.map((each, at) => ({ ...each, letter: letter(at) })).filter((each) => each.x != null && each.y != null);
  const scale = (key, unit, from, to) => scaleOver([0, unit === "rate" ? 1 : 100, ...points.map((each) => each[key] * (unit === "rate" ? 1 : 1.15))], from, to);
  const [atX, atY] = [scale("x", trade.x_unit, PLOT.left + 6, PLOT.right), scale("y", trade.y_unit, PLOT.bottom, PLOT.top + 4)];
  const tick = (unit) => (unit === "rate" ? percent : duration);
  const wordsOf = (each) => `${each.target}: ${trade.x_label} ${amountOf(each.x, trade.x_unit)}, ${trade.y_label} ${amountOf(each.y, trade.y_unit)}`;
  const drawn = [];
  const point = (each) => {
    const [x, y] = [atX(each.x), atY(each.y)];
    const lift = 13 * drawn.filter(([otherX, otherY]) => Math.hypot(x - otherX, y - otherY) < 12).length; // or it would hide one
    drawn.push([x, y]);
    return [
      lift > 0 && svg("line", { class: "marker note", x1: x, x2: x, y1: y, y2: y - lift }),
      callOf(each.target) ? pointLink(source.callLink(callOf(each.target), "t=0"), wordsOf(each), "yes", x, y - lift, 5) : svg("circle", { class: "dot", cx: x, cy: y - lift, r: 5 }),
      svg("text", { class: "halo", x: x + 9, y: y - lift + 4 }, each.letter),
    ];
  };
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, `${sentence(trade.x_label)} against ${trade.y_label}`), muted(trade.summary)),
    points.length > 1 && [
      pointChart("Lower is better on both axes", PLOT.bottom + 32,
        ticksBetween(0, atY.high, 4).map((value) => [
          svg("line", { class: "grid", x1: atX(atX.low), x2: atX(atX.high), y1: atY(value), y2: atY(value) }),
          svg("text", { x: PLOT.left, y: atY(value) + 3.5, "text-anchor": "end" }, tick(trade.y_unit)(value)),
        ]),
        xAxis(atX, PLOT.top + 4, PLOT.bottom, tick(trade.x_unit)), axisName(sentence(trade.x_label), PLOT.bottom + 29),
        svg("text", { x: 0, y: 10 }, sentence(trade.y_label)), points.map(point)),
      h("ul", { class: "plain muted small legend" }, points.map((each) => h("li", null, h("b", null, each.letter), " ", wordsOf(each)))),
    ]);
}
