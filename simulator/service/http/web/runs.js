// The list of runs, and one run as it goes on.

const POLL_MS = 2000;
const runLink = (id) => `#/runs/${encodeURIComponent(id)}`;
const runUrl = (id) => `v1/runs/${encodeURIComponent(id)}`;
const isUnfinished = (run) => ["queued", "running"].includes(run.status);
const titled = (title, ...beside) => h("div", { class: "spread" }, h("h1", { class: "title" }, title), h("div", { class: "controls" }, beside));
const nothing = (words) => h("p", { class: "card muted" }, words);

/** Draws what `load` gives, and again whenever that changes, until `isOver` or the reader leaves. */
async function living(load, draw, signal, isOver = () => false) {
  const [box, trouble] = [h("div"), h("div")];
  let shown;
  async function refresh() {
    const began = performance.now();
    const data = await load();
    if (JSON.stringify(data) !== shown) {
      shown = JSON.stringify(data);
      putKeepingFocus(box, draw(data));
    }
    if (!isOver(data)) later(Math.max(POLL_MS, 5 * (performance.now() - began)));
  }
  function later(ms) {
    setTimeout(() => {
      if (signal.aborted) return;
      if (document.hidden) return later(POLL_MS);
      refresh().then(() => put(trouble), (error) => {
        put(trouble, notice("fail", `This is no longer up to date. ${error.message}`));
        later(POLL_MS);
      });
    }, ms);
  }
  await refresh();
  return [trouble, box];
}

/** Filters live in the address, so that a list can be linked to. */
function filterBy(page, query, name) {
  return (value) => {
    const changed = new URLSearchParams([...query].filter(([key]) => key !== name && key !== "cursor"));
    if (value) changed.set(name, value);
    location.hash = `#/${page}?${changed}`;
  };
}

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

async function servedRunPage(id, signal) {
  const sourceOf = (view) => servedSource(view, `${runUrl(id)}/`, runLink(id));
  const cancel = (event) => {
    event.target.disabled = true;
    ask(`${runUrl(id)}/cancel`, "POST").catch((error) => event.target.replaceWith(notice("fail", error.message)));
  };
  const actions = ({ run }) => (isUnfinished(run)
    ? button("Cancel the run", cancel)
    : [h("a", { href: runUrl(id), download: "result.json" }, "JSON"), h("a", { href: `${runUrl(id)}/junit.xml`, download: "junit.xml" }, "JUnit")]);
  return living(() => ask(`${runUrl(id)}/view`), (view) => runPage(view, sourceOf(view), actions(view)), signal, (view) => !isUnfinished(view.run));
}

async function servedCallPage(id, callId, query, signal) {
  const view = await ask(`${runUrl(id)}/calls/${encodeURIComponent(callId)}/view`);
  const rulings = view.call.rulings.map((each) => ({ ...each, call_id: callId }));
  return callPage(view, servedSource({ run: { id }, rulings }, `${runUrl(id)}/`, runLink(id)), query, signal);
}

function callsOf(run) {
  if (run.experiment) return run.ended_at ? run.ended_calls : `${run.ended_calls} of at most ${run.budget}`;
  return run.ended_calls === run.planned_calls ? run.ended_calls : `${run.ended_calls} of ${run.planned_calls}`;
}
