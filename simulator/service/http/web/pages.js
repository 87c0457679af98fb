// What the dashboard's pages share.

const POLL_MS = 2000;
const runLink = (id) => `#/runs/${encodeURIComponent(id)}`;
const runUrl = (id) => `v1/runs/${encodeURIComponent(id)}`;
const scheduleLink = (name) => `#/schedules/${encodeURIComponent(name)}`;
const scheduleUrl = (name) => `v1/schedules/${encodeURIComponent(name)}`;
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
