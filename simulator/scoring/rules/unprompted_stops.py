"""Places where the agent broke off, though the caller had given it no cause."""

from simulator.audio.phrase import Phrase
from simulator.scoring.conversation import Conversation
from simulator.scoring.rules.cues.tolerances import REACH_MS, UNFINISHED
from simulator.scoring.stock_phrases import may_be_farewell
from simulator.scoring.vocabulary import is_unfinished
from simulator.tape.actions import CueAction, DialogueAction, expects, only

_HEARD_OUT_MS, _WITH_THE_LINE_MS, _NO_PAUSE_MS = 1000, 300, 3000
_STILL_SPEAKING_MS = 40
_SURELY_FINISHED = 0.8  # the chance of a full stop


def is_unprovoked(talk: Conversation, phrase: Phrase) -> bool:
    reach = talk.timeline.samples(REACH_MS)
    for each in talk.exchanges:
        if each.reaction and each.reaction.late_stop == phrase.end:
            return False
        lingers = max(reach, each.action.window if isinstance(each.action, CueAction) else 0)
        if each.span and each.span.start < phrase.end < each.span.end + lingers:
            return False
    return True


def unprovoked_cuts(talk: Conversation) -> list[Phrase]:
    return [each for turn in talk.turns for each in turn if each.ending == "cut" and is_unprovoked(talk, each)]


def last_words_of_a_reply(talk: Conversation) -> Phrase | None:
    """The call's last phrase, if it ends a reply that the caller listened to in full. A goodbye does not count."""
    tape, last, line = talk.tape, talk.timeline.phrase_before(talk.tape.length), talk.lines[-1] if talk.lines else None
    if not (tape.is_simulated and last and line and line.reply is not None and line.judges_reply):
        return None
    is_meant_to_end = any(dialogue.until.ends_the_call for dialogue in only(DialogueAction, tape.actions))
    if (
        may_be_farewell(line.action.text, talk.language)
        or is_meant_to_end
        or expects(tape.actions, "hangup", "transfer")
    ):
        return None
    is_heard_out = tape.ending.reason == "agent_hung_up" or (
        tape.ending.reason == "caller_hung_up" and tape.length - last.end >= talk.timeline.samples(_HEARD_OUT_MS)
    )
    is_held = any(hold.end > last.end for hold in tape.holds)
    return last if is_heard_out and not is_held and is_unprovoked(talk, last) else None


def was_cut_by_its_leaving(talk: Conversation, last: Phrase) -> bool:
    tape = talk.tape
    is_last_sound = (tape.audio_until or tape.length) - last.end < talk.timeline.samples(_STILL_SPEAKING_MS)
    return last.ending == "cut" or (last.ending == "abrupt" and is_last_sound)


def is_its_only_cut(talk: Conversation, phrase: Phrase) -> bool:
    """Whether only this phrase was cut off. If others end alike, that may just be how the agent's clips end."""
    has_others = any(each != phrase for turn in talk.turns for each in turn)
    return phrase.ending == "cut" and has_others and not ends_as_usual(talk, phrase)


def ends_as_usual(talk: Conversation, phrase: Phrase) -> bool:
    """Another of its phrases ends as hard with nothing to disturb it, as those of a tightly trimmed voice do."""
    others = (each for turn in talk.turns for each in turn if each != phrase and is_unprovoked(talk, each))
    return phrase.ending != "lost" and any(each.ending in ("cut", phrase.ending) for each in others)


def has_died_at(talk: Conversation, last: Phrase) -> bool | None:
    """Whether the agent's last reply broke off at this phrase. None if it was cut, but may have been complete."""
    tape, timeline = talk.tape, talk.timeline
    gone_at = tape.length if tape.ending.is_the_agents else talk.dead_line.start if talk.dead_line else None
    went_with_the_line = gone_at is not None and gone_at - last.end < timeline.samples(_WITH_THE_LINE_MS)
    full_stop = talk.observed.full_stops.get(last.end)
    broke_off = full_stop is not None and full_stop < UNFINISHED
    if went_with_the_line:
        return broke_off or is_its_only_cut(talk, last)
    if tape.backdrop or tape.echo_delay:  # it may have stopped for our sound, which `false_stop` reports
        return False
    if last.ending == "natural":
        is_over = tape.length - last.end >= timeline.samples(_NO_PAUSE_MS)
        return broke_off and is_unfinished(last.text or "", talk.language) and is_over
    if broke_off and ends_as_usual(talk, last) and not is_unfinished(last.text or "", talk.language):
        return None  # Whisper alone finds no full stop in a quarter of one such voice's whole clips
    if broke_off or not is_its_only_cut(talk, last):
        return broke_off
    return False if full_stop is not None and full_stop >= _SURELY_FINISHED else None
