// report.html: one run, from disk or from a service.

const view = embedded("run");
const awaited = new Map();

/** Called by the script beside a call's recording. */
function takeCall(callView) {
  awaited.get(callView.call.id)?.(callView);
}

function loadBeside(callId) {
  return new Promise((resolve, reject) => {
    awaited.set(callId, resolve);
    const onerror = () => reject(new Error("This call is not in the report's file. Keep the calls folder beside it."));
    document.head.append(h("script", { src: `calls/${encodeURIComponent(callId)}/view.js`, onerror }));
  });
}

/** A page on disk cannot write there, so new rulings stay in the browser until they are exported. */
function diskSource() {
  const storeKey = `rulings ${view.run.id}`;
  const stored = () => rulingBook(view.run.id,
    [...view.rulings, ...(kept(storeKey) ?? [])].sort((a, b) => new Date(a.ruled_at) - new Date(b.ruled_at)));
  let unkept = null;
  const book = () => unkept ?? stored(); // read each time, since another tab may have ruled
  return {
    ...linksFrom("#/"), base: "",
    ruling: (callId, index) => book().ruling(callId, index),
    rulings: () => book().rulings(),
    canWithdraw: (callId, index) => !view.rulings.some((row) => row.call_id === callId && row.finding === index),
    call: async (callId) => embedded(`call-${callId}`) ?? loadBeside(callId),
    async rule(call, index, ruling) {
      const changed = book();
      changed.note(call, index, ruling);
      unkept = keep(storeKey, changed.rulings()) ? null : changed;
      return ruling && `${unkept ? "Lost when this page is closed." : "Kept in this browser."} Export it from the run's page.`;
    },
  };
}

const source = embedded("settings").is_served && location.protocol !== "file:" ? servedSource(view, "./", "#/") : diskSource();
topBar("#/");
route(async ([page, callId], query, signal) => {
  if (page !== "calls") return runPage(view, source);
  if (!view.calls.some((call) => call.id === callId)) throw new Error("This run has no such call.");
  return callPage(await source.call(callId), source, query, signal);
});
