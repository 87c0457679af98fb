// A call as a dialogue, which keeps the line that is playing in view.

const FIRST_LINES_PX = 56; // the page is not moved for the rest of a long row

const TAG_MEANINGS = {
  interrupt: "The caller cut in on purpose, to take the turn.",
  backchannel: "A listening sound such as “uh-huh”, which the agent should talk through.",
  distract: "A sound that was not meant for the agent, which it should ignore.",
  dtmf: "Keys pressed on the keypad.",
  machine: "A recording, such as a voicemail greeting, which plays on whatever the agent does.",
  expect: "A check of what the agent said or did.",
  wait: "The caller waited.",
  respond: "The caller chose its lines by the scenario's rules.",
  improvise: "A model chose the caller's lines.",
  hangup: "The caller hung up.",
  held: "The agent kept its turn: it talked on, or stopped too late.",
  yielded: "The agent gave up its turn because of this.",
  unclear: "The agent fell silent, but it may only have paused or finished. This was not measured.",
  not_landed: "This missed the moment that it was meant for, so it was not measured.",
  unanswered: "No reply came.",
  met: "The check passed.",
  unmet: "The check failed.",
  not_judged: "The check needs a judge, and there was none.",
  talked_on: "The agent spoke through the whole time in which it is judged.",
  cut: "The agent's audio dropped from full level to nothing.",
  discarded: "The agent threw away speech that it had queued, or reported that it was interrupted.",
  unfinished: "The agent broke off in mid-sentence.",
  long_pause: "The agent was silent for far longer than it pauses inside a turn.",
  repeated: "The agent fell silent after the same delay on other tries.",
  stayed_quiet: "The agent was silent, and did not start to speak over the caller.",
  abrupt: "The agent's audio ended suddenly, as it also can at the end of a sentence.",
  lost: "The audio ran out: packets were lost, or the call ended.",
  moved: "This was played earlier or later than the scenario says, so that it could be measured.",
};

/** `problems` have `at_ms`, `title`, `message` and `tone`, and stand among the lines. */
function transcript({ call, tools, hearings }, problems, timeButton, signal) {
  const caller = (each, at) => ({ ...each, hearing: hearings[at], who: SOUNDED.includes(each.kind) ? "caller" : "check", at: each.start_ms ?? each.due_ms ?? call.duration_ms });
  const lines = [
    ...call.events.map(caller).map((each) => (each.who === "check" ? { ...each, at: each.end_ms ?? each.at } : each)),
    ...call.agent_speech.map((each) => ({ ...each, who: "agent", at: each.start_ms })),
    ...call.agent_keys.map((each) => ({ who: "agent", at: each.at_ms, kind: "dtmf", text: each.key })),
    ...tools.map((each) => ({ who: "tool", at: each.start_ms, end_ms: each.end_ms, tool: each })),
  ];
  if (!lines.length) return null;
  const turns = [...lines, ...problems.map((problem) => ({ problem, at: problem.at_ms }))].sort((a, b) => a.at - b.at);
  const tagsOf = (each) => [...new Set([each.kind !== "say" && each.kind, each.outcome !== "answered" && each.outcome, ...(each.evidence ?? []), each.moved_ms && "moved", each.ending !== "natural" && each.ending])].filter(Boolean);
  const tagWords = (name, each) => (name === "moved" ? `moved ${each.moved_ms > 0 ? "+" : ""}${Math.round(each.moved_ms)} ms` : spaced(name));
  const tag = (name, words = spaced(name)) => h("span", { class: name === "unmet" ? "tag fail" : "tag plain", title: TAG_MEANINGS[name] }, words);
  const spoken = (each) => [
    each.hearing?.heard.length ? markedWords(each.hearing.said) : each.text || (each.who === "agent" && muted(each.text == null ? "(not transcribed)" : "(no words)")),
    tagsOf(each).map((name) => [" ", tag(name, tagWords(name, each))]),
  ];
  const line = (each) => h("li", { class: each.tool?.delegation ? "tool delegation" : each.who },
    each.tool && (each.at < 0 || each.at > call.duration_ms) ? muted(clock(each.at)) : timeButton(each.at, 200),
    h("b", null, each.who === "check" ? "" : sentence(each.who)),
    h("span", null, each.tool ? toolSummary(each.tool, call) : spoken(each)),
    each.hearing && heardLine(each.hearing));
  const flagged = ({ problem }) => h("li", { class: `flagged ${problem.tone}` }, timeButton(problem.at_ms), h("b", null, problem.title));
  const rows = turns.map((each) => (each.problem ? flagged(each) : line(each)));
  const list = h("ol", { class: "card plain transcript" }, withRunsFolded(rows));
  const used = new Set(lines.flatMap(tagsOf));
  const meanings = Object.entries(TAG_MEANINGS).filter(([name]) => used.has(name));
  const scrolling = scrollFollower(list, signal);
  return {
    ...scrolling,
    element: [list, meanings.length > 0 && h("dl", { class: "tag-meanings small", "aria-label": "What the tags mean" }, meanings.map(([name, words]) => [h("dt", null, tag(name)), h("dd", null, words)]))],
    follow(ms) {
      turns.forEach((each, at) => rows[at].classList.toggle("now", each.who !== "check" && each.at <= ms && ms < (each.end_ms ?? -Infinity)));
      scrolling.reveal(rows[turns.findLastIndex((each) => each.at <= ms && (each.who === "caller" || each.who === "agent"))] ?? rows[0]);
    },
  };
}

/** Scrolls the list to a row, and the page only if that is not enough. What the reader has scrolled stays put. */
function scrollFollower(list, signal) {
  let [row, left] = [null, null]; // `left` is where we left the list and the page
  const held = { list: false, page: false };
  const here = () => ({ list: list.scrollTop, page: scrollY });

  function noticeTheReader() {
    for (const key of left ? ["list", "page"] : []) held[key] ||= Math.abs(here()[key] - left[key]) > 2;
  }

  function bringIntoView() {
    const top = Math.max(list.getBoundingClientRect().top, document.querySelector(".player").getBoundingClientRect().bottom);
    const bottom = Math.min(list.getBoundingClientRect().bottom, innerHeight);
    const box = () => row.getBoundingClientRect();
    const room = Math.max(0, bottom - top - box().height);
    if (box().top < top || box().bottom > bottom - room / 3) list.scrollTop += box().top - top - room / 4;
    if (held.page || takesText(document.activeElement)) return;
    const below = Math.min(box().bottom, box().top + FIRST_LINES_PX) + 8 - innerHeight;
    if (below > 0) scrollBy(0, below);
    else if (box().top < top - 1) scrollBy(0, box().top - top - 8);
  }

  return {
    isHeld: () => held.list,
    rejoin() {
      [row, left, held.list, held.page] = [null, null, false, false];
    },
    reveal(next) {
      const isLaidOut = document.documentElement.style.getPropertyValue("--player");
      if (!isLaidOut || !list.isConnected || signal.aborted) return;
      noticeTheReader();
      if (next && next !== row && !held.list) {
        row = next;
        bringIntoView();
      }
      left = here();
    },
  };
}
