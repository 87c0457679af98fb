// The list of runs.

const PERIODS = [["1", "the last day"], ["7", "the last week"], ["30", "the last 30 days"], ["36500", "all time"]];
const periodWords = (days) => PERIODS.find(([value]) => value === days)?.[1] ?? `the last ${days} days`;
const runsLink = (filters) => `#/runs?${new URLSearchParams(filters)}`;
const verdictOf = (run) => (run.status === "cancelled" ? run.status : (run.verdict ?? run.status));

/** An address may name a value that is not on offer, such as a target that has been removed. It is shown all the same. */
function filterChooser(page, query, label, name, values) {
  const current = query.get(name) ?? "";
  const options = [["", "any"], ...values, ...(current && !values.includes(current) ? [current] : [])];
  return chooser(label, options, current, filterBy(page, query, name));
}

/** The first few, and how many more there are. */
function someNames(names, draw = (name) => name, few = 3) {
  const shown = names.length > few + 1 ? names.slice(0, few) : names;
  const rest = names.slice(shown.length);
  return [shown.map((name, at) => [at > 0 && ", ", draw(name)]),
    rest.length > 0 && h("span", { class: "muted", title: rest.slice(0, 40).join(", ") }, ` and ${rest.length} more`)];
}

function callsOf(run) {
  if (!run.experiment && run.outcome) return run.outcome.summary;
  if (run.ended_at) return counted(run.ended_calls, "call");
  return `${run.ended_calls} of ${run.experiment ? `at most ${counted(run.budget, "call")}` : counted(run.planned_calls, "call")}`;
}

function causeOf({ outcome }) {
  return outcome?.cause && [h("b", null, outcome.cause), outcome.other_causes > 0 && muted(` and ${outcome.other_causes} more`)];
}

function runTable(runs) {
  const labelsOf = (run) => Object.entries(run.labels).filter(([name]) => !name.startsWith("ringtest."));
  const row = (run) => [
    [run.status === "cancelled" && ["fail", "error"].includes(run.verdict) && [badge(run.verdict), " "], badge(verdictOf(run))],
    h("a", { href: runLink(run.id) }, moment(run.created_at)),
    someNames(run.scenarios),
    [run.outcome?.cause && h("p", null, h("a", { class: "plain-link", href: runLink(run.id) }, causeOf(run))),
      h("p", { class: run.outcome?.cause ? "muted small" : "muted" }, callsOf(run))],
    [run.experiment && [h("span", { class: "tag" }, run.experiment), " "], run.target],
    [run.schedule && h("a", { href: scheduleLink(run.schedule) }, run.schedule), run.labels["ringtest.confirms"] && muted(" to confirm"),
      labelsOf(run).slice(0, 4).map(([name, value]) => [" ", h("span", { class: "tag" }, `${name}=${value}`.slice(0, 40))])],
    run.ended_at && clock(new Date(run.ended_at) - new Date(run.created_at), 0),
  ];
  return table(["Verdict", "Started", "Scenarios", "Result", "Target", "From", "Took#"], runs.map(row), "stacks run-list");
}

/** Says what the filters that have no control of their own leave in. */
async function narrowedTo(query) {
  if (!query.has("failure") && !query.has("days")) return null;
  const { failures } = query.has("failure") ? await ask(`v1/failures?days=${encodeURIComponent(query.get("days") ?? 36500)}`) : {};
  const title = failures?.find((each) => each.id === query.get("failure"))?.title;
  const others = [...query].filter(([name]) => !["failure", "days", "cursor"].includes(name));
  return h("p", { class: "notice note" }, "Only runs", query.has("days") && ` from ${periodWords(query.get("days"))}`,
    failures && [" with ", title ? ["the fault ", h("b", null, title)] : "one fault"], ". ", h("a", { href: runsLink(others) }, "Show the others too"));
}

async function runsPage(query, signal) {
  const older = (cursor) => h("p", null, h("a", { href: runsLink({ ...Object.fromEntries(query), cursor }) }, "Older runs"));
  const none = () => (query.size
    ? nothing(["No run matches. ", h("a", { href: "#/runs" }, "Clear the filters")])
    : nothing(["No run has been started yet. ", h("a", { href: "#/start" }, "Start one")]));
  const draw = ({ runs, next }) => h("div", { class: "stack" }, runs.length ? runTable(runs) : none(), next && older(next));
  const [choices, { schedules }, narrowed, list] = await Promise.all([
    ask("v1/choices"), ask("v1/schedules?limit=1000"), narrowedTo(query), living(() => ask(`v1/runs?${query}`), draw, signal)]);
  const filter = (...about) => filterChooser("runs", query, ...about);
  const label = h("input", { placeholder: "commit=abc", size: 12, value: query.get("label"), pattern: ".+=.*",
    onchange: () => label.reportValidity() && filterBy("runs", query, "label")(label.value) });
  return h("div", { class: "stack" }, titled("Runs"),
    h("div", { class: "controls filters" },
      filter("Verdict", "verdict", VERDICTS), filter("Scenario", "scenario", choices.scenarios_in_runs), filter("Target", "target", Object.keys(choices.targets)),
      (schedules.length > 0 || query.has("schedule")) && filter("Schedule", "schedule", schedules.map((each) => each.name)),
      filter("Status", "status", ["queued", "running", "finished", "cancelled"]),
      h("label", { class: "field" }, h("span", null, "Label"), label)),
    narrowed, list);
}
