"""Judges `respond` and `improvise` steps, after the call.

The caller heard in a hurry, so every turn is transcribed again. Where the two readings lead different ways, the
dialogue neither passes on the caller's word nor fails for the caller's slip.
"""

from collections.abc import Iterator
from itertools import pairwise

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.checks.expectations import (
    judge_transfer,
    reply_start,
    shows_transfers,
    steps_reached,
    why_unheard,
)
from simulator.scoring.checks.reply_rules import choose, holds, words_sought
from simulator.scoring.checks.word_match import contains, last_sentence, near_miss
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.tool_calls import advice_for_an_unseen_call, may_have_called
from simulator.scoring.stock_phrases import announces_the_end
from simulator.tape.actions import IDLE_MS, Action, DialogueAction
from simulator.tape.tape import PlayedStep

_DUE_BY_MS = 500  # after the turn's gap


def turns_of_dialogues(talk: Conversation) -> dict[DialogueAction, list[Span]]:
    """The agent's turns in each dialogue that the call reached."""
    found = {}
    for action, start in steps_reached(talk):
        if isinstance(action, DialogueAction):
            lines = [line for line in talk.lines if line.action.step == action.step]
            closing = talk.closing_of(action)
            starts = [start, *(reply_start(talk, line) for line in lines)]
            ends = [*(line.line.start for line in lines), closing.due if closing and closing.due else talk.tape.length]
            found[action] = list(map(Span, starts, ends))
    return found


@once_for_each_call
def judge_dialogues(talk: Conversation) -> Iterator[Check]:
    for action, turns in turns_of_dialogues(talk).items():
        try:
            check = _judge(talk, action, turns)
        except TimeoutError:
            check = Check(action, turns[0].start, None, "A pattern takes too long to match. Simplify it.")
        yield check
        if not check.is_met:
            return


def wrong_answers(talk: Conversation) -> Iterator[Check]:
    """Misheard turns in dialogues that still reached their end. What goes wrong afterwards is then our fault."""
    met = {check.action for check in judge_dialogues(talk) if check.is_met}
    for action, turns in turns_of_dialogues(talk).items():
        if action in met and (doubt := _second_reading(talk, action, turns, len(turns) - 1)):
            yield doubt


def _judge(talk: Conversation, action: DialogueAction, turns: list[Span]) -> Check:
    tape, until, closing, last = talk.tape, action.until, talk.closing_of(action), turns[-1]
    phrases, readings = talk.timeline.beginning_in(*last), talk.readings(action, last)
    at = phrases[0].start if phrases else last.start
    is_heard = any(holds(until, heard, tape.language) for heard in readings)
    tool = until.wants("tool")
    if closing and closing.decision == "met":
        is_confirmed = is_heard or tool or until.wants("done") or talk.observed.failure
        return Check(action, at, True) if is_confirmed else _misheard(action, at, closing.heard, readings[0])
    if tool and may_have_called(talk, tool):
        unseen = f"No call of {tool} was reported while the caller waited for one."
        return Check(action, at, None, f"{unseen} {advice_for_an_unseen_call(talk, tool)}".rstrip())
    if (to := until.wants("transfer")) and not shows_transfers(tape):
        return judge_transfer(talk, action, to)
    if not (closing or tape.ending.is_the_agents):
        return Check(action, tape.length, None, f"The call ended before it could reach {_goal(action)}.")
    if is_heard and not closing:
        return Check(action, at, True)
    if not closing and until.wants("transfer" if tape.ending.reason == "transferred" else "hangup", "done"):
        return _judge_ending(talk, action, turns)
    return _doubt(talk, action, turns) or _failure(talk, action, turns)


def _judge_ending(talk: Conversation, action: DialogueAction, turns: list[Span]) -> Check:
    """An agent may also hang up on a silent caller, or transfer one. That does not meet an `until`."""
    idle = talk.timeline.samples(IDLE_MS)
    for before, silence in _silences(talk, turns[-1]):
        if silence >= idle and not announces_the_end(last_sentence(before.english, talk.language), talk.language):
            heard = shortened(talk.readings(action, Span(turns[-1].start, before.end))[0])
            message = f'{talk.how_it_left}, but perhaps only because the caller had no answer to "{heard}"'
            return Check(action, before.start, None, message)
    to = action.until.wants("transfer")
    return judge_transfer(talk, action, to) if to else Check(action, talk.tape.length, True)


def _doubt(talk: Conversation, action: DialogueAction, turns: list[Span]) -> Check | None:
    closing, last = talk.closing_of(action), turns[-1]
    if doubt := _second_reading(talk, action, turns, len(turns) if closing else len(turns) - 1):
        return doubt
    if closing and any(hold.start < last.end <= hold.end for hold in talk.tape.holds):
        message = 'The agent still had the call on hold. If that is meant, raise the "timeout" of this step.'
        return Check(action, last.start, None, message)
    if closing and closing.decision == "unmatched" and (doubt := _nearly_matched(talk, action, last)):
        return doubt
    lines = [line.action for line in talk.lines if line.action.step <= action.step]
    due = (lines[-1] if len(turns) > 1 else action).turn_gap + talk.timeline.samples(_DUE_BY_MS)
    for phrase in () if closing else (phrase for phrase, silence in _silences(talk, last) if silence > due):
        for heard in talk.readings(action, Span(last.start, phrase.end)):
            choice = choose(action, heard, lines, talk.tape.language)
            is_the_models = action.goal and len(turns) <= action.max_turns and not choice.has_more_to_come
            if choice.rule is not None or is_the_models:
                message = f'The caller gave no answer to "{shortened(heard)}", so the dialogue is not judged.'
                return Check(action, phrase.start, None, message)
    return None


def _nearly_matched(talk: Conversation, action: DialogueAction, turn: Span) -> Check | None:
    heard = talk.readings(action, turn)[0]
    has_spoken = any(line.action.step <= action.step for line in talk.lines)
    if not has_spoken and any(not rule.line and holds(rule.when, heard, talk.tape.language) for rule in action.rules):
        message = f'The rule for "{shortened(heard)}" says the last line again, and the caller has said none yet.'
        return Check(action, turn.start, None, message)
    for wanted in words_sought(rule.when for rule in action.rules):
        if not contains(heard, wanted, talk.language) and (words := near_miss(heard, wanted)):
            message = f'No rule matched, but "{words}" may have been "{wanted}". Heard: "{shortened(heard)}"'
            return Check(action, turn.start, None, f"{message} Add a rule for it, or use a better recogniser.")
    return None


def _failure(talk: Conversation, action: DialogueAction, turns: list[Span]) -> Check:
    closing, left_at = talk.closing_of(action), turns[-1].end
    spoken = next((turn for turn in reversed(turns) if talk.timeline.beginning_in(*turn)), None)
    if spoken is None:
        left = f"{talk.how_it_left} with no word" if talk.tape.ending.is_the_agents else "Said nothing"
        return Check(action, left_at, False, f"{left}, and never reached {_goal(action)}.")
    if why := why_unheard(talk, spoken):
        return Check(action, spoken.start, None, f"The dialogue stopped short of {_goal(action)}, but {why}.")
    message = {
        None: f"{talk.how_it_left} before it had reached {_goal(action)}.",
        "unmatched": "Said something that no rule answers.",
        "out_of_turns": f"Had not reached {_goal(action)} after {action.max_turns} of the caller's turns.",
    }.get(closing.decision if closing else None, f"Fell silent before it had reached {_goal(action)}.")
    if (tool := action.until.wants("tool")) and closing and closing.decision == "unmatched":
        message = f"Did not call {tool}, and said something that no rule answers."
    return Check(action, left_at, False, f'{message} Heard: "{shortened(talk.readings(action, spoken)[0])}"')


def _second_reading(talk: Conversation, action: DialogueAction, turns: list[Span], count: int) -> Check | None:
    """The first of `count` turns for which the recording leads to another choice than the caller made live."""
    lines = [line.played for line in talk.lines if line.action.step <= action.step]
    steps: list[PlayedStep[Action]] = [*lines, *filter(None, [talk.closing_of(action)])]
    for at, turn in enumerate(turns[:count], start=len(lines) - len(turns) + 1):
        for heard in talk.readings(action, turn):
            choice = choose(action, heard, [line.action for line in lines[:at]], talk.tape.language)
            if choice.is_met or choice.rule not in (None, steps[at].rule):
                return _misheard(action, talk.timeline.beginning_in(*turn)[0].start, steps[at].heard, heard)
    return None


def _misheard(action: DialogueAction, at: Samples, live: str | None, recorded: str) -> Check:
    readings = f'It went by "{shortened(live or "")}", and the recording gives "{shortened(recorded)}"'
    return Check(action, at, None, f"The caller may have misheard, so the dialogue is not judged. {readings}")


def _silences(talk: Conversation, turn: Span) -> Iterator[tuple[Phrase, Samples]]:
    """Each phrase, with the silence after it."""
    phrases = talk.timeline.beginning_in(*turn)
    for phrase, following in pairwise([*phrases, Phrase(turn.end, turn.end)]):
        yield phrase, following.start - phrase.end


def _goal(action: DialogueAction) -> str:
    return f'its "until" ({action.text})'
