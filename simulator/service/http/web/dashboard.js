// Which page an address leads to.

const PAGES = { runs: "Runs", schedules: "Schedules", failures: "Failures", rulings: "Rulings", start: "Start a run" };
let session = null;

function pageAt([page = "runs", name, below, callId], query, signal) {
  if (page === "runs" && below === "calls") return servedCallPage(name, callId, query, signal);
  if (page === "runs") return name ? servedRunPage(name, signal) : runsPage(query, signal);
  if (page === "schedules") return name ? schedulePage(name, query, signal) : schedulesPage(query, signal);
  if (page === "failures") return failuresPage(query, signal);
  if (page === "rulings") return rulingsPage();
  if (page === "start") return startPage(query);
  throw new Error("There is no such page.");
}

/** Leaves nothing for the next person at this browser: no page, and no name to sign a ruling with. */
async function signOut() {
  await ask("session", "DELETE");
  keep("reviewer", "");
  location.reload();
}

if (!location.hash) history.replaceState(null, "", "#/runs");
const reload = route(async (parts, query, signal) => {
  session ??= await ask("session");
  const here = parts[0] ?? "runs";
  const link = ([page, words]) => h("a", { href: `#/${page}`, "aria-current": page === here && "page" }, words);
  document.title = `${PAGES[here] ?? "Not found"} · ringtest`;
  topBar("#/runs", Object.entries(PAGES).map(link), session.needs_a_token && actionButton("Sign out", signOut, null, { class: "quiet" }));
  if (!session.is_signed_in) {
    if (!signingIn) put(document.getElementById("main"));
    await signIn();
    session.is_signed_in = true;
  }
  return pageAt(parts, query, signal);
});
