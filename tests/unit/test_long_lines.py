"""A voice's memory grows with what it says at once, so that is what these bound."""

import numpy as np
import pytest

from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import JAPANESE_VOICE, Persona
from simulator.speech import piper
from simulator.speech.lines import voiced_line
from simulator.speech.splitting import MAX_PHONEMES, split_for_voice
from simulator.speech.voices import PersonaVoice

VOICE = Persona().voice


@pytest.fixture
def said_by_piper(monkeypatch):
    """The phonemes of each inference, which is not run."""
    said = []
    monkeypatch.setattr(piper, "_sentence", lambda phonemes, *_: said.append(phonemes) or np.ones(9, np.float32))
    return said


@pytest.mark.parametrize(
    ("unit", "sound"),
    [("hello world ", "h"), ("hello,", "h"), ("7", "v"), ("777777777 ", "m"), ("x%", "k"), ("xv", "v")],
)
def test_a_long_line_is_said_in_short_pieces_and_none_of_it_is_lost(said_by_piper, unit, sound):
    times = 4990 // len(unit)
    PersonaVoice.of(Persona(), Models()).say(unit * times, 8000)
    assert max(map(len, said_by_piper)) <= MAX_PHONEMES
    assert sum(phonemes.count(sound) for phonemes in said_by_piper) == times


def test_a_number_of_a_hundred_digits_is_said_whole_and_digit_by_digit(said_by_piper):
    PersonaVoice.of(Persona(), Models()).say("2" * 100, 8000)
    assert [word[0] for phonemes in said_by_piper for word in "".join(phonemes).split()] == ["t"] * 100


def test_a_long_japanese_line_is_said_in_short_pieces(monkeypatch):
    open_jtalk, said = pytest.importorskip("pyopenjtalk"), []
    monkeypatch.setattr(open_jtalk, "tts", lambda text, speed: said.append(text) or (np.ones(90), 48_000))
    PersonaVoice.of(Persona(voice=JAPANESE_VOICE), Models()).say(text := "予約をお願いします" * 60, 8000)
    assert "".join(said) == text
    assert max(len(open_jtalk.g2p(piece).split()) for piece in said) <= MAX_PHONEMES


def test_a_long_line_of_ordinary_sentences_is_not_split():
    text = "Dr. Smith would like a table for four, near the window. " * 80
    assert list(split_for_voice(text, PersonaVoice.of(Persona(voice=VOICE), Models()).voice.fits)) == [text]


def test_a_sentence_is_the_same_as_from_pipers_own_interface():
    from piper import SynthesisConfig

    text, config = "Good morning. Is this 4821?", SynthesisConfig(noise_scale=0, noise_w_scale=0, normalize_audio=False)
    theirs = [chunk.audio_float_array.tolist() for chunk in piper._load(VOICE).synthesize(text, config)]
    assert [sentence.tolist() for sentence in piper.synthesise(text, VOICE, 1)[0]] == theirs


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("That is all.", "Well, if so, then thank you"),
        ("On a Monday,", "you and I can go there"),
        ("We came by car", "because it was raining all day"),
        ("Call me on", "555 010 482 100 today"),
        ("予約したい。", "明日の夜、四人です"),
        ("窓の近くの", "席席席席席席"),
        ("e\u0301e\u0301", "e\u0301e\u0301e\u0301"),
    ],
)
def test_a_line_is_split_at_its_most_natural_place(first, second):
    text = (" " if first.isascii() else "").join([first, second])
    assert list(split_for_voice(text, lambda piece: piece != text)) == [first, second]


def test_pauses_that_no_call_could_hold_are_refused():
    with pytest.raises(InputError, match="over 2 hours"):
        voiced_line("Well [pause 1h] now [pause 61m] then.", Persona(), 8000)
