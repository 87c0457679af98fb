import numpy as np
import pytest

from simulator.audio.codecs.files import packaged_file, read_mono
from simulator.audio.samples import Span
from simulator.audio.vad.offline import find_phrases
from tests.support.sound import silence, speech, tone

LINE = "All our rooms are really lovely in the morning."


def padded(signal):
    return np.concatenate([silence(2), signal, silence(2)])


def loudest_moment(signal, after):
    return after + int(np.abs(signal[after:-4000]).argmax())


def hiss(length, db):
    return (np.random.default_rng(1).standard_normal(length) * 10 ** (db / 20)).astype(np.float32)


@pytest.mark.parametrize("gain", [1, 0.1])
def test_edges_are_found_to_a_few_milliseconds_at_any_level(gain):
    line = speech(LINE)
    (phrase,) = find_phrases(padded(line * gain), 8000)
    assert (phrase.start, phrase.end) == pytest.approx((16000, 16000 + len(line)), abs=24)
    assert phrase.ending == "natural"


@pytest.mark.parametrize("hiss_db", [-120, -50])
def test_a_cut_is_told_from_a_natural_ending(hiss_db):
    cut = loudest_moment(speech(LINE), 6000)
    signal = padded(speech(LINE)[:cut])
    (phrase,) = find_phrases(signal + hiss(len(signal), hiss_db), 8000)
    assert (phrase.ending, phrase.end) == ("cut", pytest.approx(16000 + cut, abs=16))


def test_lost_audio_is_not_a_cut_and_does_not_split_a_phrase():
    signal = padded(speech(LINE))
    hole = Span(0, 2400).shifted(16000 + loudest_moment(speech(LINE), 6000))
    signal[hole.start : hole.end] = 0
    before, after = find_phrases(signal, 8000)
    (whole,) = find_phrases(signal, 8000, [hole])
    assert (before.ending, whole.start, whole.end) == ("cut", before.start, after.end)
    assert whole.ending != "cut"


@pytest.mark.parametrize("sound", ["silence", "hiss", "ringback", "hold_music.ogg", "keyboard-typing.ogg"])
def test_other_sounds_are_not_speech(sound):
    made = {"silence": silence(3), "hiss": hiss(40000, -40), "ringback": tone(2, 440) + tone(2, 480)}
    file = packaged_file("livekit-agents", f"livekit/agents/resources/{sound}")
    assert find_phrases(padded(made[sound] if sound in made else read_mono(file, 8000)[:160_000]), 8000) == []
