// Moving between pages. Each page is as the reader left it when they come back.

// What the reader has opened or chosen on this page, which outlasts a redraw.
const remembered = new Map();

/**
 * Calls `show(parts, query, signal)` for each address. The signal ends when the reader moves on.
 * With a `name`, what is remembered also outlasts a reload, or a visit to another site.
 */
function route(show, name) {
  const main = document.getElementById("main");
  const stored = (name && kept(name, "sessionStorage")) || {};
  const choices = new Map(stored.choices); // by path, since a filter in the query makes no other page
  const places = new Map(stored.places); // by address
  let leaving = new AbortController();
  let shown = null;

  function leave() {
    if (shown == null) return;
    choices.set(shown.split("?")[0], [...remembered]);
    const links = [...main.querySelectorAll("a")];
    places.set(shown, { y: scrollY, link: links.indexOf(document.activeElement), href: document.activeElement?.getAttribute("href") });
    if (name) keep(name, { choices: [...choices], places: [...places] }, "sessionStorage");
  }

  async function go() {
    const [left, address] = [shown, location.hash.replace(/^#\/?/, "")];
    const [path, query] = address.split("?");
    leave();
    leaving.abort();
    shown = null;
    remembered.clear();
    for (const pair of choices.get(path) ?? []) remembered.set(...pair);
    const { signal } = (leaving = new AbortController());
    let content;
    try {
      content = await show(path.split("/").filter(Boolean).map(decodeURIComponent), new URLSearchParams(query), signal);
    } catch (error) {
      content = notice("fail", error.message);
    }
    if (signal.aborted) return;
    shown = address;
    const isACall = path.includes("calls/");
    const isOnlyFiltered = left?.split("?")[0] === path && !isACall;
    if (isOnlyFiltered ? putKeepingFocus(main, content) : put(main, content)) return;
    const place = isACall ? null : places.get(address);
    scrollTo(0, place?.y ?? 0);
    const link = main.querySelectorAll("a")[place?.link];
    (link && link.getAttribute("href") === place.href ? link : (main.querySelector("[data-focus]") ?? main)).focus({ preventScroll: true });
  }

  history.scrollRestoration = "manual"; // the browser would scroll the page that is being left
  addEventListener("hashchange", go);
  addEventListener("pagehide", leave);
  go();
  return go;
}
