// A run's figures: the main ones, the charts that have something to compare, and a table of all.

function figuresSection(view) {
  const box = h("div", { class: "stack" });
  const names = Object.keys(view.figures_by_scenario);
  function draw(name) {
    remembered.set("figures", name);
    const figures = view.figures_by_scenario[name] ?? view.figures;
    const { metrics, histograms, barge_in: curve, turn_taking: shares, turns, latency_parts: parts, misheard } = figures;
    const hasAShape = ({ counts, never }) => [...counts, never].filter(Boolean).length > 1;
    const only = name || (view.run.scenarios.length === 1 && view.run.scenarios[0].name);
    const limitsOn = (metric) => view.thresholds
      .filter((each) => each.metric === metric && !each.rule.startsWith("count") && (each.scenario ? each.scenario === only : !name))
      .map((each) => ({ ...each, limit: Number(each.rule.split(/[<>]=?/)[1]) }));
    put(box,
      mainFigures(figures),
      Object.keys(parts).length > 0 && whereTheTimeWent(parts),
      h("div", { class: "tiles" },
        Object.keys(misheard).length > 0 && wordsMisheard(misheard),
        curve?.points.length > 1 && bargeInCurve(curve),
        shares.length > 1 && turnTaking(shares),
        turns.length > 1 && latencyByTurn(turns),
        histograms.filter(hasAShape).map((each) => histogram(each, metrics[each.metric], limitsOn(each.metric)))),
      folded("Every metric", metricTable(metrics, view.meanings)));
  }
  draw(remembered.get("figures") ?? "");
  return h("section", null,
    h("div", { class: "spread" }, h("h2", null, "Figures"), names.length > 0 && chooser("Of", [["", "all scenarios"], ...names], remembered.get("figures"), draw)),
    box);
}

function metricTable(metrics, meanings) {
  const row = ([name, each]) => [
    h("code", { title: meanings[name] }, name), each.count,
    ...("rate" in each
      ? ["", "", "", "", [percent(each.rate), muted(` (${each.interval.map(percent).join(" to ")})`)]]
      : [...["min", "p50", "p90", "max"].map((key) => withUnit(each[key], each.unit)), ""]),
  ];
  return table(["Metric", "Samples#", "Min#", "Median#", "p90#", "Max#", "Rate#"], Object.entries(metrics).map(row), "");
}

/** A figure that is too thin for a chart is still read here. */
function mainFigures({ metrics, histograms, turn_taking: shares }) {
  const stat = (name, value, beside) => h("div", null, h("dt", null, name), h("dd", null, h("b", null, value), " ", h("span", { class: "muted small" }, beside)));
  const time = ({ metric }) => {
    const { p50, p90, count } = metrics[metric];
    return stat(sentence(spaced(metric)), duration(p50), count === 1 ? "1 sample" : [h("span", null, `median of ${count.toLocaleString("en")},`), " ", h("span", null, `p90 ${duration(p90)}`)]);
  };
  const stats = [...histograms.map(time), ...(shares.length === 1 ? shares.map((each) => stat(each.label, outOf(each.rate, each.count))) : [])];
  return stats.length > 0 && h("dl", { class: "card stats" }, stats);
}
