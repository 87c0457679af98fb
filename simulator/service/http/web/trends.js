// A schedule's metrics and probes over time.

const TRENDS = ["response_latency_ms", "stop_latency_ms", "greeting_latency_ms", "answered", "barge_in_success", "backchannel_yield"];

function trend(name, runs) {
  const isRate = !name.endsWith("_ms");
  const points = runs.filter((run) => run.metrics[name]).reverse().map((run) => {
    const { p50, p90, rate } = run.metrics[name];
    return { x: new Date(run.created_at).getTime(), p50: isRate ? rate : p50, p90: isRate ? rate : p90, words: moment(run.created_at).textContent };
  });
  if (!points.length) return null;
  const caption = `${counted(points.length, "run")}${isRate ? "" : " · median, and p90 dashed"}`;
  return percentileLines(sentence(spaced(name)), caption, points, timeAxis(points), isRate ? percent : duration);
}

function probeTrend(name, runs) {
  const points = runs.filter((run) => run.probes[name]?.value != null).reverse()
    .map((run) => ({ ...run.probes[name], x: new Date(run.created_at).getTime(), words: moment(run.created_at).textContent }));
  if (!points.length) return null;
  const { low, high } = scaleOver(points.flatMap((each) => [each.low, each.value, each.high]).filter((each) => each != null), 0, 1);
  const { unit } = points[0];
  const caption = `In ${unit}, with its interval · found in ${points.length} of ${counted(runs.length, "run")}`;
  return chart(name, caption, timeAxis(points), { low, high, label: (tick) => figure(tick) }, (atX, atY) => points.map((each) => [
    svg("path", { class: "whisker note", d: `M${atX(each.x)} ${atY(each.low ?? low)}V${atY(each.high ?? high)}` }),
    svg("circle", { class: "dot", cx: atX(each.x), cy: atY(each.value), r: 3 }, svg("title", null, `${each.words}: ${amountOf(each.value, unit)}`)),
  ]));
}

function timeAxis(points) {
  const [low, high] = [points[0].x, points.at(-1).x];
  const style = high - low > 2 * 86_400_000 ? { month: "short", day: "numeric" } : { timeStyle: "short" };
  const label = (ms) => new Date(ms).toLocaleString(undefined, style);
  const ticks = [0.08, 0.5, 0.92].map((share) => low + (high - low) * share).filter((ms, at, all) => !at || label(ms) !== label(all[at - 1]));
  return { low, high, ticks, label };
}
