// A load run: latency and failures against the number of calls at once.

function underLoad(load) {
  const { levels, knee } = load;
  const band = ({ low, high }) => (low === high ? String(low) : `${low} to ${high}`);
  const middle = ({ low, high }) => (low + high) / 2;
  const high = Math.max(load.concurrency, levels.at(-1)?.high ?? 0) + 0.5;
  const x = { low: 0, high, label: String, ticks: ticksBetween(0, high, 6).filter(Number.isInteger) };
  const kneeOf = (cause) => (atX) => knee?.cause === cause && marker(atX(middle(knee)), "knee", "fail");
  const points = levels.filter((each) => each.latency).map((each) => (
    { ...each.latency, x: middle(each), words: `${band(each)} calls at once, ${counted(each.latency.count, "sample")}` }));
  const judged = levels.filter((each) => each.calls > 0);
  const y = { low: 0, high: Math.min(1, Math.max(0.1, ...judged.map((each) => (each.failed / each.calls) * 1.2))), label: percent };
  const failures = chart("Failed calls, by calls at once", "Each call counts at the highest load that it met", x, y, (atX, atY) => [
    judged.map((each) => {
      const top = Math.min(atY(each.failed / each.calls), PLOT.bottom - 2);
      const [left, right] = [atX(each.low - 0.5) + 1, atX(each.high + 0.5) - 1];
      return svg("rect", { class: each.failed ? "bar fail" : "bar", x: left, width: Math.max(2, right - left), y: top, height: PLOT.bottom - top, rx: 1.5 },
        svg("title", null, `${band(each)} calls at once: ${each.failed} of ${each.calls} failed`));
    }),
    kneeOf("failures")(atX),
  ]);
  const row = (each) => [
    each.low === knee?.low ? [band(each), " ", h("span", { class: "badge fail" }, "knee")] : band(each),
    each.calls, each.failed, each.unmeasured, each.latency?.count ?? 0,
    ...["p50", "p90"].map((key) => (each.latency ? duration(each.latency[key]) : "")),
  ];
  const hold = load.duration_s ? `, then held for ${clock(load.duration_s * 1000, 0)}` : "";
  return h("div", { class: "stack" },
    h("p", null, h("b", null, load.summary), h("br"), muted(`Up to ${load.concurrency} calls over ${clock(load.ramp_s * 1000, 0)}${hold}.`)),
    h("div", { class: "tiles wide" },
      points.length > 1 && percentileLines("Reply latency, by calls at once", "Median, and p90 dashed", points, x, duration, kneeOf("latency")),
      judged.length > 1 && failures),
    table(["Calls at once", "Calls#", "Failed#", "Not measured#", "Replies#", "Median#", "p90#"], levels.map(row), ""));
}
