"""What the caller's own listening and thinking, or a model or hook, did to a call. None of it is the agent's fault."""

from collections.abc import Sequence
from itertools import chain

from simulator.audio.samples import Span
from simulator.caller.turn_taking import EDGE_LAG_MS
from simulator.scoring.checks.dialogues import judge_dialogues, wrong_answers
from simulator.scoring.conversation import Conversation
from simulator.scoring.records import Finding
from simulator.tape.actions import IDLE_MS

_NOTICEABLY_LATE_MS = 500


def model_or_hook_failure(talk: Conversation) -> Finding | None:
    verification = talk.tape.verification
    message = talk.observed.failure or (verification.message if verification and verification.passed is None else "")
    return talk.finding("simulator", talk.tape.length, message) if message else None


def misheard(talk: Conversation, faults: Sequence[Finding]) -> Finding | None:
    """The first place where the caller may have misheard in a dialogue. The agent is not blamed for what follows."""
    if talk.tape.ending.reason == "time_limit":
        return None
    unjudged = (check for check in judge_dialogues(talk) if check.is_met is None)
    wrong = (check for check in wrong_answers(talk) if any(each.at_ms > talk.timeline.ms(check.at) for each in faults))
    check = next(chain(wrong if faults else (), unjudged), None)
    return talk.finding("simulator", check.at, check.message, check.action.step) if check else None


def kept_waiting(talk: Conversation) -> Finding | None:
    """The first time that the agent spoke or left because the caller was slow to find its line."""
    tape = talk.tape
    for thinking in tape.thinking:
        if thinking.length > talk.timeline.samples(_NOTICEABLY_LATE_MS) and _did_not_wait(talk, thinking):
            message = (
                f"The caller still had no line {talk.seconds(thinking.length)} after the turn was its own, and the "
                "agent did not wait. Use a faster model or recogniser, or lower the concurrency."
            )
            earlier = (played.action.step for played in reversed(tape.steps) if (played.due or 0) < thinking.start)
            return talk.finding("simulator", thinking.start, message, next(earlier, 0))
    return None


def _did_not_wait(talk: Conversation, thinking: Span) -> bool:
    timeline, tape = talk.timeline, talk.tape
    line = next((each.line for each in talk.lines if each.line.start >= thinking.start), None)
    if line is None and not talk.unsaid and all(check.is_met for check in judge_dialogues(talk)):
        return False  # it had nothing left to say
    following = timeline.phrase_after(thinking.start)
    moment = following.start if following else tape.length if tape.ending.is_the_agents else None
    ready_by = thinking.end + timeline.samples(EDGE_LAG_MS)
    if moment is None or moment <= ready_by:
        return moment is not None
    spoke = timeline.phrase_before(thinking.start)
    has_timed_out = moment - (spoke.end if spoke else 0) >= timeline.samples(IDLE_MS)
    return line is not None and line.start <= ready_by and moment <= line.end and has_timed_out
