"""Places where the agent broke off, though the caller had given it no cause."""

from simulator.audio.phrase import Phrase
from simulator.scoring.conversation import Conversation
from simulator.scoring.cues.tolerances import REACH_MS
from simulator.scoring.vocabulary import takes_leave

_HEARD_OUT_MS = 1000


def is_unprovoked(talk: Conversation, phrase: Phrase) -> bool:
    reach = talk.floor.samples(REACH_MS)
    for each in talk.exchanges:
        if each.reaction and each.reaction.late_stop == phrase.end:
            return False
        lingers = max(reach, each.action.window if each.action.is_cue else 0)
        if each.span and each.action.is_heard and each.span.start < phrase.end < each.span.end + lingers:
            return False
    return True


def unprovoked_cuts(talk: Conversation) -> list[Phrase]:
    return [each for turn in talk.turns for each in turn if each.ending == "cut" and is_unprovoked(talk, each)]


def last_words_of_a_reply(talk: Conversation) -> Phrase | None:
    """The call's last phrase, if it is of a reply that the caller heard out. A goodbye is no such reply."""
    tape, last, line = talk.tape, talk.floor.phrase_before(talk.tape.length), talk.lines[-1] if talk.lines else None
    if not (tape.is_simulated and last and line and line.reply is not None and line.judges_reply):
        return None
    if takes_leave(line.action.text) or any(
        action.expects_the_end or (action.dialogue and action.dialogue.until.ends_the_call) for action in tape.actions
    ):
        return None
    is_heard_out = tape.ending.reason == "agent_hung_up" or (
        tape.ending.reason == "caller_hung_up" and tape.length - last.end >= talk.floor.samples(_HEARD_OUT_MS)
    )
    is_held = any(hold.end > last.end for hold in tape.holds)
    return last if is_heard_out and not is_held and is_unprovoked(talk, last) else None
