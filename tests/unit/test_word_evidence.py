from types import SimpleNamespace

import numpy as np
import pytest

from simulator.audio.phrase import Phrase
from simulator.scoring.checks.rewording import reworded
from simulator.scoring.checks.word_evidence import were_words_said
from simulator.scoring.observations import Fit
from simulator.speech import recognition


def said(heard, chance, wanted, *fits, is_noisy=False):
    phrase = Phrase(0, 1, text=heard, chances=(chance,) * len(heard.split()), ends_in_noise=is_noisy)
    return were_words_said([phrase], wanted, "en", [Fit(*each) for each in fits]).is_there


@pytest.mark.parametrize(
    ("heard", "chance", "wanted", "fits", "is_there"),
    [
        (
            "The resell is confirmed.",
            0.4,
            "refill",
            [("The resell is confirmed.", 2), ("The refill is in.", 0, 7)],
            True,
        ),
        ("The resell is confirmed.", 0.4, "refill", [("The resell is confirmed.", 2)], None),
        ("On Sunday.", 0.99, "Monday", [("On Sunday.", 8), ("On Sunday.", 8)], False),
        ("On Sunday.", 0.99, "Monday", [("On Sunday.", 8)], False),
        ("On Sunday.", 0.5, "Monday", [("On Sunday.", 0.2), ("On Sunday.", 0.2)], None),
        ("It is 605-224.", 0.5, "605225", [("It is 605-224.", 0.1), ("It is 605-224.", 0.1)], None),
        ("Thanks, Marie.", 0.5, "Murray", [("Thanks, Marie.", 0.1), ("Thanks, Maree.", -1.2)], True),
        ("With Dr. Terry.", 0.5, "Kerry", [("With Dr. Terry.", 1.3), ("With Dr. Kerry.", 0, 1.1)], None),
        ("With Dr. Terry.", 0.5, "Terry", [("With Dr. Terry.", 0), ("With Dr. Kerry.", 1.1)], None),
    ],
)
def test_words_are_there_or_not_only_when_the_models_are_sure(heard, chance, wanted, fits, is_there):
    assert said(heard, chance, wanted, *fits) is is_there


def test_noise_raises_the_bar_for_a_miss():
    assert said("It is Ten.", 0.5, "Daniel", ("It is Ten.", 20), ("It is Dan.", 5), is_noisy=True) is None
    fits = [("How well.", 3.7), ("How well.", 3.4)]
    assert (said("How well.", 0.9, "Powell", *fits), said("How well.", 0.9, "Powell", *fits, is_noisy=True)) == (
        False,
        None,
    )


@pytest.mark.parametrize(
    ("heard", "wanted", "text"),
    [
        ("The resell is confirmed, anything else?", "refill is confirmed", "The refill is confirmed, anything else?"),
        ("Your number is 605-224.", "605225", "Your number is 605-225."),
        ("I have marked 3, 1970.", "march 3", "I have March 3rd, 1970."),
    ],
)
def test_the_wanted_words_are_written_as_the_recogniser_would(heard, wanted, text):
    assert text in reworded(heard, wanted, "en")


def whisper_that_hears(monkeypatch, *passes):
    """Each is a list of segments: where it listened from, and then its words with their ends and chances."""
    passes = list(passes)

    def transcribe(*_, **__):
        return [
            SimpleNamespace(
                seek=seek_s * 100, words=[SimpleNamespace(word=w, end=e, probability=p) for w, e, p in words]
            )
            for seek_s, *words in passes.pop(0)
        ], None

    monkeypatch.setattr(recognition, "whisper", lambda _: SimpleNamespace(transcribe=transcribe, frames_per_second=100))


def texts(*seconds):
    clips = [np.ones(round(each * recognition.RATE), np.float32) for each in seconds]
    return [each.text for each in recognition.words_by_clip.__wrapped__(clips, "en")]


def test_words_from_the_silence_after_the_speech_are_dropped(monkeypatch):
    whisper_that_hears(monkeypatch, [(0, (" Goodbye.", 1.5, 0.9)), (1.5, (" Bye.", 1.7, 0.6))])
    assert texts(2) == ["Goodbye."]
    whisper_that_hears(monkeypatch, [(0, (" Goodbye.", 1.5, 0.9), (" You", 2.9, 0.03))])
    assert texts(2) == ["Goodbye."]


def test_the_rest_of_a_word_stays_in_its_phrase(monkeypatch):
    whisper_that_hears(
        monkeypatch, [(0, (" At", 1, 1), (" 10", 1.3, 1), (" a", 1.6, 1), (".m.", 2.7, 1), (" Yes.", 3.9, 1))]
    )
    assert texts(2, 1) == ["At 10 a.m.", "Yes."]


def test_a_phrase_with_more_words_than_fit_in_it_is_heard_alone(monkeypatch):
    words = [(f" {word}", 0.5, 0.7) for word in ("Is", "that", "correct?", "Thank", "you", "very", "much.")]
    whisper_that_hears(monkeypatch, [(0, *words, (" Yes.", 2.7, 1))], [(0, *words[:3])])
    assert texts(0.76, 1) == ["Is that correct?", "Yes."]
