"""The language of each of the agent's turns, from its sound. Told the call's language, Whisper translates any other."""

from simulator.audio.samples import Signal
from simulator.scoring.conversation import Conversation
from simulator.spec.errors import InputError
from simulator.speech.failures import ModelFailed
from simulator.speech.recognition import sure_language_of

_SHORTEST_MS = 1500  # a name or an "okay" is in no language


def languages_of_turns(talk: Conversation, agent: Signal) -> list[dict[str, object]]:
    """As evidence for the judge. Raises ModelFailed."""
    rate, shortest = talk.tape.rate, talk.timeline.samples(_SHORTEST_MS)
    turns = [turn for turn in talk.turns if sum(phrase.length for phrase in turn) >= shortest]
    try:
        return [
            {"at_s": round(turn[0].start / rate, 1), "language": sure_language_of(agent, rate, turn) or "unclear"}
            for turn in turns
        ]
    except InputError as error:
        raise ModelFailed(f"only Whisper can tell it which language was spoken: {error}") from None
