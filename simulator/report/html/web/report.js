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

function diskSource() {
  return {
    ...linksFrom("#/"), ...diskRulings(view), base: "",
    call: async (callId) => embedded(`call-${callId}`) ?? loadBeside(callId),
  };
}

const source = embedded("settings").is_served && location.protocol !== "file:" ? servedSource(view, "./", "#/") : diskSource();
topBar("#/");
route(async ([page, callId], query, signal) => {
  if (page !== "calls") return runPage(view, source);
  if (!view.calls.some((call) => call.id === callId)) throw new Error("This run has no such call.");
  return callPage(await source.call(callId), source, query, signal);
}, `pages of ${view.run.id}`);
