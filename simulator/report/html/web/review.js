// A person's ruling on a finding.

const rulingTag = (ruling) => ruling && h("span", { class: `tag ${ruling.decision}`, title: ruling.note }, ruling.decision);

function review(call, index, source) {
  const box = h("div", { class: "review" });

  function rest(message) {
    const ruling = source.ruling(call.id, index);
    put(box,
      ruling && h("span", null, rulingTag(ruling), " ", ruling.note, muted(ruling.by && ` — ${ruling.by}`)),
      button(ruling ? "Change" : "Review", edit, { class: "quiet small" }),
      message && h("span", { class: "muted small", role: "status" }, message));
  }

  function edit() {
    const ruling = source.ruling(call.id, index);
    const note = h("input", { maxlength: 2000, value: ruling?.note });
    const by = h("input", { maxlength: 100, size: 12, value: kept("reviewer") ?? ruling?.by });
    const trouble = h("span", { class: "fail", role: "alert" });
    const done = (message) => {
      rest(message);
      box.querySelector("button").focus();
    };
    const decide = (decision) => async () => {
      keep("reviewer", by.value);
      try {
        done(await source.rule(call, index, decision && { decision, note: note.value, by: by.value }));
      } catch (error) {
        put(trouble, error.message);
      }
    };
    put(box,
      h("label", { class: "field grows" }, h("span", null, "Note"), note),
      h("label", { class: "field" }, h("span", null, "By"), by),
      button("Confirm", decide("confirmed")), button("Overrule", decide("overruled")),
      ruling && source.canWithdraw(call.id, index) && button("Withdraw", decide(null)),
      button("Cancel", () => done(), { class: "quiet" }), trouble);
    box.onkeydown = (event) => event.key === "Escape" && note.isConnected && done();
    note.focus();
  }

  rest();
  return box;
}

/** Rulings by call and finding, each with what it rules on, as they are exported. */
function rulingBook(runId, rows) {
  const keyOf = (callId, index) => `${index} ${callId}`;
  const book = new Map(rows.map((row) => [keyOf(row.call_id, row.finding), row]));
  return {
    ruling: (callId, index) => book.get(keyOf(callId, index)),
    rulings: () => [...book.values()],
    note(call, index, ruling) {
      const about = { run_id: runId, call_id: call.id, scenario: call.scenario, call_verdict: call.verdict, machine: call.findings[index] };
      if (ruling) book.set(keyOf(call.id, index), { finding: index, ruled_at: new Date().toISOString(), ...ruling, ...about });
      else book.delete(keyOf(call.id, index));
    },
  };
}

/** A service's reply as JSON. A refusal is thrown, with its status. */
async function ask(path, method = "GET", body = undefined) {
  const isForm = body instanceof FormData;
  const headers = { "X-Ringtest-Page": "1", ...(body && !isForm && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: isForm ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The service does not answer.");
  });
  const reply = await response.json().catch(() => null);
  if (!response.ok) throw Object.assign(new Error(reply?.detail ?? `The service answered ${response.status}.`), { status: response.status });
  return reply;
}

/** A run that a service holds. `base` leads to its URL, and `home` is its page. */
function servedSource(view, base, home) {
  const book = rulingBook(view.run.id, view.rulings);
  const urlOf = (callId) => `${base}calls/${encodeURIComponent(callId)}`;
  return {
    ...book, ...linksFrom(home), base,
    canWithdraw: () => true,
    call: async (callId) => embedded(`call-${callId}`) ?? ask(`${urlOf(callId)}/view`),
    async rule(call, index, ruling) {
      await ask(`${urlOf(call.id)}/findings/${index}/ruling`, ruling ? "PUT" : "DELETE", ruling ?? undefined);
      book.note(call, index, ruling);
    },
  };
}

const linksFrom = (home) => ({
  home,
  callLink: (callId, query) => `${home.replace(/\/$/, "")}/calls/${encodeURIComponent(callId)}${query ? `?${query}` : ""}`,
});
