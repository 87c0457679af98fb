// The rulings of all runs.

async function rulingsPage() {
  const rulings = [];
  for (let page = { next: "" }; page.next !== null; rulings.push(...page.rulings)) {
    page = await ask(`v1/rulings?limit=500${page.next && `&cursor=${page.next}`}`);
  }
  const row = (each) => [
    rulingTag(each),
    [h("a", { class: "message", href: linksFrom(runLink(each.run_id)).callLink(each.call_id, `finding=${each.finding}`) }, each.machine.message),
      h("p", { class: "muted small" }, each.note)],
    each.scenario, each.by, moment(each.ruled_at),
  ];
  return h("div", { class: "stack" },
    titled("Rulings", rulings.length > 0 && button("Export", () => download("rulings.json", { rulings }))),
    rulings.length
      ? firstOf("rulings", rulings, 50, (some) => table(["Ruling", "Finding and note", "Scenario", "By", "When"], some.map(row)))
      : nothing("Nobody has reviewed a finding yet. Open a call, and choose Review."));
}
