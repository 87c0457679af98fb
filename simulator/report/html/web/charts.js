// Charts as SVG. Each has a sentence that says what it shows, for those who cannot see it.

const PLOT = { width: 360, height: 190, left: 46, right: 346, top: 16, bottom: 164 };

function ticksBetween(low, high, about) {
  const rough = (high - low || 1) / about;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

const CHART_TEXT_PX = 10.5;

/** Every tick, or every second one and so on, so that no label touches the next. */
function withRoom(ticks, atX, label) {
  const fits = (some) => some.every((tick, at) => !at || atX(tick) - atX(some[at - 1]) > (textWidth(label(tick), CHART_TEXT_PX) + textWidth(label(some[at - 1]), CHART_TEXT_PX)) / 2 + 6);
  return ticks.map((_, skip) => ticks.filter((__, at) => at % (skip + 1) === 0)).find(fits) ?? [];
}

/** `x` and `y` have `low`, `high` and `label`, and may have `ticks`. `draw` gets the two scales. */
function chart(title, caption, x, y, draw) {
  const atX = (value) => PLOT.left + ((value - x.low) / (x.high - x.low || 1)) * (PLOT.right - PLOT.left);
  const atY = (value) => PLOT.bottom - ((value - y.low) / (y.high - y.low || 1)) * (PLOT.bottom - PLOT.top);
  const rules = (y.ticks ?? ticksBetween(y.low, y.high, 5)).map((tick) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: atY(tick), y2: atY(tick) }),
    svg("text", { x: PLOT.left - 6, y: atY(tick) + 3.5, "text-anchor": "end" }, y.label(tick)),
  ]);
  const labels = withRoom(x.ticks ?? ticksBetween(x.low, x.high, 5), atX, x.label).map((tick) =>
    svg("text", { x: atX(tick), y: PLOT.bottom + 16, "text-anchor": "middle" }, x.label(tick)));
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, title), muted(caption)),
    svg("svg", { class: "chart", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${title}. ${caption}` },
      rules, labels, draw(atX, atY)));
}

function marker(x, words, kind, row = 0) {
  const isLeft = x + 5 + textWidth(words, CHART_TEXT_PX, 600) > PLOT.width;
  return [
    svg("line", { class: `marker ${kind}`, x1: x, x2: x, y1: PLOT.top - 12 + row * 15, y2: PLOT.bottom }),
    svg("text", { class: `halo ${kind}`, x: x + (isLeft ? -5 : 5), y: PLOT.top - 4 + row * 15, "text-anchor": isLeft ? "end" : "start" }, words),
  ];
}

function histogram({ metric, start_ms: start, bin_ms: bin, counts, never }, summary, limits) {
  const end = start + counts.length * bin;
  const high = Math.max(end, ...limits.map((each) => each.limit * 1.05).filter((each) => each < end * 3));
  const gap = (high - start) * 0.12;
  const top = Math.max(...counts, never) * 1.15;
  const caption = `${counted(summary.count, "sample")} · median ${duration(summary.p50)} · p90 ${duration(summary.p90)}`;
  const x = { low: start, high: high + (never ? gap * 1.5 : 0), label: duration, ticks: ticksBetween(start, high - (never ? gap / 2 : 0), 6) };
  const y = { low: 0, high: top, label: String, ticks: ticksBetween(0, top, 4).filter(Number.isInteger) };
  return chart(sentence(spaced(metric)), caption, x, y, (atX, atY) => {
    const bar = (from, to, count, kind, words) => count > 0 && svg("rect",
      { class: kind, x: atX(from) + 0.5, width: Math.max(2, atX(to) - atX(from) - 1), y: Math.min(atY(count), PLOT.bottom - 2), height: Math.max(2, PLOT.bottom - atY(count)), rx: 1.5 },
      svg("title", null, `${count}: ${words}`));
    return [
      counts.map((count, at) => bar(start + at * bin, start + (at + 1) * bin, count, "bar", `${duration(start + at * bin)} to ${duration(start + (at + 1) * bin)}`)),
      bar(high + gap * 0.6, high + gap * 1.3, never, "bar fail", "never came"),
      never > 0 && svg("text", { class: "fail", x: atX(high + gap * 0.95), y: PLOT.bottom + 16, "text-anchor": "middle" }, "never"),
      limits.filter((each) => each.limit <= high && each.limit >= start).slice(0, 2).map((each, row) => marker(atX(each.limit), each.rule, each.verdict, row)),
    ];
  });
}

function bargeInCurve({ points, count, never, t90_ms: t90 }) {
  const high = Math.max(500, (points.at(-1)?.[0] ?? 1600) * 1.25);
  const missed = never ? `, ${never} never stopped for` : "";
  const caption = `${counted(count, "interrupt")}${missed} · ${t90 == null ? "90% is never reached" : `90% within ${duration(t90)} (T90)`}`;
  const y = { low: 0, high: 1, label: percent, ticks: [0, 0.5, 0.9] };
  return chart("Interrupts stopped for, by time", caption, { low: 0, high, label: duration }, y, (atX, atY) => {
    const line = `M${atX(0)} ${atY(0)}${points.map(([ms, share]) => `H${atX(Math.max(0, ms))}V${atY(share)}`).join("")}H${atX(high)}`;
    return [
      svg("path", { class: "area", d: `${line}V${atY(0)}Z` }),
      svg("path", { class: "line", d: line }),
      t90 != null && [marker(atX(t90), `T90 ${duration(t90)}`, "plain"), svg("circle", { class: "dot", cx: atX(t90), cy: atY(0.9), r: 3.5 })],
    ];
  });
}

function turnTaking(shares) {
  const row = ({ label, rate, count, interval: [low, high] }) => h("div", { class: "share" },
    h("span", null, label), h("span", { class: "number" }, h("b", null, outOf(rate, count)), muted(` (${percent(rate)})`)),
    h("div", { class: "track", role: "img", "aria-label": `95% interval: ${percent(low)} to ${percent(high)}` },
      h("i", { style: { width: `${rate * 100}%` } }),
      h("u", { style: { left: `${low * 100}%`, width: `${(high - low) * 100}%` } })));
  const group = (name) => {
    const own = shares.filter((each) => each.group === name);
    return [h("h4", null, name), own.length ? own.map(row) : h("p", { class: "muted" }, "Not measured in these calls.")];
  };
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, "Yielding beside selectivity"), muted("Higher is better. The whisker is the 95% interval.")),
    group("yielding"), group("selectivity"));
}

/** Each point has `x`, `p50`, `p90` and `words`, and may have `href`. A null never came, and is drawn above the rest. */
function percentileLines(title, caption, points, x, label = duration, marks = () => null) {
  const values = points.flatMap((each) => [each.p50, each.p90]).filter((each) => each != null);
  const y = { low: Math.min(0, ...values), high: Math.max(0, ...values) * 1.2 || 1, label };
  const never = points.some((each) => each.p90 == null) ? " · red: never" : "";
  return chart(title, caption + never, x, y, (atX, atY) => [marks(atX), ["p90", "p50"].map((key) => {
    const move = (each, at) => (each[key] == null ? "" : `${points[at - 1]?.[key] == null ? "M" : "L"}${atX(each.x)} ${atY(each[key])}`);
    const dot = (each) => svg("circle",
      { class: `dot ${each[key] == null ? "fail" : key}`, cx: atX(each.x), cy: each[key] == null ? PLOT.top - 6 : atY(each[key]), r: points.length > 30 ? 2 : 3.2 },
      svg("title", null, `${each.words}: ${label(each[key])}`));
    return [svg("path", { class: `line ${key}`, d: points.map(move).join("") }), points.map(dot)];
  })]);
}

function latencyByTurn(turns) {
  const points = turns.map((each) => ({ ...each, x: each.number, words: `Turn ${each.number}, ${counted(each.count, "sample")}` }));
  const last = turns.at(-1).number;
  const x = { low: 0.5, high: last + 0.5, label: String, ticks: ticksBetween(1, last, 10).filter(Number.isInteger) };
  return percentileLines("Reply latency by turn", "Median, and p90 dashed", points, x);
}
