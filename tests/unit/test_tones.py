import numpy as np
import pytest

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.tones import find_tones, without_tones
from simulator.audio.vad.offline import find_phrases
from simulator.audio.vad.onsets import begins_in_a_word
from tests.support.checked_phrases import on_g711
from tests.support.conditions import VOICES
from tests.support.lifelike import SENTENCES, recorded_voice, sentences_of
from tests.support.scripted import sound_of
from tests.support.sound import speech, tone


@pytest.mark.parametrize("rate", [8000, 16_000])
@pytest.mark.parametrize(("seconds", "hz"), [(0.08, 1000), (0.14, 425), (0.25, 1400), (1, 620)])
def test_a_beep_is_found_and_is_no_phrase(rate, seconds, hz):
    words = speech("Please wait.")
    audio = resample(on_g711(sound_of(words, 0.22, tone(seconds, hz, 0.4)), 30), 8000, rate)
    (beep,) = find_tones(audio, rate)
    assert (beep.length / rate, beep.hz) == (pytest.approx(seconds, abs=0.01), pytest.approx((hz,), abs=5))
    phrases = find_phrases(without_tones(audio, rate, [beep]), rate)
    assert rate < phrases[-1].end < beep.start - rate // 10


@pytest.mark.parametrize("voice", VOICES)
def test_speech_holds_no_tone(voice):
    assert find_tones(np.concatenate([speech(text, voice=voice) for text in SENTENCES]), 8000) == []


@pytest.mark.parametrize("snr_db", [None, 30, 25, 15])
def test_no_whole_greeting_in_a_commercial_voice_begins_in_a_word(recordings, snr_db):
    clips = sentences_of(recorded_voice(recordings / "commercial-voice"), 8000)
    lines = [on_g711(clip[:12_000] / 32768, snr_db, seed) for seed, clip in enumerate(clips)]
    assert [line for line in lines if begins_in_a_word(find_phrases(line, 8000)[0], line, 8000)] == []
    assert not any(find_tones(line, 8000) for line in lines)
