// The agent's inside in words and bars: its tool calls, what it heard, and where its time went.

const PARTS = { endpointing: "Endpointing", stt: "STT", llm: "LLM", tool: "Tool", tts: "TTS", unexplained: "Unexplained" };
const SOURCES = { stand_in: "our stand-in", rtvi: "RTVI", events: "the platform's events", spans: "the agent's spans", call_record: "the call record" };
const BACKENDS = { client: "the client", responses: "a Responses model", decisions: "the Decisions API" };
const SHORT_ARGUMENTS = 120;
const SHORT_RUN = 5; // of tool calls with no speech between them

const spentOn = (parts) => Object.entries(parts).filter(([, ms]) => Math.round(ms) > 0);
const partsInWords = (parts) => spentOn(parts).map(([part, ms]) => `${PARTS[part]} ${duration(ms)}`).join(", ");

/** `share` is of the room that the bar may take. */
function latencyParts(parts, share = 1) {
  const spent = spentOn(parts);
  const most = Math.max(...spent.map(([, ms]) => ms));
  return [
    h("div", { class: "parts", "aria-hidden": "true", style: { width: `${share * 100}%` } },
      spent.map(([part, ms]) => h("i", { class: part, title: `${PARTS[part]} ${duration(ms)}`, style: { "flex-grow": ms } }))),
    h("div", { class: "part-list" },
      spent.map(([part, ms]) => h("span", { class: `key ${part}` }, h(ms === most ? "b" : "span", null, `${PARTS[part]} ${duration(ms)}`)))),
  ];
}

function whereTheTimeWent(byMetric) {
  const longest = Math.max(...Object.values(byMetric).map((each) => each.total.avg));
  const row = ([metric, { total, parts }]) => h("div", { class: "time-spent" },
    h("p", null, sentence(spaced(metric)), " ", h("b", null, duration(total.avg)), muted(` · ${counted(total.count, "sample")}`)),
    latencyParts(Object.fromEntries(Object.entries(parts).map(([part, each]) => [part, each.avg])), total.avg / longest));
  return h("figure", { class: "card" },
    h("figcaption", null, h("h3", null, "Where the time went"),
      muted("Means. The total is from the audio, and the parts are from the agent's own reports. Unexplained time includes the line's delay.")),
    Object.entries(byMetric).map(row));
}

function wordsMisheard(byDimension) {
  const row = ({ value, lines, rate }) => h("div", { class: "share" },
    h("span", null, value), h("span", { class: "number" }, h("b", null, percent(rate)), muted(` in ${counted(lines, "line")}`)),
    h("div", { class: "track", "aria-hidden": "true" }, h("i", { style: { width: `${rate * 100}%` } })));
  return h("figure", { class: "card misheard" },
    h("figcaption", null, h("h3", null, "Words misheard"), muted("The word error rate of the agent's own transcript. Lower is better.")),
    Object.entries(byDimension).map(([name, rates]) => [h("h4", null, `by ${name}`), firstOf(`misheard by ${name}`, rates, 5, (some) => some.map(row))]));
}

function clockOffset({ agent_clock_offset_ms: offset, agent_clock_uncertainty_ms: doubt }) {
  return Math.abs(offset) <= doubt ? `within ${duration(Math.abs(offset) + doubt)} of ours` : `${duration(Math.abs(offset))} ${offset > 0 ? "ahead" : "behind"} ± ${duration(doubt)}, corrected`;
}

const markedWords = (words) => h("bdi", null, words.map(([text, differs]) => (differs ? h("mark", null, text) : text)));

function heardLine({ said, heard }) {
  const differs = heard.length > 0 && [...said, ...heard].some(([, isMarked]) => isMarked);
  return [h("b", { class: "heard" }, "Heard"), h("span", { class: differs ? "heard" : "heard muted" }, heard.length ? markedWords(heard) : "(no words reported)")];
}

const toolName = (tool) => tool.name ?? "(no name)";
const toolOutcome = (tool) => (tool.outcome === "error" ? "failed" : tool.outcome);

const hasAFinding = (tool, call) => call.findings.some((each) => each.blame === "agent" && each.metric === "expectation" && each.at_ms === tool.start_ms);

function toolTiming(tool, call) {
  return [
    tool.end_ms == null ? "no end reported" : duration(tool.end_ms - tool.start_ms),
    tool.start_ms < 0 && "began before the recording",
    tool.start_ms > call.duration_ms ? "began after the call" : tool.end_ms > call.duration_ms && "ended after the call",
  ].filter(Boolean).join(", ");
}

/** Where a delegation went, what the caller had asked, and what came back. */
function delegationLines({ to, asked, returned }) {
  return [`to ${BACKENDS[to]}`, asked && `Asked: ${asked}`, returned && `Returned: ${returned}`].filter(Boolean);
}

function toolSummary(tool, call) {
  const [destination, ...exchanged] = tool.delegation ? delegationLines(tool.delegation) : [];
  const args = tool.args == null ? muted("(arguments not reported)") : h("bdi", null, h("code", null, tool.args));
  const isLong = tool.args?.length > SHORT_ARGUMENTS;
  return [
    h("bdi", null, h("code", { class: "name" }, toolName(tool))), " ", !isLong && [destination ?? args, " "],
    tool.outcome && [h("span", { class: `tag ${tool.outcome === "error" ? "error" : "plain"}` }, toolOutcome(tool)), " "],
    hasAFinding(tool, call) && [h("span", { class: "tag fail" }, "finding"), " "],
    h("span", { class: "muted small" }, toolTiming(tool, call)),
    exchanged.map((line) => h("bdi", { class: "exchanged small" }, line)),
    isLong && h("details", { class: "arguments" },
      h("summary", null, h("bdi", null, h("code", null, `${tool.args.slice(0, SHORT_ARGUMENTS)}…`)), muted("Arguments")),
      h("code", null, tool.args, tool.is_cut && muted("… The rest is in the run's result."))),
  ];
}

/** A flood of tool calls must not bury the speech around it, nor the one that has a finding. */
function withRunsFolded(rows) {
  const runs = [];
  const mayFold = (row) => row?.matches(".tool:not(:has(.tag.fail))");
  for (const row of rows) {
    if (mayFold(row) && mayFold(runs.at(-1)?.[0])) runs.at(-1).push(row);
    else runs.push([row]);
  }
  const rest = (run) => h("li", { class: "run" }, h("details", null, h("summary", null, counted(run.length, "more tool call")), h("ol", { class: "plain" }, run)));
  return runs.map((run) => (run.length <= SHORT_RUN ? run : [run.slice(0, SHORT_RUN - 2), rest(run.slice(SHORT_RUN - 2))]));
}
