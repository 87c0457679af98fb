// Which page an address leads to.

const PAGES = { runs: "Runs", schedules: "Schedules", failures: "Failures", rulings: "Rulings", start: "Start a run" };
let session = null;

function pageAt([page = "runs", name, below, callId], query, signal) {
  if (page === "runs" && below === "calls") return servedCallPage(name, callId, query, signal);
  if (page === "runs") return name ? servedRunPage(name, signal) : runsPage(query, signal);
  if (page === "schedules") return name ? schedulePage(name, signal) : schedulesPage(signal);
  if (page === "failures") return failuresPage(query, signal);
  if (page === "rulings") return rulingsPage();
  if (page === "start") return startPage(query);
  throw new Error("There is no such page.");
}

function startOver() {
  session = null;
  reload();
}

if (!location.hash) history.replaceState(null, "", "#/runs");
const reload = route(async (parts, query, signal) => {
  session ??= await ask("session");
  const here = parts[0] ?? "runs";
  const link = ([page, words]) => h("a", { href: `#/${page}`, "aria-current": page === here && "page" }, words);
  const signOut = button("Sign out", () => ask("session", "DELETE").then(startOver), { class: "quiet" });
  document.title = `${PAGES[here] ?? "Not found"} · ringtest`;
  topBar("#/runs", session.is_signed_in && [Object.entries(PAGES).map(link), session.needs_a_token && signOut]);
  if (!session.is_signed_in) return signInPage(startOver);
  try {
    return await pageAt(parts, query, signal);
  } catch (error) {
    if (error.status === 401) return signInPage(startOver);
    throw error;
  }
});
