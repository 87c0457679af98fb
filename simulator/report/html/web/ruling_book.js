// Where a run's rulings are kept. A finding's history only grows, and its last entry stands unless it is a withdrawal.

const standingIn = (history) => (history.at(-1)?.decision === "withdrawn" ? undefined : history.at(-1));
const staleRuling = () => Object.assign(new Error("Somebody has ruled on this finding meanwhile."), { isStale: true });

/** Each finding's history, the oldest entry first. An entry that is given twice counts once. */
function historiesOf(rows) {
  const distinct = new Map(rows.map((row) => [JSON.stringify([row.call_id, row.finding, Date.parse(row.ruled_at), row.decision, row.note, row.by]), row]));
  const histories = new Map();
  for (const row of [...distinct.values()].sort((a, b) => Date.parse(a.ruled_at) - Date.parse(b.ruled_at))) {
    const key = `${row.finding} ${row.call_id}`;
    histories.set(key, [...(histories.get(key) ?? []), row]);
  }
  return histories;
}

function exportOf(histories) {
  const rulings = new Set([...histories.values()].map(standingIn).filter(Boolean));
  return { rulings: [...rulings], past_rulings: [...histories.values()].flat().filter((row) => !rulings.has(row)) };
}

/** With what it rules on, so that it can be read alone. */
const exportedRuling = (runId, call, ruling) =>
  ({ ...ruling, run_id: runId, call_id: call.id, scenario: call.scenario, call_verdict: call.verdict, machine: call.findings[ruling.finding] });

function rulingBook(histories) {
  const history = (callId, index) => histories().get(`${index} ${callId}`) ?? [];
  return {
    history,
    ruling: (callId, index) => standingIn(history(callId, index)),
    rulings: () => [...histories().values()].flat(),
    exportedRulings: () => exportOf(histories()),
  };
}

// Both books have `rule(call, index, decision, seen)`, where `seen` is the history that the reviewer had before them.

function servedRulings(view, urlOfCall) {
  const histories = historiesOf(view.rulings);
  return {
    ...rulingBook(() => histories),
    async rule(call, index, decision, seen) {
      const url = `${urlOfCall(call.id)}/findings/${index}/ruling`;
      const note = (history) => histories.set(`${index} ${call.id}`, history.map((each) => exportedRuling(view.run.id, call, each)));
      try {
        note([...seen, await ask(url, "PUT", decision, { "If-Match": `"${seen.length}"` })]);
      } catch (error) {
        if (error.status !== 412) throw error;
        note((await ask(url)).history);
        throw staleRuling();
      }
    },
  };
}

/** A page on disk cannot write there, so new rulings stay in the browser until they are exported. */
function diskRulings(view) {
  // A report that an earlier release wrote keeps only the standing ones, under a name that we read and never write.
  const [storeKey, earlierKey] = [`ruling history ${view.run.id}`, `rulings ${view.run.id}`];
  const unkept = [];
  let lastRead = null; // for one drawing. Another tab may rule at any time.
  const read = () => historiesOf([...(kept(earlierKey) ?? []), ...(kept(storeKey) ?? []), ...unkept, ...view.rulings]);
  const book = rulingBook(() => {
    if (!lastRead) queueMicrotask(() => (lastRead = null));
    return (lastRead ??= read());
  });
  return {
    ...book,
    async rule(call, index, decision, seen) {
      const history = book.history(call.id, index);
      if (history.length !== seen.length) throw staleRuling();
      const ruledAt = new Date(Math.max(Date.now(), ...history.map((each) => Date.parse(each.ruled_at) + 1))); // clocks differ
      const row = exportedRuling(view.run.id, call, { ...decision, finding: index, ruled_at: ruledAt.toISOString() });
      const isKept = keep(storeKey, [...(kept(storeKey) ?? []), row]);
      if (!isKept) unkept.push(row);
      lastRead = null;
      return `${isKept ? "Kept in this browser." : "Lost when this page is closed."} Export it from the run's page.`;
    },
  };
}
