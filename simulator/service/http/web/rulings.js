// The rulings of all runs.

async function rulingsPage() {
  const rows = [];
  for (let page = { next: "" }; page.next !== null; rows.push(...page.rulings, ...page.past_rulings)) {
    page = await ask(`v1/rulings?limit=500${page.next && `&cursor=${page.next}`}`);
  }
  const histories = historiesOf(rows);
  const newestFirst = [...histories.values()].sort((a, b) => Date.parse(b.at(-1).ruled_at) - Date.parse(a.at(-1).ruled_at));
  const row = (history, last = history.at(-1)) => [
    rulingTag(last),
    [h("a", { class: "message", href: linksFrom(runLink(last.run_id)).callLink(last.call_id, `finding=${last.finding}`) }, last.machine.message),
      h("p", { class: "muted small" }, last.note), earlierRulings(history)],
    last.scenario, last.by, moment(last.ruled_at),
  ];
  const draw = (some) => table(["Ruling", "Finding and note", "Scenario", "By", "When"], some.map((each) => row(each)));
  return h("div", { class: "stack" },
    titled("Rulings", rows.length > 0 && button("Export", () => download("rulings.json", exportOf(histories)))),
    rows.length ? firstOf("rulings", newestFirst, 50, draw) : nothing("Nobody has reviewed a finding yet. Open a call, and choose Review."));
}
