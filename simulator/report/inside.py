"""What the agent's inside says about a failure, as lines of plain text for the terminal, Markdown and JUnit."""

import heapq
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from more_itertools import unique_everseen

from simulator.report.hearing import Words, compared, measured_lines
from simulator.report.text import clock, count_of, duration, one_line
from simulator.runs.results.result import CallResult, RunResult, ThresholdResult
from simulator.scoring.inside.summary import LatencyParts
from simulator.scoring.metrics.hearing import heard_word_error
from simulator.scoring.metrics.replies import meaningful_latency_ms, response_latency_ms
from simulator.scoring.records import Event, LatencyPart, ToolCallResult

_MOST_LINES = 3
_MOST_TOOL_CALLS = 5
_LONGEST_NAME = 80
_LONGEST_TEXT = 160
_BEFORE_A_DIFFERENCE = 60  # characters
_LIST_TOOL_CALLS = ("tool", "acts_once", "truthful_about")  # these checks do so when they fail
_OUTCOMES = {"error": "failed", "cancelled": "was cancelled"}
_BACKENDS = {"client": "the client", "responses": "a Responses model", "decisions": "the Decisions API"}


class _Fact(NamedTuple):
    at_ms: float
    label: str
    text: str
    heard: str | None = None


def explain_call(call: CallResult, *, after_findings: bool = True) -> list[str]:
    """In the order of time, and nothing for a call with no finding against the agent.

    `after_findings` leaves out what those say already.
    """
    if not (against := [each for each in call.findings if each.blame == "agent"]):
        return []
    moment = next((each for each in against if each.is_fault), against[0]).at_ms
    told = call.findings if after_findings else []
    tools = [] if any(each.check in _LIST_TOOL_CALLS for each in told) else call.tool_calls
    quoted_at = {each.at_ms for each in told if each.check == "heard"}
    misheard = [each for each in _misheard(call) if each.start_ms not in quoted_at]
    waits = list(_waits(call))
    near_lines = heapq.nsmallest(_MOST_LINES, misheard, lambda each: abs((each.start_ms or 0) - moment))
    near_tools = heapq.nsmallest(_MOST_TOOL_CALLS, tools, lambda each: abs(each.start_ms - moment))
    facts = [*(_hearing(each, call.language) for each in near_lines), *waits[:_MOST_LINES]]
    facts += [_Fact(each.start_ms, "tool", describe_tool_call(each, call)) for each in near_tools]
    lines = [line for fact in sorted(facts, key=lambda each: each.at_ms) for line in _lines_of(fact)]
    left = {"more misheard line": len(misheard) - len(near_lines), "more tool call": len(tools) - len(near_tools)}
    if more := [count_of(count, noun) for noun, count in left.items() if count]:
        lines.append(f"The report has {' and '.join(more)}.")
    if call.verdict == "fail" and _has_heard_all(call):
        lines.append("It heard every line as it was said.")
    return lines


def explain_threshold(result: RunResult, threshold: ThresholdResult, *, beside_calls: bool = True) -> list[str]:
    """The worst lines under a failed threshold on `heard_word_error`, which gives no call a finding.

    `beside_calls` gives none if `explain_call` covers them all.
    """
    if threshold.verdict != "fail" or threshold.metric != heard_word_error.name:
        return []
    calls = (call for call in result.calls if threshold.scenario in (None, call.scenario))
    every = ((error, line, call) for call in calls for line, error in measured_lines(call) if error)
    distinct = unique_everseen(every, lambda each: (each[1].text, each[1].agent_heard))
    worst = heapq.nlargest(_MOST_LINES, distinct, lambda each: each[0])
    if beside_calls and all(call.misses for _, _, call in worst):
        return []
    facts = ((_hearing(line, call.language), f"call {call.id.rpartition('-')[2]}, ") for _, line, call in worst)
    return [line for fact, whose in facts for line in _lines_of(fact, whose)]


def explain_latency(result: RunResult, threshold: ThresholdResult) -> list[str]:
    own = (each.latency_parts for each in result.scenarios if each.name == threshold.scenario)
    if threshold.verdict != "fail" or not (split := next(own, result.latency_parts).get(threshold.metric)):
        return []
    means = {part: each.avg or 0 for part, each in split.parts.items()}
    return [f"The mean of {count_of(split.total.count, 'sample')}: {describe_parts(means)}"]


def shown_parts(latency_parts: LatencyParts) -> LatencyParts:
    """Without the wait for a real answer, if no reply began with a filler."""
    is_same = latency_parts.get(meaningful_latency_ms.name) == latency_parts.get(response_latency_ms.name)
    return {name: each for name, each in latency_parts.items() if not (is_same and name == meaningful_latency_ms.name)}


def time_table(latency_parts: LatencyParts) -> list[list[str]]:
    """Its headings, and then a row for each part that took any time. It shows means, since only those add up."""
    if not (shown := shown_parts(latency_parts)):
        return []
    parts = next(iter(shown.values())).parts
    means: dict[str, list[float]] = {part: [each.parts[part].avg or 0 for each in shown.values()] for part in parts}
    means["total"] = [each.total.avg or 0 for each in shown.values()]
    headings = (f"{name.removesuffix('_latency_ms')} ({each.total.count})" for name, each in shown.items())
    rows = ([part, *(f"{ms:z.0f}" for ms in own)] for part, own in means.items() if any(map(round, own)))
    return [["Where the time went (mean ms)", *headings], *rows]


def arguments_text(call: ToolCallResult) -> str | None:
    return None if call.args is None else json.dumps(call.args, ensure_ascii=False)


def _misheard(call: CallResult) -> Iterator[Event]:
    """A cue has no word error rate. It is here if it has a finding, and the agent took it for other words."""
    errors = {id(line): error for line, error in measured_lines(call)}
    faulted = {each.step for each in call.findings if each.blame == "agent"}
    for line in call.events:
        is_suspect = line.kind in ("backchannel", "distract") and line.step in faulted and line.agent_heard
        if errors.get(id(line)) or (is_suspect and compared(line, call.language).differs):
            yield line


def _has_heard_all(call: CallResult) -> bool:
    """That rules out its recogniser as the cause, which saying nothing would not."""
    right = {id(line) for line, error in measured_lines(call) if not error}
    lines = {
        id(each) for each in call.events if each.kind in ("say", "interrupt", "machine") and each.start_ms is not None
    }
    return bool(right) and lines <= right and not any(_misheard(call))


def _hearing(line: Event, language: str | None) -> _Fact:
    both = compared(line, language)
    if not both.heard:
        return _Fact(line.start_ms or 0, "said", one_line(line.text, _LONGEST_TEXT), "(nothing)")
    return _Fact(line.start_ms or 0, "said", _bracketed(both.said), _bracketed(both.heard))


def _bracketed(words: Sequence[Words]) -> str:
    """A long line is shown from just before its first difference."""
    parts = [f"[{each.text}]" if each.differs else each.text for each in words]
    first = next((at for at, each in enumerate(words) if each.differs), 0)
    before, rest = "".join(parts[:first]), "".join(parts[first:])
    if len(before) > _BEFORE_A_DIFFERENCE and len(before + rest) > _LONGEST_TEXT:
        before = "..." + before[-_BEFORE_A_DIFFERENCE:]
    return one_line(before + rest, _LONGEST_TEXT)


def _waits(call: CallResult) -> Iterator[_Fact]:
    """The latencies that have a finding."""
    found = {(each.metric, each.at_ms) for each in call.findings if each.blame == "agent"}
    slow = (each for each in call.samples if each.breakdown and (each.metric, each.at_ms) in found)
    return iter(dict.fromkeys(_Fact(each.at_ms, "wait", describe_parts(each.breakdown or {})) for each in slow))


def describe_parts(parts: Mapping[LatencyPart, float]) -> str:
    return ", ".join(f"{part} {duration(ms)}" for part, ms in parts.items() if round(ms))


def describe_tool_call(tool: ToolCallResult, call: CallResult) -> str:
    what = f"{one_line(tool.name or '(no name)', _LONGEST_NAME)} {one_line(arguments_text(tool) or '', _LONGEST_TEXT)}"
    if task := tool.delegation:
        asked = f': "{one_line(task.asked, _LONGEST_TEXT)}"' if task.asked else ""
        what = f"delegation to {_BACKENDS[task.to]}{asked}"
    outcome = _OUTCOMES.get(tool.outcome or "")
    if tool.end_ms is None:
        ending = outcome or "no end reported"
    else:
        ending = f"{f'{outcome} after' if outcome else 'took'} {duration(tool.end_ms - tool.start_ms)}"
    if task and task.returned:
        ending += f', returned "{one_line(task.returned, _LONGEST_TEXT)}"'
    return f"{what.strip()}, {ending}" + ", after the call" * (tool.start_ms > call.duration_ms)


def _lines_of(fact: _Fact, whose: str = "") -> list[str]:
    when = whose + clock(fact.at_ms)
    heard = [] if fact.heard is None else [f"{' ' * len(when)} heard: {fact.heard}"]
    return [f"{when} {fact.label + ':':<6} {fact.text}", *heard]
