// Why runs did not pass, across runs.

function failureRow(failure, days, most) {
  const { last, latest_runs: latest } = failure;
  const all = runsLink({ failure: failure.id, target: failure.target, days });
  const atItsMoment = last.call_id && linksFrom(runLink(failure.last_run_id)).callLink(last.call_id, `t=${last.at_ms}`);
  const key = `${failure.target} ${failure.id}`;
  const runs = h("details", { class: "small", open: remembered.get(key), ontoggle: (event) => remembered.set(key, event.target.open) },
    h("summary", null, failure.runs === 1 ? "Show the run" : "Show the runs"),
    h("ul", { class: "plain run-links" }, latest.map((run) => h("li", null, h("a", { href: runLink(run.id) }, moment(run.ended_at)))),
      failure.runs > latest.length && h("li", null, h("a", { href: all }, `All ${counted(failure.runs, "run")}`))));
  return [
    h("a", { class: `run-count ${last.severity}`, href: all }, counted(failure.runs, "run"),
      h("i", { style: { width: `${(100 * failure.runs) / most}%` } })),
    [h("p", null, h("b", null, failure.title), " ", badge(last.severity)),
      h("p", { class: "small" }, h("a", { class: "message", href: atItsMoment || runLink(failure.last_run_id) }, last.message)),
      last.thresholds.filter((each) => !last.message.includes(each)).slice(0, 2).map((each) => h("p", { class: "muted small" }, each)),
      last.severity !== "fail" && last.what_to_do && h("p", { class: "muted small" }, last.what_to_do),
      runs],
    someNames(failure.scenarios), failure.target, moment(failure.last_seen), moment(failure.first_seen),
  ];
}

async function failuresPage(query, signal) {
  const days = query.get("days") ?? "30";
  const draw = ({ failures }) => (failures.length
    ? table(["Seen in", "Fault, and its latest case", "Scenarios", "Target", "Last seen", "First ever seen"],
      failures.map((each) => failureRow(each, days, failures[0].runs)), "stacks failure-list")
    : nothing(`No fault was found in ${periodWords(days)}${query.has("target") ? ` on ${query.get("target")}` : ""}.`));
  const [{ targets }, list] = await Promise.all([ask("v1/choices"), living(() => ask(`v1/failures?${query}`), draw, signal)]);
  const periods = PERIODS.some(([value]) => value === days) ? PERIODS : [...PERIODS, [days, periodWords(days)]];
  return h("div", { class: "stack" },
    titled("Failures", filterChooser("failures", query, "Target", "target", Object.keys(targets)), chooser("Period", periods, days, filterBy("failures", query, "days"))),
    list,
    h("p", { class: "muted small" }, "Probes, hunts and comparisons are left out, since they provoke the agent on purpose. Their verdicts are under ",
      h("a", { href: "#/runs" }, "Runs"), "."));
}
