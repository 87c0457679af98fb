"""Which findings only follow from an earlier fault, so that one fault reads as one finding. No verdict depends on it.

Each rule takes a fault, and says whether another finding follows from it. The rules cover only what was missing or
was measured twice. Something that the agent did, such as saying a forbidden word, is always a fault of its own.
"""

from collections.abc import Callable

from simulator.scoring.conversation import Conversation
from simulator.scoring.events import tool_results
from simulator.scoring.exchanges import Exchange
from simulator.scoring.records import Finding
from simulator.spec.scenario.expectation import RUBRIC_CHECKS
from simulator.tape.actions import ExpectAction, only

_NEEDS_A_REPLY = ("contains", "matches", "introduces", "speaks_within", *RUBRIC_CHECKS)
_TIMES_A_SILENCE = (
    "response_latency_ms",
    "meaningful_latency_ms",
    "recovery_latency_ms",
    "reprompt_latency_ms",
    "dead_air_ms",
)
_NEEDLESS_STOPS = ("backchannel_yield", "false_barge_in", "hold_success")


def with_causes(talk: Conversation, findings: list[Finding]) -> list[Finding]:
    """Sets `caused_by`, which always names a fault that follows from no other."""
    causes: dict[int, int] = {}
    faults = [(place, each) for place, each in enumerate(findings) if each.is_fault]
    for rule in RULES:
        for root, fault in faults:
            for place, other in enumerate(findings):
                is_free = place not in causes and causes.get(root, root) != place
                if is_free and other.blame != "network" and other is not fault and rule(talk, fault, other):
                    causes = {each: causes.get(root, root) if to == place else to for each, to in causes.items()}
                    causes[place] = causes.get(root, root)
    return [each.model_copy(update={"caused_by": causes.get(place)}) for place, each in enumerate(findings)]


def left_on_hold(talk: Conversation, fault: Finding, other: Finding) -> bool:
    return fault.check == "waits" and other.metric is None and fault.at_ms == other.at_ms == _end_ms(talk)


def left_early(talk: Conversation, fault: Finding, other: Finding) -> bool:
    if fault.metric or not (talk.tape.ending.is_the_agents and talk.unsaid and fault.at_ms == _end_ms(talk)):
        return False
    last = talk.lines[-1] if talk.lines else None
    is_of_the_last_line = last is not None and _line_of(talk, other) is last and last.reply is None
    is_unreached = other.blame == "simulator" and other.at_ms == fault.at_ms
    was_cut_short = other.metric in ("closing_cut_off", "last_reply_finished", "dialogue_completed")
    return is_unreached or was_cut_short or _is_work_undone(talk, other) or (is_of_the_last_line and _is_silence(other))


def went_mute(talk: Conversation, fault: Finding, other: Finding) -> bool:
    """It never spoke again."""
    if fault.metric not in ("answered", "greeting_latency_ms"):
        return False
    since = line.stop or line.line.start if (line := _line_of(talk, fault)) else 0
    if talk.timeline.beginning_in(since, talk.tape.length) or other.at_ms < talk.timeline.ms(since):
        return False
    never_replied = not talk.lines or since <= talk.lines[0].line.start
    is_lost = other.blame == "simulator" or other.metric in ("dialogue_completed", "no_audio", "hangup_latency_ms")
    is_an_absence = is_lost or _is_silence(other) or other.check in ("hangup", "transfer")
    return is_an_absence or (never_replied and _is_work_undone(talk, other))


def gave_no_reply(talk: Conversation, fault: Finding, other: Finding) -> bool:
    if fault.metric == "greeting_latency_ms":
        is_of_the_greeting = other.metric in ("dead_air_ms", "caller_wait_ms") or other.check in _NEEDS_A_REPLY
        return is_of_the_greeting and _line_of(talk, other) is None
    return fault.metric == "answered" and _is_silence(other) and _shares_a_line(talk, fault, other)


def talked_on(talk: Conversation, fault: Finding, other: Finding) -> bool:
    is_its_effect = other.metric in ("stop_latency_ms", "overlap_by_caller_ms") or other.check in _NEEDS_A_REPLY
    return fault.metric == "barge_in_success" and is_its_effect and _shares_a_line(talk, fault, other)


def took_the_turn(talk: Conversation, fault: Finding, other: Finding) -> bool:
    is_a_takeover = fault.metric in (None, "pause_takeover")
    return is_a_takeover and other.metric == "overlap_by_agent_ms" and _shares_a_line(talk, fault, other)


def stopped_for_nothing(talk: Conversation, fault: Finding, other: Finding) -> bool:
    if fault.metric not in _NEEDLESS_STOPS or other.metric not in (
        "dead_air_ms",
        "inner_gap_ms",
        "last_reply_finished",
    ):
        return False
    stops = (cue.stop for cue in talk.cues if cue.action.step == fault.step and cue.stop is not None)
    return other.at_ms in map(talk.timeline.ms, stops)


def was_unintelligible(talk: Conversation, fault: Finding, other: Finding) -> bool:
    is_of_that_turn = _line_of(talk, fault) is _line_of(talk, other)
    return fault.metric == "intelligible" and other.check in _NEEDS_A_REPLY and is_of_that_turn


def measured_twice(talk: Conversation, fault: Finding, other: Finding) -> bool:
    if fault.check == "heard":
        return other.metric == "heard_word_error" and _shares_a_line(talk, fault, other)
    if fault.check == "hangup":
        return other.metric == "hangup_latency_ms"
    return (
        fault.metric == "last_reply_finished"
        and other.metric in ("closing_cut_off", "false_stop")
        and (other.at_ms == fault.at_ms)
    )


def left_the_dialogue(talk: Conversation, fault: Finding, other: Finding) -> bool:
    return fault.metric == "dialogue_completed" and other.metric == "task_verified"


RULES: tuple[Callable[[Conversation, Finding, Finding], bool], ...] = (
    went_mute,
    left_on_hold,
    left_early,
    gave_no_reply,
    talked_on,
    took_the_turn,
    stopped_for_nothing,
    was_unintelligible,
    measured_twice,
    left_the_dialogue,
)


def _end_ms(talk: Conversation) -> float:
    return talk.timeline.ms(talk.tape.length)


def _is_silence(finding: Finding) -> bool:
    return finding.metric in ("answered", *_TIMES_A_SILENCE) or finding.check in _NEEDS_A_REPLY


def _is_work_undone(talk: Conversation, finding: Finding) -> bool:
    """With no tool call at all, a check on tools can have failed only for want of one."""
    return finding.metric == "task_verified" or (finding.check == "tool" and not tool_results(talk))


def _shares_a_line(talk: Conversation, fault: Finding, other: Finding) -> bool:
    return (line := _line_of(talk, fault)) is not None and _line_of(talk, other) is line


def _line_of(talk: Conversation, finding: Finding) -> Exchange | None:
    """The caller's line whose turn it is about. None for the greeting, and for a check on the whole call."""
    check = next((each for each in only(ExpectAction, talk.tape.actions) if each.step == finding.step), None)
    if check:
        before = [line for line in talk.lines if line.action.step < check.step and not check.checks_whole_call]
    else:
        before = [line for line in talk.lines if talk.timeline.ms(line.line.start) <= finding.at_ms]
    return before[-1] if before else None
