"""Figures against the truth, for an agent that returns a frame for each frame."""

import numpy as np
import pytest

from simulator.spec.loading.references import LOOPS
from tests.support.line import Trouble
from tests.support.sound import first_sound_ms, snr_db, speech, write_wav
from tests.support.virtual import INTERRUPT, SAY, behaviour_of, place_call, place_calls, scenario_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize(("response_ms", "stop_ms"), [(600, 300), (437, 713), (1890, 1251)])
def test_latencies_are_what_the_agent_was_set_to(tmp_path, rate, response_ms, stop_ms):
    call = place_call(
        tmp_path, [SAY, INTERRUPT], behaviour_of(rate, response_ms=response_ms, stop_ms=stop_ms), rate=rate
    )
    assert call.score.verdict == "pass"
    assert call.values("greeting_latency_ms") == [pytest.approx(500, abs=5)]
    assert call.values("response_latency_ms") == [pytest.approx(response_ms, abs=5)]
    assert call.values("stop_latency_ms") == [pytest.approx(stop_ms, abs=5)]
    assert call.values("recovery_latency_ms") == [pytest.approx(response_ms, abs=5)]


@pytest.mark.parametrize("after_ms", [250, 1003, 1517])
def test_a_cue_starts_at_its_sample_and_not_at_the_next_frame(tmp_path, after_ms):
    call = place_call(tmp_path, [SAY, INTERRUPT | {"after": f"{after_ms}ms"}])
    due_ms = call.true_turns_ms[1][0] + after_ms
    cue = call.score.events[1]
    assert first_sound_ms(call.caller_channel, 8000, call.true_turns_ms[1][0]) == pytest.approx(due_ms, abs=2)
    assert cue.due_ms == cue.start_ms == pytest.approx(due_ms, abs=2)


def test_noise_does_not_move_what_is_measured_of_the_agent(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT], noise={"bed": "cafe", "snr_db": 15})
    (_, (onset_ms, cut_ms), _), (say, cue) = call.true_turns_ms, call.score.events
    assert call.values("response_latency_ms") == [pytest.approx(onset_ms - say.end_ms, abs=2)]
    assert call.values("stop_latency_ms") == [pytest.approx(cut_ms - cue.start_ms, abs=2)]


@pytest.mark.parametrize("bed", LOOPS)
@pytest.mark.parametrize(("wanted_db", "seed"), [(5, 1), (15, 2), (30, 3)])
def test_the_snr_on_the_recording_is_the_one_asked_for(tmp_path, bed, wanted_db, seed):
    steps = [SAY | {"timeout": "3s"}] * 2
    call = place_call(
        tmp_path, steps, behaviour_of(faults=["never-replies"]), seed=seed, noise={"bed": bed, "snr_db": wanted_db}
    )
    lines = [(event.start_ms, event.end_ms) for event in call.score.events]
    assert snr_db(call.caller_channel, 8000, lines) == pytest.approx(wanted_db, abs=1)


def test_the_snr_follows_a_recorded_lines_own_level_and_ignores_its_pauses(tmp_path):
    half = speech(SAY["say"]) * 0.2
    line = write_wav(tmp_path / "quiet.wav", np.concatenate([half, np.zeros(24000), half]))
    call = place_call(tmp_path, [SAY | {"audio": str(line)}], behaviour_of(faults=["never-replies"]), noise="street")
    say, half_ms = call.score.events[0], len(half) / 8
    lines = [(say.start_ms, say.start_ms + half_ms), (say.end_ms - half_ms, say.end_ms)]
    assert snr_db(call.caller_channel, 8000, lines) == pytest.approx(15, abs=1)


def test_the_same_seed_gives_the_same_audio_and_another_seed_does_not(tmp_path):
    first, again, other = (
        place_call(tmp_path / str(n), [SAY], seed=seed, noise="cafe").caller_channel for n, seed in enumerate([7, 7, 8])
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first[:8000], other[:8000])


def test_calls_that_share_a_tick_do_not_disturb_each_other(tmp_path):
    responses_ms = [1500, 450, 900, 620]
    scenarios = [scenario_of([SAY] * (1 + n % 2)) for n in range(4)]
    calls = place_calls(
        tmp_path, [(s, behaviour_of(response_ms=ms)) for s, ms in zip(scenarios, responses_ms, strict=True)]
    )
    for n, (call, response_ms) in enumerate(zip(calls, responses_ms, strict=True)):
        assert call.values("response_latency_ms") == pytest.approx([response_ms] * (1 + n % 2), abs=2)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_delay_on_the_line_counts_and_a_stall_does_not_linger(tmp_path, rate):
    trouble = Trouble(delay_ms=80, stall_ms=(1000, 1200))
    call = place_call(tmp_path, [SAY, INTERRUPT], behaviour_of(rate), rate=rate, trouble=trouble)
    assert call.values("response_latency_ms") + call.values("stop_latency_ms") == pytest.approx([880, 780], abs=3)
