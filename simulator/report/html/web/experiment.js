// The page of a probe, a hunt or a comparison. Its calls fail on purpose, so their verdicts are not shown.

const EXPERIMENTS = { probe: "Datasheet", hunt: "Hunt for races", compare: "Comparison" };
const HOW_TO_PLAY = "Each point plays its call. Click it, or use Tab, ← → and Enter.";

function experimentPage(view, source, actions) {
  const { run, experiment: words } = view;
  const curves = Object.entries(run.probes).filter(([, probe]) => probe.points.length > 1).map(([name, probe]) => responseCurve(name, probe, words.probes[name], source));
  const tiles = (hint, charts) => [h("p", { class: "muted small" }, hint), h("div", { class: "tiles" }, charts)];
  const limit = ([, verdict, [line]]) => [badge(verdict), line];
  const typicalCall = (target) => run.comparison.flatMap((each) => [each.a_target === target && each.a_call, each.b_target === target && each.b_call]).find((id) => hasCall(view, id));
  const banner = experimentBanner(view, source, actions);
  const calls = view.calls.length > 0 && section("Calls", purposeList(view.calls, source));
  if (hasNothingToShow(view)) return [banner, calls];
  return [
    banner,
    words.limits.length > 0 && section("Limits", table(["Verdict", "Limit"], words.limits.map(limit))),
    Object.keys(run.probes).length > 0 && section("Probes", datasheet(run.probes, words.probes)),
    curves.length > 0 && section("Response curves", tiles(`The line is the chance of a yes, and the band is the interval. ${HOW_TO_PLAY}`, curves)),
    run.windows.length > 0 && section("Windows", run.windows.map((each, at) => windowCard(each, words.windows[at], source))),
    run.sweeps.length > 0 && section("What was searched", tiles(`The agent failed at a red point, and a red band is a window. ${HOW_TO_PLAY}`,
      run.sweeps.map((each, at) => sweepStrips(each, words.sweeps[at], run.windows, source)))),
    run.loose_ends.length > 0 && section("Loose ends", looseEnds(run.loose_ends, source)),
    differenceSections(view, source),
    run.trades.length > 0 && section("The trades", tiles("Lower is better on both axes. A point plays a typical call.", run.trades.map((each) => tradePlot(each, typicalCall, source)))),
    adviceSection(view),
    view.groups.length > 0 && section("Calls that broke", findingList(view, source)),
    calls,
    warningSection(run),
  ];
}

const hasCall = (view, id) => view.calls.some((call) => call.id === id);
const adviceLines = (advice) => advice.map((each) => h("p", { class: "muted small" }, each.text));

function experimentBanner(view, source, actions) {
  const { run, experiment } = view;
  const state = run.verdict ?? run.status;
  const causes = view.causes.filter((each) => each.kind !== "experiment"); // its summary and its limits tell those
  return h("div", { class: `card banner ${state}` },
    h("div", { class: "spread" }, h("h1", null, EXPERIMENTS[run.experiment.kind], " ", badge(state)), runActions(run, source, actions)),
    run.summary && !hasNothingToShow(view) && h("p", { class: "lead" }, run.summary),
    causeList(causes, view, source),
    experiment.spending && h("p", null, experiment.spending),
    progressNotes(run),
    runFacts(run));
}

function datasheet(probes, words) {
  const row = ([name, probe]) => [
    [h("code", { class: "name" }, name), h("p", { class: "muted small" }, `${words[name].meaning}.`), probe.note && h("p", { class: "small" }, probe.note), adviceLines(probe.advice)],
    probe.value == null ? muted(words[name].value) : h("b", null, words[name].value), words[name].interval, probe.tries,
  ];
  return table(["Probe", "Value#", "Interval#", "Tries#"], Object.entries(probes).map(row), "stacks named");
}

function windowCard(found, words, source) {
  return h("div", { class: "card stack" },
    h("h3", null, badge("fail"), " ", words.title),
    h("div", null, words.evidence.map((line) => h("p", null, line))),
    adviceLines(found.advice),
    h("p", { class: "controls" },
      h("a", { class: "play", href: source.callLink(found.call, `t=${found.at_ms}`) }, "Hear it"),
      found.scenario && h("a", { href: source.base + found.scenario.split("/").map(encodeURIComponent).join("/"), download: true }, "The smallest scenario that fails", !source.base && `: ${found.scenario}`)),
    words.command && h("details", null, h("summary", null, "Run it from a terminal"), copyable(words.command)));
}

function looseEnds(ends, source) {
  const row = (each) => h("li", null, h("a", { class: "finding", href: source.callLink(each.call, `t=${each.at_ms}`) },
    h("span", { class: "play" }, clock(each.at_ms)), h("span", null, each.finding, " ", muted(each.why)), h("span", { class: "muted small" }, callNumber(each.call))));
  return h("div", { class: "card finding-group" }, firstOf("loose ends", ends, 5, (some) => h("ul", { class: "plain" }, some.map(row))));
}

function differenceSections(view, source) {
  const order = ["b_better", "a_better", "same", "undecided"];
  const all = view.run.comparison.map((each, at) => ({ ...each, words: view.experiment.differences[at] }));
  const heard = (words, id) => (hasCall(view, id) ? h("a", { class: "play", href: source.callLink(id, "t=0"), title: "Hear a typical call" }, words) : words);
  const row = ({ words, ...each }) => [
    h("span", { class: `badge ${each.outcome.endsWith("better") ? "running" : each.outcome === "same" ? "pass" : "note"}` }, words.outcome),
    [h("code", { title: view.meanings[each.metric] }, each.metric), each.note && h("p", { class: "muted small" }, each.note)],
    heard(words.a, each.a_call), heard(words.b, each.b_call), words.interval, intervalPlot(each, words), each.pairs,
  ];
  return [...Map.groupBy(all, (each) => each.b_target).values()].map((own) => section("What differs",
    factList([["A", own[0].a_target], ["B", own[0].b_target]]),
    table(["Outcome", "Metric", "A#", "B#", "B − A#", "", own[0].is_paired ? "Pairs#" : "Calls#"], own.sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome)).map(row)),
    h("p", { class: "muted small" }, "Each whisker is the interval of B − A. The dashed line is no difference, and the shaded part is too little to matter.")));
}

function purposeList(calls, source) {
  const row = (call) => [
    h("a", { class: "number", href: source.callLink(call.id) }, sentence(callNumber(call.id))),
    [call.has_broken && [h("span", { class: "badge error" }, "broke"), " "], call.purpose], spaced(call.end_reason), clock(call.duration_ms, 0),
  ];
  return firstOf("calls", calls, 10, (some) => table(["Call", "Placed for", "Ending", "Length#"], some.map(row)));
}
