// The page of a run. `source` says where its calls, audio and rulings are: on disk, or in a service.

function runPage(view, source, ...actions) {
  if (view.experiment) return experimentPage(view, source, actions);
  const heatMaps = view.run.scenarios.map((each) => heatMap(each, view.calls, source.callLink)).filter(Boolean);
  return [
    verdictBanner(view, source, actions),
    view.thresholds.length > 0 && section("Thresholds", thresholdList(view, source)),
    view.run.load && section("Under load", underLoad(view.run.load)),
    view.run.suites.map((suite, at) => section(suite.title, suiteTable(suite, view.cells[at]))),
    view.groups.length > 0 && section("Findings", findingList(view, source)),
    adviceSection(view),
    view.calls.some((call) => call.counted) && figuresSection(view),
    heatMaps.length > 0 && section("Across the matrix", h("div", { class: "tiles wide" }, heatMaps)),
    view.run.baseline && section("Against the baseline", baselineChanges(view)),
    view.run.scenarios.length > 1 && section("Scenarios", scenarioList(view)),
    section("Calls", view.calls.length ? callList(view.calls, source) : h("p", { class: "muted" }, "No call has ended.")),
    warningSection(view.run),
  ];
}

const adviceSection = ({ advice }) => advice.length > 0 && section("Settings to look at", h("ul", null, advice.map((each) => h("li", null, each))));

const warningSection = ({ warnings }) => warnings.length > 0 && section("About these figures",
  firstOf("warnings", warnings, 4, (some) => h("ul", { class: "muted" }, some.map((each) => h("li", null, each)))));

function runFacts(run) {
  return factList([
    ...(run.experiment?.targets ?? [run.target]).map((each) => ["Target", each]), ["Run", run.id], ["Started", moment(run.created_at)], ["Seed", run.seed],
    ...(run.schedule ? [["Schedule", run.schedule]] : []),
    ...Object.entries({ ...run.target_params, ...run.labels }).filter(([name]) => name !== "ringtest.tick"),
  ]);
}

function runActions(run, source, actions) {
  const exportRulings = () => download(`rulings-${run.id}.json`, source.exportedRulings());
  return h("div", { class: "controls" }, source.rulings().length > 0 && button("Export rulings", exportRulings), actions);
}

function verdictBanner({ run, calls, thresholds }, source, actions) {
  const state = run.verdict ?? run.status;
  const tally = VERDICTS.map((verdict) => [verdict, calls.filter((call) => call.verdict === verdict).length]).filter(([, count]) => count);
  const broken = thresholds.filter((each) => each.verdict === "fail").length;
  const headline = { pass: "Passed", fail: "Failed", error: "Could not be completed", inconclusive: "Inconclusive" }[state] ?? sentence(state);
  const reasons = [
    run.error,
    run.waiting_for && `Waiting for ${run.waiting_for}.`,
    run.status === "cancelled" && "The run was cancelled.",
    run.load?.reason,
    run.baseline?.verdict === "fail" && "It is worse than the baseline.",
    ...(run.error ? [] : run.scenarios.filter((each) => each.reason).slice(0, 5).map((each) => `${each.name}: ${each.reason}`)),
  ];
  return h("div", { class: `card banner ${state}` },
    h("div", { class: "spread" }, h("h1", null, headline), runActions(run, source, actions)),
    h("p", { class: "lead" },
      calls.length < run.planned_calls ? `${calls.length} of ${counted(run.planned_calls, "call")}` : counted(calls.length, "call"),
      tally.length > 0 && `: ${tally.map(([verdict, count]) => `${count} ${verdict}`).join(", ")}`, ".",
      broken > 0 && ` Thresholds broken: ${broken} of ${thresholds.length}.`),
    h("div", { class: "tally", "aria-hidden": "true" },
      [...tally, ["waiting", run.planned_calls - calls.length]].map(([kind, count]) => count > 0 && h("i", { class: kind, style: { "flex-grow": count } }))),
    reasons.filter(Boolean).map((each) => h("p", null, each)),
    runFacts(run));
}

const factList = (facts) => h("dl", { class: "facts" }, facts.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))));

function thresholdList(view, source) {
  const row = (each) => [
    badge(each.verdict),
    [h("code", null, `${each.metric}: ${each.rule}`), each.verdict === "fail" && each.reason && h("p", { class: "muted small" }, each.reason)],
    each.scenario ?? muted("whole run"),
    each.measured,
    each.count,
    each.worst && h("a", { class: "play", href: source.callLink(each.worst.call, `t=${each.worst.at_ms}`) }, "Hear the worst"),
  ];
  const few = Math.min(12, Math.max(4, view.thresholds.filter((each) => each.verdict !== "pass").length));
  return firstOf("thresholds", view.thresholds, few, (some) => table(["Verdict", "Threshold", "Scenario", "Measured#", "Samples#", "#"], some.map(row)));
}

function suiteTable(suite, words) {
  const cell = (each, text) => {
    if (!each?.count) return muted(text);
    return each.unit === "rate" ? [h("meter", { value: each.value, "aria-hidden": "true" }), " ", text] : text;
  };
  const row = ({ key, cells }, at) => [...key.map((each) => (key.at(-1) === "all" ? h("b", null, each) : each)), ...cells.map((each, column) => cell(each, words[at][column]))];
  return [
    table([...suite.by, ...suite.columns.map((name) => `${name}#`)].map(sentence), suite.rows.map(row), "suite"),
    suite.notes.length > 0 && h("p", { class: "muted small" }, suite.notes.join(" ")),
  ];
}

function findingList(view, source) {
  const calls = new Map(view.calls.map((call) => [call.id, call]));
  const found = ({ call, index, at_ms: at, message }) => h("li", null,
    h("a", { class: "finding", href: source.callLink(call, `finding=${index}`) },
      h("span", { class: "play" }, clock(at)),
      h("span", null, message, " ", rulingTag(source.ruling(call, index))),
      h("span", { class: "muted small" }, [callNumber(call), paramsOf(calls.get(call).params)].filter(Boolean).join(" · "))));
  const card = (each) => h("div", { class: "card finding-group" },
    h("h3", null, badge(each.severity), " ", each.scenario, muted(` · ${spaced(each.about)} · ${counted(each.count, "time")}`),
      each.blame !== "agent" && muted(` · not the agent's doing (${each.blame})`)),
    firstOf(`${each.scenario} ${each.about} ${each.severity} ${each.blame}`, each.findings, each.severity === "note" ? 1 : 3, (some) => h("ul", { class: "plain" }, some.map(found))));
  const few = Math.min(10, Math.max(3, view.groups.filter((each) => each.severity !== "note").length));
  return firstOf("findings", view.groups, few, (some) => h("div", { class: "stack" }, some.map(card)));
}

function figuresSection(view) {
  const box = h("div", { class: "stack" });
  const names = Object.keys(view.figures_by_scenario);
  function draw(name) {
    remembered.set("figures", name);
    const { metrics, histograms, barge_in: curve, turn_taking: shares, turns, latency_parts: parts, misheard } = name ? view.figures_by_scenario[name] : view.figures;
    const only = name || (view.run.scenarios.length === 1 && view.run.scenarios[0].name);
    const limitsOn = (metric) => view.thresholds
      .filter((each) => each.metric === metric && !each.rule.startsWith("count") && (each.scenario ? each.scenario === only : !name))
      .map((each) => ({ ...each, limit: Number(each.rule.split(/[<>]=?/)[1]) }));
    put(box,
      Object.keys(parts).length > 0 && whereTheTimeWent(parts),
      h("div", { class: "tiles" },
        Object.keys(misheard).length > 0 && wordsMisheard(misheard),
        curve && bargeInCurve(curve),
        shares.length > 0 && turnTaking(shares),
        turns.length > 0 && latencyByTurn(turns),
        histograms.map((each) => histogram(each, metrics[each.metric], limitsOn(each.metric)))),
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
      : [...["min", "p50", "p90", "max"].map((key) => figure(each[key], each.unit)), ""]),
  ];
  return table(["Metric", "Samples#", "Min#", "Median#", "p90#", "Max#", "Rate#"], Object.entries(metrics).map(row), "");
}

function baselineChanges({ run: { baseline }, changes, figures }) {
  const order = ["worse", "too_few", "better", "within_noise"];
  const moved = baseline.changes.map((each, at) => ({ ...each, words: changes[at] })).filter((each) => each.outcome !== "unchanged");
  moved.sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const row = (each) => {
    const unit = figures.metrics[each.metric]?.unit ?? "rate"; // a share of missing samples has no summary
    const shown = (value) => (unit === "rate" ? percent(value) : figure(value, unit));
    const most = Math.max(Math.abs(each.before), Math.abs(each.after));
    const bar = (value, kind) => h("i", { class: kind, style: { width: `${(Math.abs(value) / most) * 100}%` } });
    return [
      h("span", { class: `badge ${each.outcome}`, title: each.words }, spaced(each.outcome)), each.scenario, h("code", null, each.metric),
      `${shown(each.before)} → ${shown(each.after)}`,
      h("div", { class: "pair", "aria-hidden": "true" }, bar(each.before, "before"), bar(each.after, each.outcome)),
    ];
  };
  return [
    h("p", null, badge(baseline.verdict), ` Since run ${baseline.run_id}, ${moved.length} of ${counted(baseline.changes.length, "figure")} moved by enough to matter.`,
      baseline.not_compared.length > 0 && ` Not in the baseline: ${baseline.not_compared.join(", ")}.`),
    moved.length > 0 && firstOf("changes", moved, 10, (some) => table(["Change", "Scenario", "Metric", "Mean#", ""], some.map(row))),
  ];
}

function scenarioList({ run }) {
  const ordered = [...run.scenarios].sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const row = (each) => [badge(each.verdict), [each.name, each.reason && muted(` ${each.reason}`)], each.terms.planned_calls];
  return firstOf("scenarios", ordered, 12, (some) => table(["Verdict", "Scenario", "Calls#"], some.map(row)));
}

function callList(calls, source) {
  const ordered = [...calls].sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) || b.misses - a.misses);
  const row = (call) => [
    badge(call.verdict), [h("a", { href: source.callLink(call.id) }, `${call.scenario}, ${callNumber(call.id)}`), " ", muted(paramsOf(call.params))],
    spaced(call.end_reason), call.misses, clock(call.duration_ms, 0),
  ];
  const box = h("div");
  const wanted = remembered.get("wanted calls") ?? { verdict: "", words: "" };
  remembered.set("wanted calls", wanted);
  function draw(change) {
    const { verdict, words } = Object.assign(wanted, change);
    const textOf = (call) => `${call.scenario} ${paramsOf(call.params)} ${callNumber(call.id)} ${spaced(call.end_reason)}`.toLowerCase();
    const shown = ordered.filter((call) => (!verdict || call.verdict === verdict) && (!words || textOf(call).includes(words.toLowerCase())));
    put(box, firstOf("calls", shown, 15, (some) => table(["Verdict", "Call", "Ending", "Findings against the agent#", "Length#"], some.map(row))));
  }
  draw({});
  return [
    calls.length > 10 && h("div", { class: "controls" },
      chooser("Verdict", [["", "any"], ...VERDICTS], wanted.verdict, (verdict) => draw({ verdict })),
      h("label", { class: "field" }, h("span", null, "Find"), h("input", { type: "search", value: wanted.words, oninput: (event) => draw({ words: event.target.value }) }))),
    box,
  ];
}
