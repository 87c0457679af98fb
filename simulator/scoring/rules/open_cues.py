"""Cues that got no outcome, and what to do about each."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.inside.tool_calls import advice_for_a_cue
from simulator.scoring.records import Finding
from simulator.tape.actions import CueAction, InterruptAction, cues_in

_ADVICE = {
    "onset": 'Lower its "after", ask for a longer answer,',
    "word": 'Choose an earlier word, lower its "after",',
    "line_end": 'Lower its "after",',
    "agent_pause": 'Raise its "after" to pass over short pauses, ask for something that takes a lookup,',
}


def open_cues(talk: Conversation) -> Iterator[Finding | None]:
    """A finding for each. None for a cue that the call never reached, since another finding says why."""
    if not talk.tape.is_simulated:
        yield from (open_cue(talk, cue) for cue in talk.cues if _is_in_doubt(cue))
        return
    measured = {cue.action.step for cue in talk.cues if cue.is_measured_cue or cue.has_hit_its_tool}
    last_tries = {cue.action.step: cue for cue in talk.cues if cue.reaction}
    for action in cues_in(talk.tape.actions):
        if action.is_optional or action.step in measured:
            continue
        if cue := last_tries.get(action.step):
            yield open_cue(talk, cue)
        elif talk.tape.ending.is_the_agents and not action.takes_turn:
            why = "the agent had ended the call before it was due."
            message = f'The {action.verb} "{action.text}" was not measured: {why}'
            yield talk.finding("simulator", talk.tape.length, message, action.step)
        else:
            yield None


def open_cue(talk: Conversation, cue: Exchange[CueAction]) -> Finding:
    assert cue.reaction is not None
    due, action, why, advice = cue.played.due, cue.action, cue.reaction.why, ""
    if action.kind_is_a_guess:
        why = "its words were not made out, so it may have been an interruption"
    elif not talk.tape.is_simulated:
        advice = ' A recording has no second try, but "ringtest replay" can make one.'
    elif action.tool:
        advice = f" {advice_for_a_cue(talk, cue.played)}".rstrip()
    elif due is not None and cue.reaction.rule != "had_no_turn":
        advice = f' {_ADVICE[action.anchor]} or add a "retry".'
    at = cue.span.start if cue.span else min(due or talk.tape.length, talk.tape.length)
    named = f"The {action.verb} {cue.quoted}" if action.text else f"This {action.verb}"
    return talk.finding("simulator", at, f"{named} was not measured: {why}.{advice}", action.step)


def _is_in_doubt(cue: Exchange[CueAction]) -> bool:
    """Nobody planned a recording's cues, so a backchannel that shows nothing is no loss."""
    if cue.action.kind_is_a_guess:
        return cue.outcome == "yielded"
    is_suspect = bool(cue.reaction and cue.reaction.is_suspect)
    return is_suspect or (isinstance(cue.action, InterruptAction) and not cue.is_measured_cue)
