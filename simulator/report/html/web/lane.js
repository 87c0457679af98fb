// The timeline's lane for the agent's inside: a row for each kind of stage, and its tool calls below them.

const LANE = { heading: 24, stage: 15, tool: 22 };
const MOST_TOOL_ROWS = 4;
const NO_END_MS = 2000; // how long a call with no end is drawn
const THINNEST_PX = { stage: 3, tool: 8 };

/** Null for a call with no inside. `onChoose(ms)` is called when the reader chooses a stage or a tool call. */
function insideLane(call, tools, length, onChoose) {
  if (!call.stages.length && !tools.length) return null;
  const kinds = Object.keys(PARTS).filter((kind) => call.stages.some((each) => each.stage === kind));
  const within = (ms) => Math.min(length, Math.max(0, ms));
  const stages = call.stages.map((each) => ({ kind: each.stage, stage: each, start: each.start_ms, end: each.end_ms, row: kinds.indexOf(each.stage) }));
  const ends = []; // of each row of tool calls
  const placed = tools.map(place);
  const work = [...stages, ...placed].sort((a, b) => a.start - b.start);
  const toolsTop = LANE.heading + kinds.length * LANE.stage;
  const words = h("div", { "aria-live": "polite" },
    muted("Click a stage or a tool call for its details.", h("span", { class: "wide-only" }, " N and P step through them, and T through the tool calls.")));
  let chosen = -1;

  /** A call outside the recording is drawn at its edge. With too many at once, they share a row. */
  function place(tool) {
    const [start, end] = [within(tool.start_ms), within(tool.end_ms ?? tool.start_ms + NO_END_MS)];
    const withRoomForAName = ends.findIndex((last) => Math.max(last.end, last.start + length / 8) <= start && last.start < start);
    const emptiest = () => ends.reduce((best, last, at) => (last.end < ends[best].end ? at : best), 0);
    const row = withRoomForAName >= 0 ? withRoomForAName : ends.length < MOST_TOOL_ROWS ? ends.length : emptiest();
    const item = { kind: "tool", tool, start, end, row };
    if (ends[row]) ends[row].item.next = start;
    ends[row] = { item, start, end: Math.max(end, ends[row]?.end ?? 0) };
    return item;
  }

  function titleOf({ stage, tool }) {
    if (stage) return `${PARTS[stage.stage]} ${duration(stage.end_ms - stage.start_ms)}`;
    const facts = [toolOutcome(tool), toolTiming(tool, call), `from ${SOURCES[tool.source]}`];
    const about = tool.delegation ? delegationLines(tool.delegation).map((line) => line.slice(0, 300)).join("\n") : tool.args?.slice(0, 300);
    return `${toolName(tool)} ${about ?? ""}\n${facts.filter(Boolean).join(", ")}`;
  }

  function choose(at) {
    const { kind, stage, tool, start } = work[(chosen = at)];
    const doubt = tool?.uncertainty_ms >= 0.5 ? ` ± ${duration(tool.uncertainty_ms)}` : "";
    put(words, tool
      ? [toolSummary(tool, call), h("p", { class: "muted small" }, `Tool call ${tools.indexOf(tool) + 1} of ${tools.length}, at ${clock(tool.start_ms, 2)}${doubt}, from ${SOURCES[tool.source]}`)]
      : [h("b", { class: `key ${kind}` }, PARTS[kind]), ` ${duration(stage.end_ms - stage.start_ms)}`, muted(`, from ${clock(stage.start_ms, 2)} to ${clock(stage.end_ms, 2)}`)]);
    onChoose(start);
  }

  /** Goes round at either end. */
  function step(by, isWanted = () => true) {
    const from = chosen < 0 && by < 0 ? 0 : chosen;
    const next = work.map((_, moves) => (from + by * (moves + 1) + work.length) % work.length).find((at) => isWanted(work[at]));
    if (next != null) choose(next);
  }

  function bar(each, at, x, width, top) {
    if (x(each.end) < 0 || x(each.start) > width + 1) return null;
    const { tool } = each;
    const wide = Math.max(THINNEST_PX[tool ? "tool" : "stage"], x(each.end) - x(each.start));
    const left = Math.min(x(each.start), x(length) - wide);
    const [y, tall] = tool ? [top + toolsTop + each.row * LANE.tool, LANE.tool] : [top + LANE.heading + each.row * LANE.stage, LANE.stage];
    const isOpen = tool && (tool.end_ms == null || tool.start_ms < 0 || tool.end_ms > length);
    const room = Math.min(width, x(each.next ?? Infinity)) - Math.max(0, left) - 8;
    const name = tool && toolName(tool) + (tool.outcome && tool.outcome !== "ok" ? `, ${toolOutcome(tool)}` : "") + (tool.delegation?.asked ? `: ${tool.delegation.asked}` : "");
    const tone = tool && (hasAFinding(tool, call) ? "fail" : tool.outcome === "error" && "error");
    return svg("g", { class: ["work", each.kind, tool?.delegation && "delegation", tone, isOpen && "open", at === chosen && "chosen"].filter(Boolean).join(" "), "data-work": at },
      svg("title", null, titleOf(each)),
      svg("rect", { x: left, width: wide, y: y + 2, height: tall - 4, rx: 2 }),
      tool && svg("text", { x: Math.max(0, left) + (wide < 20 ? wide + 3 : 5), y: y + 15 }, clipped(name, room - (wide < 20 ? wide : 0), tone === "fail" ? 700 : 400)));
  }

  function draw(x, width, top) {
    const bars = work.map((each, at) => bar(each, at, x, width, top));
    const rowTop = (row) => top + LANE.heading + row * LANE.stage;
    return svg("g", { class: "lane" },
      svg("line", { class: "grid", x1: 0, x2: width, y1: top + 3, y2: top + 3 }),
      svg("text", { x: 2, y: top + 18 }, "Inside the agent"),
      kinds.map((kind, row) => svg("rect", { class: "row", x: 0, width, y: rowTop(row) + 1, height: LANE.stage - 2 })),
      kinds.map((kind, row) => svg("text", { class: "kind", x: 3, y: rowTop(row) + 11 }, PARTS[kind])),
      bars.filter((_, at) => at !== chosen), bars[chosen]);
  }

  const isATool = (each) => each.tool;
  return {
    draw,
    height: toolsTop + ends.length * LANE.tool + 2,
    keys: { n: () => step(1), p: () => step(-1), t: () => step(1, isATool), T: () => step(-1, isATool) },
    details: h("div", { class: "lane-details" },
      button("‹", () => step(-1), { "aria-label": "Previous stage or tool call" }), button("›", () => step(1), { "aria-label": "Next stage or tool call" }), words),
    /** Returns whether that element is one of the lane's bars. */
    pick(element) {
      const at = element.closest("[data-work]")?.dataset.work;
      if (at != null) choose(Number(at));
      return at != null;
    },
  };
}
