// A schedule's metrics and probes over time. A run that measured nothing is a marked gap, and no line crosses it.

const TRENDS = ["response_latency_ms", "stop_latency_ms", "greeting_latency_ms", "answered", "barge_in_success", "backchannel_yield"];

/** `runs` have a verdict, and the newest is first. */
function trendsOf(runs) {
  const oldestFirst = runs.toReversed()
    .map((run) => ({ ...run, x: new Date(run.created_at).getTime(), words: moment(run.created_at).textContent }));
  const probes = new Set(oldestFirst.flatMap((run) => Object.keys(run.probes)));
  return [...TRENDS.map((metric) => metricTrend(metric, oldestFirst)), ...[...probes].map((probe) => probeTrend(probe, oldestFirst))].filter(Boolean);
}

function timeAxis(runs) {
  const [first, last] = [runs[0].x, runs.at(-1).x];
  const margin = (last - first) / (2 * runs.length) || 60_000;
  const [low, high] = [first - margin, last + margin];
  const style = high - low > 2 * 86_400_000 ? { month: "short", day: "numeric" } : { timeStyle: "short" };
  const label = (ms) => new Date(ms).toLocaleString(undefined, style);
  const ticks = [0.08, 0.5, 0.92].map((share) => low + (high - low) * share).filter((ms, at, all) => !at || label(ms) !== label(all[at - 1]));
  return { low, high, ticks, label };
}

/** The runs in a row that did not pass and have no figure. One that passed was not asked to measure it. */
function gapsIn(runs, hasAFigure) {
  const gaps = [];
  runs.forEach((run, at) => {
    if (hasAFigure(run) || run.verdict === "pass") return;
    if (gaps.at(-1)?.to === at - 1) gaps.at(-1).to = at;
    else gaps.push({ from: at, to: at });
  });
  return gaps;
}

function gapBands(runs, gaps, axis, atX) {
  const edgeBefore = (at) => atX(at === 0 ? axis.low : at === runs.length ? axis.high : (runs[at - 1].x + runs[at].x) / 2);
  return gaps.map(({ from, to }) => {
    const [left, run] = [edgeBefore(from), runs[to]];
    const width = Math.max(3, edgeBefore(to + 1) - left);
    const words = `${runs[from].words}: no figure in ${counted(to - from + 1, "run")}. ${run.outcome?.cause ?? ""}`.trim();
    return svg("a", { class: `gap ${run.verdict}`, href: runLink(run.id), "aria-label": words },
      svg("title", null, words), svg("rect", { x: left, width, y: PLOT.top, height: PLOT.bottom - PLOT.top }),
      svg("path", { d: `M${left} ${PLOT.bottom}h${width}` }));
  });
}

function gapWords(runs, gaps) {
  const missed = gaps.flatMap(({ from, to }) => runs.slice(from, to + 1));
  const causes = new Set(missed.map((run) => run.outcome?.cause).filter(Boolean));
  return missed.length > 0 && h("p", { class: `small gap-words ${missed.at(-1).verdict}` },
    h("span", { class: "key" }, `No figure in ${counted(missed.length, "run")}`, causes.size > 0 && [": ", someNames([...causes], undefined, 1)]));
}

function trendChart(title, caption, runs, hasAFigure, y, draw) {
  const [axis, gaps] = [timeAxis(runs), gapsIn(runs, hasAFigure)];
  return fill(chart(title, caption, axis, y, (atX, atY) => [gapBands(runs, gaps, axis, atX), draw(atX, atY)]), null, [gapWords(runs, gaps)]);
}

function metricTrend(name, runs) {
  const measured = runs.filter((run) => run.metrics[name]);
  if (!measured.length || runs.length < 2) return null;
  const isTime = name.endsWith("_ms");
  const [keys, label] = isTime ? [["p90", "p50"], duration] : [["rate"], percent];
  const values = measured.flatMap((run) => keys.map((key) => run.metrics[name][key]));
  const known = values.filter((each) => each != null);
  const y = isTime ? { low: Math.min(0, ...known), high: Math.max(0, ...known) * 1.2 || 1, label } : { low: 0, high: 1, label, ticks: [0, 0.5, 1] };
  const caption = [counted(measured.length, "run"), isTime && "median, and p90 dashed", known.length < values.length && "red: never came"];
  return trendChart(sentence(spaced(name)), caption.filter(Boolean).join(" · "), runs, (run) => run.metrics[name], y, (atX, atY) => keys.map((key) => {
    const valueOf = (run) => run?.metrics[name]?.[key];
    const move = (run, at) => (valueOf(run) == null ? "" : `${valueOf(runs[at - 1]) == null ? "M" : "L"}${atX(run.x)} ${atY(valueOf(run))}`);
    const dot = (run) => svg("circle",
      { class: `dot ${valueOf(run) == null ? "fail" : key}`, cx: atX(run.x), cy: valueOf(run) == null ? PLOT.top - 6 : atY(valueOf(run)), r: runs.length > 30 ? 2 : 3.2 },
      svg("title", null, `${run.words}: ${label(valueOf(run))}`));
    return [svg("path", { class: `line ${key}`, d: runs.map(move).join("") }), measured.map(dot)];
  }));
}

function probeTrend(name, runs) {
  const isFound = (run) => run.probes[name]?.value != null;
  const points = runs.filter(isFound).map((run) => ({ ...run.probes[name], x: run.x, words: run.words }));
  if (!points.length || runs.length < 2) return null;
  const { low, high } = scaleOver(points.flatMap((each) => [each.low, each.value, each.high]).filter((each) => each != null), 0, 1);
  const { unit } = points[0];
  const caption = `In ${unit}, with its interval · found in ${points.length} of ${counted(runs.length, "run")}`;
  return trendChart(name, caption, runs, isFound, { low, high, label: (tick) => figure(tick) }, (atX, atY) => points.map((each) => [
    svg("path", { class: "whisker note", d: `M${atX(each.x)} ${atY(each.low ?? low)}V${atY(each.high ?? high)}` }),
    svg("circle", { class: "dot", cx: atX(each.x), cy: atY(each.value), r: 3 }, svg("title", null, `${each.words}: ${amountOf(each.value, unit)}`)),
  ]));
}
