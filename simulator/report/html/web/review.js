// A person's ruling on a finding.

const rulingTag = (ruling) => ruling && h("span", { class: `tag ${ruling.decision}`, title: ruling.note }, ruling.decision);
const rulingLine = (ruling) => [rulingTag(ruling), " ", ruling.note, " ", h("span", { class: "muted small" }, "— ", ruling.by && `${ruling.by}, `, moment(ruling.ruled_at))];

/** All but the last entry, the newest first. */
const earlierRulings = (history) => history.length > 1 && h("details", { class: "earlier-rulings" },
  h("summary", null, `History (${history.length - 1} earlier)`),
  h("ol", { class: "plain" }, history.slice(0, -1).reverse().map((each) => h("li", null, rulingLine(each)))));

function review(call, index, source) {
  const box = h("div", { class: "review" });
  let seen; // the history that is shown, which is all that a save may replace

  const look = () => (seen = source.history(call.id, index));
  const latest = () => seen.length > 0 && h("span", { class: "latest-ruling" }, rulingLine(seen.at(-1)));

  function rest(message) {
    look();
    put(box, latest(),
      button(standingIn(seen) ? "Change" : "Review", () => edit("", kept("reviewer") ?? ""), { class: "quiet small" }),
      message && h("span", { class: "muted small", role: "status" }, message), earlierRulings(seen));
  }

  /** The fields never start with the last ruling's name or words, which may be a colleague's. */
  function edit(typedNote, typedName, warning) {
    const note = h("input", { maxlength: 2000, value: typedNote });
    const by = h("input", { maxlength: 100, size: 12, value: typedName, placeholder: "Your name" });
    const trouble = h("span", { class: "fail", role: "alert" }, warning);
    let isSaving = false;
    const done = (message) => {
      rest(message);
      box.querySelector("button").focus();
    };
    const decide = (decision) => async (event) => {
      if (isSaving || event.detail > 1) return; // a double click must not also save over what the first click was shown
      isSaving = true;
      keep("reviewer", by.value);
      try {
        done(await source.rule(call, index, { decision, note: note.value, by: by.value }, seen));
      } catch (error) {
        if (!error.isStale) return put(trouble, error.message);
        const { by: colleague, decision: theirs } = look().at(-1);
        const what = theirs === "withdrawn" ? "withdrew the ruling on" : theirs;
        edit(note.value, by.value, `Not saved: ${colleague || "somebody"} ${what} this finding meanwhile. To replace that, choose again.`);
      } finally {
        isSaving = false;
      }
    };
    put(box, latest(),
      h("div", { class: "ruling-form" },
        h("label", { class: "field grows" }, h("span", null, "Note"), note),
        h("label", { class: "field" }, h("span", null, "By"), by),
        h("span", { class: "ruling-choices" },
          button("Confirm", decide("confirmed")), button("Overrule", decide("overruled")),
          standingIn(seen) && button("Withdraw", decide("withdrawn")),
          button("Cancel", () => done(), { class: "quiet" }))),
      trouble, earlierRulings(seen));
    box.onkeydown = (event) => {
      if (event.key === "Escape" && note.isConnected) done(); // a handler that returned false would swallow the key
    };
    note.focus();
  }

  rest();
  return box;
}
