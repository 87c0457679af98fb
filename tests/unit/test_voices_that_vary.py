"""A lively voice is still the same voice, at the right rate. The figures are those of real agents."""

import numpy as np
import pytest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.answers import intelligible
from simulator.scoring.metrics.voice import voice_change
from simulator.scoring.observations import Observations, VoiceFeatures
from simulator.tape.actions import SayAction
from simulator.tape.tape import Ending, PlayedStep, Tape

TEXT = "we can send the form to your home this very afternoon if that suits"
LETTERS = len(TEXT.replace(" ", ""))


@pytest.mark.parametrize(
    ("greeting", "reply", "is_sound", "has_changed"),
    [
        ((15.2, 184), (22.6, 250), 1, 0),
        ((17.2, 193), (15, 276), 1, 0),
        ((16, 200), (22, 95), 1, 1),
        ((15, 120), (22.5, 180), 0, 1),
        ((15, 200), (10, 133), 0, 1),
    ],
)
def test_pace_and_pitch_must_both_be_far_off(greeting, reply, is_sound, has_changed):
    """Each turn has its letters a second, and its pitch in Hz."""
    turns = {0: greeting, 10_000: reply}
    phrases = [Phrase(start, start + round(1000 * LETTERS / pace), text=TEXT) for start, (pace, _) in turns.items()]
    pitches = {start: list(12 * np.log2(hz) + np.linspace(-2, 2, 100)) for start, (_, hz) in turns.items()}
    line = PlayedStep(
        SayAction(0, "Can you send it?", 1000, timeout=10_000, expects_reply=True), 8000, Span(8000, 9000)
    )
    tape = Tape(rate=1000, ending=Ending("caller_hung_up"), length=20_000, steps=[line])
    talk = Conversation(tape, Observations(phrases=phrases, voice=VoiceFeatures(-22, 0, False, pitches)))
    assert [each.value for each in intelligible.measure(talk)] == [1, is_sound]
    assert [each.value for each in voice_change.measure(talk)] == [has_changed]
