"""Judges `respond` and `improvise` steps, after the call.

The caller heard in a hurry. Before a dialogue fails, its turns are transcribed again, and if that gives another
reading of any of them, nobody is blamed.
"""

from collections.abc import Iterator

from simulator.audio.samples import Span
from simulator.caller.script import Action
from simulator.scoring.conversation import Conversation
from simulator.scoring.expectations import Check, judge_transfer, reply_start, shortened, steps_reached, why_unheard
from simulator.scoring.rules import choose, holds


def turns_in_question(talk: Conversation) -> dict[Action, list[Span]]:
    """The agent's, in each dialogue whose `until` the caller did not hear."""
    found = {}
    for action, start in steps_reached(talk):
        closing = talk.closing_of(action)
        if action.dialogue and not (closing and closing.decision == "met"):
            lines = [line for line in talk.lines if line.action.step == action.step]
            starts = [start, *(reply_start(talk, line) for line in lines)]
            ends = [*(line.line.start for line in lines), talk.tape.length]
            found[action] = list(map(Span, starts, ends))
    return found


def judge_dialogues(talk: Conversation) -> Iterator[Check]:
    in_question = turns_in_question(talk)
    for action, _ in steps_reached(talk):
        if action in in_question:
            try:
                yield _judge(talk, action, in_question[action])
            except TimeoutError:
                yield Check(action, talk.tape.length, None, "A pattern takes too long to match. Simplify it.")
        elif closing := talk.closing_of(action):
            yield Check(action, closing.due or 0, True)


def _judge(talk: Conversation, action: Action, turns: list[Span]) -> Check:
    assert action.dialogue is not None
    tape, until, closing = talk.tape, action.dialogue.until, talk.closing_of(action)
    if until.wants("hangup") and tape.ending.reason == "agent_hung_up":
        return Check(action, tape.length, True)
    if (to := until.wants("transfer")) and (tape.ending.reason == "transferred" or not tape.is_sip):
        return judge_transfer(talk, action, to)
    if not (closing or tape.ending.is_the_agents):
        return Check(action, tape.length, None, f"The call ended before it could reach {action.text}.")
    spoken = [turn for turn in turns if talk.floor.beginning_in(*turn)]
    left_at = closing.due if closing and closing.due else tape.length
    if not spoken:
        left = f"{talk.how_it_left} with no word" if tape.ending.is_the_agents else "Said nothing"
        return Check(action, left_at, False, f"{left}, and never reached {action.text}.")
    phrases, readings = talk.floor.beginning_in(*spoken[-1]), talk.readings(action, spoken[-1])
    if not closing and spoken[-1] is turns[-1] and any(holds(until, heard, tape.language) for heard in readings):
        return Check(action, phrases[0].start, True)
    if doubt := _second_reading(talk, action, turns):
        return doubt
    if why := why_unheard(talk, phrases):
        return Check(action, phrases[0].start, None, f"The dialogue stopped short of {action.text}, but {why}.")
    message = {
        None: f"{talk.how_it_left} before it had reached {action.text}.",
        "unmatched": "Said something that no rule answers.",
        "out_of_turns": f"Had not reached {action.text} after {action.dialogue.max_turns} of the caller's turns.",
    }.get(closing.decision if closing else None, f"Fell silent before it had reached {action.text}.")
    return Check(action, left_at, False, f'{message} Heard: "{shortened(readings[0])}"')


def _second_reading(talk: Conversation, action: Action, turns: list[Span]) -> Check | None:
    lines = [line.deed for line in talk.lines if line.action.step <= action.step]
    for at, turn in enumerate(turns, start=len(lines) - len(turns) + 1):
        deed = lines[at] if at < len(lines) else talk.closing_of(action)
        for heard in talk.readings(action, turn) if deed else ():
            choice = choose(action, heard, [line.action for line in lines[:at]], talk.tape.language)
            if deed and (choice.is_met or choice.rule not in (None, deed.action.rule)):
                message = (
                    "The caller may have misheard, so the dialogue is not judged. "
                    f'It went by "{shortened(deed.heard or "")}", and the recording gives "{shortened(heard)}"'
                )
                return Check(action, talk.floor.beginning_in(*turn)[0].start, None, message)
    return None
