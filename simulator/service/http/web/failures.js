// Why runs did not pass, across runs.

async function failuresPage(query, signal) {
  const { targets } = await ask("v1/choices");
  const row = ({ last, ...each }) => [
    badge(last.severity),
    [h("b", null, each.scenario ?? "Whole run"), muted(` · ${spaced(each.about)}`),
      h("p", { class: "small" }, last.call_id
        ? h("a", { class: "message", href: linksFrom(runLink(each.last_run_id)).callLink(last.call_id, `t=${last.at_ms}`) }, last.message)
        : h("a", { class: "message", href: runLink(each.last_run_id) }, last.message))],
    each.target, each.runs, moment(each.first_seen), moment(each.last_seen),
  ];
  const draw = ({ failures }) => (failures.length
    ? table(["Kind", "Scenario and metric", "Target", "Runs#", "First seen", "Last seen"], failures.map(row))
    : nothing("No run has failed in this time."));
  return h("div", { class: "stack" },
    titled("Failures",
      chooser("Target", [["", "any"], ...Object.keys(targets)], query.get("target") ?? "", filterBy("failures", query, "target")),
      chooser("Seen in", [["1", "a day"], ["7", "a week"], ["30", "30 days"], ["36500", "all time"]], query.get("days") ?? "30", filterBy("failures", query, "days"))),
    await living(() => ask(`v1/failures?${query}`), draw, signal));
}
