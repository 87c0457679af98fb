// The page of a run. `source` says where its calls, audio and rulings are: on disk, or in a service.

function runPage(view, source, ...actions) {
  if (view.experiment) return experimentPage(view, source, actions);
  const { run } = view;
  const banner = verdictBanner(view, source, actions);
  const calls = section("Calls", view.calls.length ? callList(view.calls, source) : h("p", { class: "muted" }, "No call has ended."));
  if (hasNothingToShow(view)) return [banner, calls];
  const heatMaps = run.scenarios.map((each) => heatMap(each, view.calls, source.callLink)).filter(Boolean);
  return [
    banner,
    view.by_group && groupsSection(view.by_group, source),
    view.thresholds.length > 0 && section("Thresholds", thresholdList(view, source)),
    run.baseline && section("Against the baseline", baselineChanges(view, source)),
    view.groups.length > 0 && section("Findings", findingList(view, source)),
    heatMaps.length > 0 && section("Across the matrix", h("div", { class: "tiles wide" }, heatMaps)),
    run.suites.map((suite, at) => section(suite.title, suiteTable(suite, view.cells[at]))),
    run.load && section("Under load", underLoad(run.load)),
    adviceSection(view),
    view.calls.some((call) => call.counted) && figuresSection(view),
    run.scenarios.length > 1 && section("Scenarios", scenarioList(view)),
    calls,
    warningSection(run),
  ];
}

/** If no call got through, the cause is all there is to say. Every other section would only repeat that it has no samples. */
const hasNothingToShow = ({ run, calls, thresholds }) => run.verdict === "error"
  && calls.every((call) => !call.counted && (call.status === "error" || !call.duration_ms)) && thresholds.every((each) => !each.count);

const adviceSection = ({ advice }) => advice.length > 0 && section("Settings to look at", h("ul", null, advice.map((each) => h("li", null, each))));

const warningSection = ({ warnings }) => warnings.length > 0 && section("About these figures",
  firstOf("warnings", warnings, 4, (some) => h("ul", { class: "muted" }, some.map((each) => h("li", null, each)))));

const worstLink = (view, { worst }, source) => worst && momentLink(view.calls.find((call) => call.id === worst.call), worst, "the worst", source);

function thresholdList(view, source) {
  const row = (each) => [
    badge(each.verdict),
    [h("code", null, `${each.metric}: ${each.rule}`), each.verdict === "fail" && each.reason && h("p", { class: "muted small" }, each.reason)],
    each.scenario ?? muted("whole run"),
    each.measured,
    each.count,
    worstLink(view, each, source),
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
  const found = ({ call, index, at_ms: at, message, consequences }) => {
    const { has_audio: hasAudio, duration_ms: length, params } = calls.get(call);
    return h("li", null,
      h("a", { class: "finding", href: source.callLink(call, `finding=${index}`) },
        h("span", { class: hasAudio ? "play" : "muted" }, clock(at)),
        h("span", null, message, " ", rulingTag(source.ruling(call, index)),
          consequences.map((each) => h("span", { class: "follows muted small" }, `Because of it: ${each}`))),
        h("span", { class: "muted small" }, [callNumber(call), paramsOf(params), !hasAudio && length > 0 && "no audio was kept"].filter(Boolean).join(" · "))));
  };
  const card = (each) => h("div", { class: "card finding-group" },
    h("h3", null, badge(each.severity), " ", each.title, " ", h("span", { class: "muted small" }, `${each.scenario} · ${counted(each.count, "time")}`)),
    firstOf(`${each.scenario} ${each.title} ${each.metric} ${each.severity} ${each.blame}`, each.findings, each.severity === "note" ? 1 : 3, (some) => h("ul", { class: "plain" }, some.map(found))));
  const few = Math.min(10, Math.max(3, view.groups.filter((each) => each.severity !== "note").length));
  return firstOf("findings", view.groups, few, (some) => h("div", { class: "stack" }, some.map(card)));
}

function baselineChanges(view, source) {
  const { run: { baseline }, changes, figures } = view;
  const outcomes = { worse: "worse", too_few: "too few calls", better: "better", within_noise: "within noise" };
  const order = Object.keys(outcomes);
  const moved = changes.filter((each) => each.outcome !== "unchanged").sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  const row = (each) => {
    const summary = (view.run.scenarios.find(({ name }) => name === each.scenario)?.metrics ?? figures.metrics)[each.metric];
    const unit = summary?.unit ?? "rate"; // a share of missing samples has no summary
    const size = Math.abs(each.after - each.before);
    const most = Math.max(Math.abs(each.before), Math.abs(each.after));
    const bar = (value, kind) => h("i", { class: kind, style: { width: `${(Math.abs(value) / most) * 100}%` } });
    return [
      h("span", { class: `badge ${each.outcome}`, title: each.words }, outcomes[each.outcome] ?? each.outcome), h("code", null, each.metric), each.scenario,
      `${withUnit(each.before, unit)} → ${withUnit(each.after, unit)}`,
      (each.after < each.before ? "−" : "+") + (unit === "rate" ? counted(Math.round(size * 100), "point") : withUnit(size, unit)),
      h("div", { class: "pair", "aria-hidden": "true" }, bar(each.before, "before"), bar(each.after, each.outcome)),
      worstLink(view, each, source),
    ];
  };
  return [
    h("p", null, badge(baseline.verdict), ` Since run ${baseline.run_id}, ${moved.length} of ${counted(changes.length, "figure")} moved by enough to matter.`,
      baseline.not_compared.length > 0 && ` Not in the baseline: ${baseline.not_compared.join(", ")}.`),
    moved.length > 0 && firstOf("changes", moved, 10, (some) => table(["Change", "Metric", "Scenario", "Mean#", "By#", "", "#"], some.map(row))),
  ];
}

const worstFirst = (a, b) => CALL_STATUSES.indexOf(a.status) - CALL_STATUSES.indexOf(b.status);

/** A scenario that passes by itself can still have the calls that the whole run failed on. */
function scenarioList({ run, calls }) {
  const marked = Map.groupBy(calls.filter((call) => failsTheRun(call.status)), (call) => call.scenario);
  const statusOf = ({ name, verdict }) => [{ status: verdict }, ...(marked.get(name) ?? [])].sort(worstFirst)[0].status;
  const ordered = run.scenarios.map((each) => ({ ...each, status: statusOf(each) })).sort(worstFirst);
  const row = (each) => [badge(each.status), [each.name, each.reason && muted(` ${each.reason}`)], each.terms.planned_calls];
  return firstOf("scenarios", ordered, 12, (some) => table(["Verdict", "Scenario", "Calls#"], some.map(row)));
}

/** The address at which a call's page opens at what is wrong with it. */
function troubleLink({ id, trouble }, callLink) {
  return callLink(id, trouble && (trouble.finding == null ? `t=${trouble.at_ms}` : `finding=${trouble.finding}`));
}

function callList(calls, source) {
  const ordered = [...calls].sort((a, b) => worstFirst(a, b) || b.misses - a.misses);
  const row = (call) => [
    badge(call.status), [h("a", { href: source.callLink(call.id) }, `${call.scenario}, ${callNumber(call.id)}`), " ", muted(paramsOf(call.params))],
    present([
      call.trouble && h("a", { class: "message", href: troubleLink(call, source.callLink) }, call.trouble.title),
      call.redials > 0 && h("span", { class: "muted small" }, ` Placed ${call.redials + 1} times`),
    ]),
    spaced(call.end_reason), clock(call.duration_ms, 0),
  ];
  const box = h("div");
  const wanted = remembered.get("wanted calls") ?? { status: "", words: "" };
  remembered.set("wanted calls", wanted);
  function draw(change) {
    const { status, words } = Object.assign(wanted, change);
    const textOf = (call) => `${call.scenario} ${paramsOf(call.params)} ${callNumber(call.id)} ${spaced(call.end_reason)} ${call.trouble?.title ?? ""}`.toLowerCase();
    const shown = ordered.filter((call) => (!status || call.status === status) && (!words || textOf(call).includes(words.toLowerCase())));
    put(box, shown.length ? firstOf("calls", shown, 15, (some) => table(["Verdict", "Call", "", "Ending", "Length#"], some.map(row))) : h("p", { class: "muted" }, "No call matches."));
  }
  draw({});
  const statuses = CALL_STATUSES.filter((status) => status === wanted.status || calls.some((call) => call.status === status));
  return [
    (calls.length > 10 || statuses.length > 1) && h("div", { class: "controls" },
      chooser("Verdict", [["", "any"], ...statuses.map((each) => [each, STATUS_WORDS[each] ?? each])], wanted.status, (status) => draw({ status })),
      h("label", { class: "field" }, h("span", null, "Find"), h("input", { type: "search", value: wanted.words, oninput: (event) => draw({ words: event.target.value }) }))),
    box,
  ];
}
