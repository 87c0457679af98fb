// One run as it goes on, and its calls.

async function servedRunPage(id, signal) {
  const sourceOf = (view) => servedSource(view, `${runUrl(id)}/`, runLink(id));
  const actions = ({ run }) => (isUnfinished(run)
    ? cancelButton(id)
    : [h("a", { href: runUrl(id), download: "result.json" }, "JSON"), h("a", { href: `${runUrl(id)}/junit.xml`, download: "junit.xml" }, "JUnit")]);
  const soFar = ({ run, thresholds }) => isUnfinished(run) && !run.experiment && thresholds.length > 0
    && notice("note", `The calls so far break ${counted(thresholds.length, "threshold")}. Later calls can change that.`);
  const draw = (view) => [soFar(view), runPage(view, sourceOf(view), actions(view))];
  return living(() => ask(`${runUrl(id)}/view`), draw, signal, (view) => !isUnfinished(view.run));
}

async function servedCallPage(id, callId, query, signal) {
  const view = await ask(`${runUrl(id)}/calls/${encodeURIComponent(callId)}/view`);
  const rulings = [...view.call.past_rulings, ...view.call.rulings].map((each) => exportedRuling(id, view.call, each));
  return callPage(view, servedSource({ run: { id }, rulings }, `${runUrl(id)}/`, runLink(id)), query, signal);
}
