// The top of a run's page: its verdict, and why.

const HEADLINES = { pass: "Passed", fail: "Failed", error: "Could not be completed", inconclusive: "Inconclusive" };
const isARecording = ({ calls }) => calls.length > 0 && calls.every((call) => call.end_reason === "recording_ended");

function verdictBanner(view, source, actions) {
  const { run, calls } = view;
  const state = run.verdict ?? run.status;
  const counts = CALL_STATUSES.map((status) => [status, calls.filter((call) => call.status === status).length]);
  const toCome = run.planned_calls - calls.length;
  const isOnlyTheWhole = run.verdict && run.verdict !== "pass" && calls.length > 0 && calls.every((call) => call.status === "pass");
  const only = calls.length === 1 && calls[0];
  return h("div", { class: `card banner ${state}` },
    h("div", { class: "spread" }, h("h1", null, HEADLINES[state] ?? sentence(state)), runActions(run, source, actions)),
    h("p", { class: "lead" },
      calls.length || run.verdict ? view.tally : "No call has ended yet", isOnlyTheWhole && ", but the run as a whole did not", ".",
      calls.length > 0 && toCome > 0 && ` ${toCome.toLocaleString("en")} more ${run.verdict ? "had been planned" : "to come"}.`),
    h("div", { class: "tally", "aria-hidden": "true" },
      [...counts, ["waiting", toCome]].map(([kind, count]) => count > 0 && h("i", { class: kind, style: { "flex-grow": count } }))),
    progressNotes(run),
    causeList(view.causes, view, source),
    scopeNotes(view),
    only?.has_audio && !view.causes.some((cause) => cause.worst) && h("p", null, h("a", { class: "play hear", href: source.callLink(only.id, "t=0") }, "Hear the call")),
    runFacts(run, isARecording(view)));
}

const progressNotes = (run) => [run.waiting_for && `Waiting for ${run.waiting_for}.`, run.status === "cancelled" && "The run was cancelled."]
  .filter(Boolean).map((each) => h("p", null, each));

/** "The right channel" alone would read as "the correct one". */
function agentsSide({ agent_channel: found, agent_file: file }) {
  if (!found && !file) return null;
  const why = file || !found.reasons.length ? ", as named when it was scored."
    : `: ${found.reasons.join(", ")}. If that is wrong, score it again and name the agent's channel.`;
  return h("p", { class: "notice plain" }, h("b", null, `The agent was taken to be ${file ? `in ${file}` : `on the ${found.channel}-hand channel`}`), why);
}

/** What the verdict rests on, where a reader could take it for more than it is. */
function scopeNotes(view) {
  const { run } = view;
  const isUnjudged = !view.thresholds.length && !run.baseline && (run.verdict === "pass" || isARecording(view));
  return [
    isARecording(view) && agentsSide(run),
    isUnjudged && h("p", { class: "notice plain" }, h("b", null, "No threshold was set"), ", so latencies were measured but not judged. Only a fault could fail this run."),
  ];
}

function causeList(causes, view, source) {
  const told = causes.filter((cause) => cause.about !== "cancelled"); // its notes say so
  const calls = new Map(view.calls.map((call) => [call.id, call]));
  const hasScenarios = new Set(view.calls.map((call) => call.scenario)).size > 1;
  const lines = (name, texts) => texts.length > 0 && h("div", { class: "aside" }, h("b", null, name),
    h("ul", { class: "plain" }, texts.slice(0, 3).map((each) => h("li", null, each)), texts.length > 3 && h("li", { class: "muted" }, `And ${texts.length - 3} more.`)));
  function card(cause) {
    const where = [hasScenarios && cause.scenario, cause.calls.length > 0 && cause.of_calls > 1 && `${cause.calls.length} of ${counted(cause.of_calls, "call")}`];
    const link = cause.worst
      ? momentLink(calls.get(cause.worst.call), cause.worst, cause.kind === "threshold" || cause.kind === "baseline" ? "the worst" : "it", source, "hear")
      : cause.calls.length > 0 && h("a", { class: "hear", href: source.callLink(cause.calls[0]) }, "See the call");
    return h("div", { class: `cause ${cause.verdict}` },
      h("h2", null, cause.title, " ", h("span", { class: "muted small" }, where.filter(Boolean).join(" · "))),
      h("p", { class: "detail" }, cause.kind === "baseline" && cause.verdict === "fail" && "Worse than the baseline: ", cause.detail),
      link,
      lines(cause.kind === "fault" ? "Because of it" : "Also", [...cause.consequences, ...cause.limits]),
      cause.what_to_do && lines(cause.kind === "unreachable" ? "What to check" : "What to do", [cause.what_to_do]));
  }
  return told.length > 0 && firstOf("causes", told, 3, (some) => h("div", { class: "stack" }, some.map(card)));
}

/** `what` is such as "the worst". */
function momentLink(call, { at_ms: at }, what, source, kind = "") {
  const href = source.callLink(call.id, `t=${at}`);
  return call.has_audio ? h("a", { class: `play ${kind}`, href }, `Hear ${what}`) : h("a", { class: kind, href }, `See ${what} (no audio was kept)`);
}

function runFacts(run, isOfARecording = false) {
  return factList([
    ...(run.experiment?.targets ?? [run.target]).map((each) => [isOfARecording ? "Recording" : "Target", each]),
    ["Run", run.id], [isOfARecording ? "Scored" : "Started", moment(run.created_at)],
    ...(isOfARecording ? [] : [["Seed", run.seed]]),
    ...(run.baseline ? [["Baseline", run.baseline.run_id]] : []),
    ...(run.schedule ? [["Schedule", run.schedule]] : []),
    ...Object.entries({ ...run.target_params, ...run.labels }).filter(([name]) => name !== "ringtest.tick"),
  ]);
}

function runActions(run, source, actions) {
  const exportRulings = () => download(`rulings-${run.id}.json`, source.exportedRulings());
  return h("div", { class: "controls" }, source.rulings().length > 0 && button("Export rulings", exportRulings), actions);
}
