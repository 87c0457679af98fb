"""What the built-in personas and sounds are like to listen to."""

import itertools
import re

import numpy as np
import pytest

from simulator.audio.dsp.levels import audible_spans
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.scenario.persona import Persona
from simulator.speech.hesitations import with_hesitations
from simulator.speech.render import render_script
from tests.support import listeners
from tests.support.listeners import PERSONAS, SENTENCES, as_sent, persona_named
from tests.support.virtual import SAY, behaviour_of, place_call, scenario_of

pytestmark = pytest.mark.slow

FEW = SENTENCES[:2]  # the benchmark reads them all
# Kokoro is slow, so the benchmark has the rest of its personas.
OF_PIPER = [name for name in PERSONAS if persona_named(name).voice.startswith("en_")]
OF_KOKORO = ["nurse", "librarian", "hindi-voice-man"]


@pytest.mark.sweep
@pytest.mark.parametrize("name", OF_PIPER + OF_KOKORO)
def test_whisper_understands_each_persona_over_g711(name):
    assert listeners.word_error(name, FEW) <= 0.1


@pytest.mark.sweep
def test_any_two_personas_differ_in_voice_or_by_a_semitone_or_by_a_fifth_in_pace():
    sounds = {name: listeners.sound_of(name, FEW[:1]) for name in OF_PIPER}
    others = [(each.voice, each.language) for each in map(persona_named, set(PERSONAS) - set(OF_PIPER))]
    assert len(set(others)) == len(others)
    alike = [
        (a, b)
        for a, b in itertools.combinations(OF_PIPER, 2)
        if persona_named(a).voice == persona_named(b).voice
        and abs(12 * np.log2(sounds[a][0] / sounds[b][0])) < 1
        and abs(np.log(sounds[a][1] / sounds[b][1])) < np.log(1.2)
    ]
    assert (len(PERSONAS) >= 30, alike) == (True, [])


@pytest.mark.parametrize("persona", ["cafe-regular", "home-worker"])
def test_mm_hm_is_hummed_at_the_personas_own_pitch(persona):
    hum, other_spelling, line = as_sent(
        [{"backchannel": "Mm-hm."}, {"backchannel": "mhm"}, {"say": FEW[0]}], persona=persona
    )
    assert re.fullmatch(r"(?i)m+-?hm+\W*", listeners.whisper_reads([hum])[0])
    assert listeners.trips_pipecat(hum)
    assert np.array_equal(hum, other_spelling)
    assert np.median(voiced_semitones(hum, 8000)) == pytest.approx(np.median(voiced_semitones(line, 8000)), abs=3)


def test_no_comma_or_hesitation_leaves_a_silence_that_nobody_wrote():
    (line,) = as_sent([{"say": "Oh no, I really meant the day after that, you see."}], persona="student")
    assert len(audible_spans(line, 8000, min_gap_ms=330)) == 1


def test_hesitations_fall_between_plain_words_and_never_in_a_number():
    text = "I would like to pay twenty five dollars to Mary Jane Smith [pause 1s] on the day before she goes away."
    said = with_hesitations(text, Persona(hesitations="20%"))
    assert (said.count(", um,"), said.replace(", um,", "")) == (4, text)
    assert all(part in said for part in ("twenty five dollars", "Mary Jane Smith [pause 1s] on"))


def test_the_noise_battery_holds_sounds_that_each_stock_detector_takes_for_speech():
    cues = [
        each.scenario.steps[1]
        for name in ("sounds", "voices")
        for each in Library(BUILT_IN).scenarios(f"batteries/noise/{name}")
    ]
    clips = as_sent([{"distract": {"sound": cue.text}, "gain_db": cue.gain_db} for cue in cues])
    clips = dict(zip((cue.text for cue in cues), clips, strict=True))
    assert [name for name, clip in clips.items() if not listeners.trips_energy(clip)] == []
    for detector in (listeners.trips_silero, listeners.trips_pipecat):
        assert [name for name in ("ahem", "tv", "second-voice", "door") if detector(clips[name])] == [
            "ahem",
            "tv",
            "second-voice",
        ]


@pytest.mark.parametrize("noise", [{"bed": "keyboard", "snr_db": -5}, {"bed": "hands-free", "snr_db": 0}])
def test_a_mix_never_clips(tmp_path, noise):
    steps = [SAY | {"gain_db": 20}, {"interrupt": "Oh no I really meant Monday.", "gain_db": 20}]
    call = place_call(tmp_path, steps, behaviour_of(faults=["ignores-interrupts"]), noise=noise)
    assert 0.5 < np.abs(call.caller_channel).max() < 0.971


def test_a_loud_mix_is_turned_down_as_a_whole():
    quiet, loud = (render_script(scenario_of([SAY | {"gain_db": db}], noise="cafe"), 8000) for db in (0, 20))
    (line,) = loud.lines.values()
    assert (quiet.turned_down_db, loud.turned_down_db > 10) == (0, True)
    assert line.gain / loud.bed.gain == pytest.approx(10 / quiet.bed.gain)


def test_hands_free_returns_the_agents_voice_at_the_snr(tmp_path):
    call = place_call(tmp_path, [{"wait": "1s"}], noise={"bed": "hands-free", "snr_db": 12})
    greeting = call.agent.clips.greeting / 32768
    assert 10 * np.log10(np.sum(greeting**2) / np.sum(call.caller_channel**2)) == pytest.approx(12, abs=0.5)
