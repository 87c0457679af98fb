// The list of runs.

function runTable(runs) {
  const labelsOf = (run) => Object.entries(run.labels).filter(([name]) => !name.startsWith("ringtest."));
  const row = (run) => [
    badge(run.status === "cancelled" ? run.status : (run.verdict ?? run.status)),
    h("a", { href: runLink(run.id) }, moment(run.created_at)),
    [run.experiment && [h("span", { class: "tag" }, run.experiment), " "], run.target],
    [run.schedule && h("a", { href: scheduleLink(run.schedule) }, run.schedule), run.labels["ringtest.confirms"] && muted(" to confirm"),
      labelsOf(run).slice(0, 4).map(([name, value]) => [" ", h("span", { class: "tag" }, `${name}=${value}`.slice(0, 40))])],
    callsOf(run),
    run.ended_at && clock(new Date(run.ended_at) - new Date(run.created_at), 0),
  ];
  return table(["Verdict", "Started", "Target", "From", "Calls#", "Took#"], runs.map(row));
}

async function runsPage(query, signal) {
  const [{ targets }, { schedules }] = await Promise.all([ask("v1/choices"), ask("v1/schedules?limit=1000")]);
  const filter = (label, name, values) => chooser(label, [["", "any"], ...values], query.get(name) ?? "", filterBy("runs", query, name));
  const older = (cursor) => h("p", null, h("a", { href: `#/runs?${new URLSearchParams({ ...Object.fromEntries(query), cursor })}` }, "Older runs"));
  const draw = ({ runs, next }) => h("div", { class: "stack" },
    runs.length ? runTable(runs) : nothing(query.size ? "No run matches." : "No run has been started yet."), next && older(next));
  const label = h("input", { placeholder: "commit=abc", size: 12, value: query.get("label"), pattern: ".+=.*",
    onchange: () => label.reportValidity() && filterBy("runs", query, "label")(label.value) });
  return h("div", { class: "stack" },
    titled("Runs",
      filter("Verdict", "verdict", VERDICTS), filter("Status", "status", ["queued", "running", "finished", "cancelled"]),
      filter("Target", "target", Object.keys(targets)), schedules.length > 0 && filter("Schedule", "schedule", schedules.map((each) => each.name)),
      h("label", { class: "field" }, h("span", null, "Label"), label)),
    await living(() => ask(`v1/runs?${query}`), draw, signal));
}

function callsOf(run) {
  if (run.experiment) return run.ended_at ? run.ended_calls : `${run.ended_calls} of at most ${run.budget}`;
  return run.ended_calls === run.planned_calls ? run.ended_calls : `${run.ended_calls} of ${run.planned_calls}`;
}
