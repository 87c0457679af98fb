"""A call that joined a room in which the agent already was. Its greeting, or its whole session, may be over."""

from simulator.scoring.conversation import Conversation
from simulator.scoring.records import Finding
from simulator.tape.actions import ExpectAction, only

_ALREADY_SPEAKING_MS = 300  # a room's first audio takes about this long to reach us
_WAS_THERE = "The agent was in the room before the caller"
_HAVE_IT_WAIT = "Have it greet only once its caller has joined."


def was_already_speaking(talk: Conversation) -> bool:
    first, tape = talk.timeline.phrase_after(0), talk.tape
    by = tape.answered_at + talk.timeline.samples(_ALREADY_SPEAKING_MS)
    return tape.line_report.agent_was_there and first is not None and first.start < by


def excuse_for_joining_late(fault: Finding, talk: Conversation) -> str:
    if not talk.tape.line_report.agent_was_there:
        return ""
    if not talk.timeline.phrases:
        return f"{_WAS_THERE}, and never spoke. Its session may have ended with an earlier call. Start a new one."
    if not _is_of_the_greeting(fault, talk):
        return ""
    if was_already_speaking(talk):
        return f"{_WAS_THERE} and was already speaking, so that may not have been its whole greeting. {_HAVE_IT_WAIT}"
    return "" if talk.opening.greeting else f"{_WAS_THERE}, so it may have given its greeting already. {_HAVE_IT_WAIT}"


def unheard_greeting(talk: Conversation) -> Finding | None:
    """For a scenario that asks something of the greeting."""
    first_line = talk.lines[0].action.step if talk.lines else len(talk.tape.actions)
    is_checked = any(each.step < first_line for each in only(ExpectAction, talk.tape.actions))
    if not (was_already_speaking(talk) and (talk.tape.greeting == "required" or is_checked)):
        return None
    message = f"{_WAS_THERE} and was already speaking, so its greeting cannot be checked. {_HAVE_IT_WAIT}"
    return talk.finding("simulator", talk.tape.answered_at, message)


def _is_of_the_greeting(fault: Finding, talk: Conversation) -> bool:
    if not talk.lines:
        return True
    first = talk.lines[0]
    return fault.at_ms < talk.timeline.ms(first.line.start) if fault.step is None else fault.step < first.action.step
