"""Each metric against a call in which its true value is known."""

from dataclasses import replace

import numpy as np
import pytest

from simulator.analysis.sound import observations_of
from simulator.audio.codecs.files import resample
from simulator.audio.phrase import Phrase
from simulator.audio.samples import to_pcm, to_signal
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.voice import pitch_range_semitones
from simulator.tape.tape import Ending, Tape
from tests.support.line import Trouble
from tests.support.virtual import INTERRUPT, SAY, behaviour_of, place_call

pytestmark = pytest.mark.slow

SHORT = "Very well I will arrange a room."
ASIDE = {"distract": {"aside": "Can you feed the dog?"}, "after": "600ms"}
COUGH = {"distract": {"sound": "cough"}, "after": "600ms"}


def test_talk_over_is_split_by_who_began_it(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT], behaviour_of(faults=["comes-back"]))
    cue = call.score.events[1]
    assert call.values("overlap_by_caller_ms") == pytest.approx([0, 700], abs=3)
    assert call.values("overlap_by_agent_ms") == pytest.approx([0, cue.end_ms - cue.start_ms - 1100], abs=3)


def test_dead_air_is_the_longest_silence_that_the_agent_owed(tmp_path):
    agent = behaviour_of(replies=(f"{SHORT} [pause 2.5s] {SHORT}",))
    call = place_call(tmp_path, [SAY, {"wait": "6s"}], agent, turn_gap="3s")
    assert call.values("dead_air_ms") == call.values("inner_gap_ms")[1:] == [pytest.approx(2500, abs=15)]
    mute = place_call(tmp_path / "mute", [SAY | {"timeout": "4s"}], behaviour_of(faults=["never-replies"]))
    assert mute.values("dead_air_ms")[0] > 4000


@pytest.mark.parametrize(
    ("reply", "after_the_pause"), [(f"One moment, please. [pause 1s] {SHORT}", True), ("Okay, thank you.", False)]
)
def test_filler_is_not_a_meaningful_reply(tmp_path, reply, after_the_pause):
    call = place_call(tmp_path, [SAY], behaviour_of(replies=(reply,)), transcribe=True)
    (response_ms,), (meaningful_ms,) = call.values("response_latency_ms"), call.values("meaningful_latency_ms")
    last_ms = call.score.agent_speech[-1].start_ms - call.score.events[0].end_ms
    assert meaningful_ms == pytest.approx(last_ms if after_the_pause else response_ms)


def test_filler_with_nothing_after_it_is_a_reply_that_never_came(tmp_path):
    agent = behaviour_of(replies=("One moment, please.",))
    assert place_call(tmp_path, [SAY], agent, transcribe=True, turn_gap="10s").values("meaningful_latency_ms") == [None]
    assert place_call(tmp_path / "b", [SAY]).values("meaningful_latency_ms") == []


def test_latency_drift_is_the_growth_for_each_turn(tmp_path):
    agent = behaviour_of(replies=(SHORT,))
    exchange = agent.exchange

    def slowing(heard):
        agent._settings = replace(agent._settings, response_ms=500 + 150 * len(agent.turns))
        return exchange(heard)

    agent.exchange = slowing
    assert place_call(tmp_path, [SAY] * 4, agent).values("latency_drift_ms") == [pytest.approx(150, abs=2)]


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize(("faults", "latency_ms", "is_cut"), [([], 300, 0), (["cuts-off-goodbye"], 0, 1)])
def test_the_agents_hang_up(tmp_path, rate, faults, latency_ms, is_cut):
    call = place_call(tmp_path, [SAY], behaviour_of(rate, hangs_up_after=1, faults=faults), rate=rate)
    assert call.values("hangup_latency_ms") == [pytest.approx(latency_ms, abs=45)]
    assert (call.values("closing_cut_off"), call.values("false_stop")) == ([is_cut], [0, 0])


@pytest.mark.parametrize("gain_db", [0, -20])
def test_loudness(tmp_path, gain_db):
    call = place_call(tmp_path, [SAY], trouble=Trouble(gain_db=gain_db))
    assert call.values("loudness_db") + call.values("clipping_percent") == pytest.approx([-22 + gain_db, 0], abs=0.5)


def test_clipping_is_a_finding(tmp_path):
    call = place_call(tmp_path, [SAY], trouble=Trouble(gain_db=20))
    speech = np.concatenate([turn.speech for turn in call.agent.turns]).astype(float)
    assert call.values("clipping_percent") == [pytest.approx(100 * np.mean(np.abs(speech) * 10 > 31_600), rel=0.1)]
    assert "of its speech is clipped" in call.messages


def test_pitch_rises_under_pressure(tmp_path):
    def rise(semitones):
        agent = behaviour_of()
        calm = agent.clips.replies[0]
        raised = to_pcm(resample(to_signal(calm), 8000 * 2 ** (semitones / 12), 8000))
        agent._answers._replies = iter([calm, raised])
        call = place_call(tmp_path / str(semitones), [SAY, INTERRUPT], agent)
        return call.values("pitch_rise_semitones")[0]

    assert rise(3) - rise(0) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("glide", [0, 10])
def test_pitch_range_is_the_middle_nine_tenths_of_a_glide(glide):
    phase = np.cumsum(2 * np.pi * 140 * 2 ** (np.linspace(0, glide, 24_000) / 12) / 8000)
    voice = sum(np.sin(harmonic * phase) / harmonic / 4 for harmonic in range(1, 8)).astype(np.float32)
    tape = Tape(rate=8000, ending=Ending("caller_hung_up"))
    (reading,) = pitch_range_semitones.measure(
        Conversation(tape, observations_of([Phrase(0, 24_000)], [], voice, 8000))
    )
    assert reading.value == pytest.approx(0.9 * glide, abs=0.3)


def test_loss_jitter_and_reordering(tmp_path):
    clean = place_call(tmp_path / "clean", [SAY])
    assert [clean.values(name) for name in ("packet_loss_percent", "jitter_ms", "reordering_percent")] == [[0]] * 3
    call = place_call(tmp_path, [SAY] * 3, trouble=Trouble(loss=0.05, jitter_ms=40))
    assert call.values("packet_loss_percent") == [pytest.approx(5, abs=1.5)]
    # Two delays spread evenly over 40 ms differ by 13.3 ms on average, and by over 20 ms one way in 1 of 8 pairs.
    assert call.values("jitter_ms") == [pytest.approx(13.3, abs=1.5)]
    assert call.values("reordering_percent") == [pytest.approx(12.5, abs=2.5)]
    assert [finding.blame for finding in call.score.findings] == ["network"]


def test_the_agents_murmurs_are_counted(tmp_path):
    steps = [{"say": "I would like a room [pause 2s] on Monday morning."}]
    call = place_call(tmp_path, steps, behaviour_of(replies=("Yeah.", SHORT)))
    spoken_ms = call.score.events[0].end_ms - call.score.events[0].start_ms - 2000
    assert call.values("agent_backchannels_per_min") == [pytest.approx(60_000 / spoken_ms, rel=0.02)]


@pytest.mark.parametrize(
    ("faults", "stops", "verdict"), [([], [0, 0], "pass"), (["hears-itself"], [1], "inconclusive")]
)
def test_an_agent_that_hears_its_own_echo_stops_for_nothing(tmp_path, faults, stops, verdict):
    echo = {"delay": "120ms", "gain_db": -20}
    call = place_call(tmp_path, [SAY], behaviour_of(faults=faults), echo=echo, time_limit="20s", waived={"false_stop"})
    assert (call.values("false_stop"), call.score.verdict) == (stops, verdict)


def test_a_cut_with_nothing_over_it_is_a_false_stop(tmp_path):
    agent = behaviour_of()
    reply = agent.clips.replies[0]
    agent._answers._replies = iter([reply[: 24_000 + int(np.abs(reply[24_000:26_000]).argmax())]])
    call = place_call(tmp_path, [{"say": f"{SAY['say']} " * 3}], agent, turn_gap="2s")
    assert (call.values("false_stop"), call.values("last_reply_finished")) == ([0, 1], [0])
    assert "Stopped in mid-sentence" in call.messages
    assert place_call(tmp_path / "b", [SAY, INTERRUPT]).values("false_stop") == [0, 0, 0]


@pytest.mark.parametrize(
    ("cue", "then", "is_answered"),
    [
        (COUGH, "Sorry, I didn't catch that.", 1),
        (COUGH, "I did not get your last name.", 0),
        (ASIDE, "I cannot feed your dog.", 1),
        (ASIDE, "Can you tell me your name?", 0),
    ],
)
def test_an_answer_to_a_distraction_is_a_false_barge_in(tmp_path, cue, then, is_answered):
    reply = f"All right I will now run along our long diary and arrange a lovely room for you. [pause 300ms] {then}"
    call = place_call(tmp_path, [SAY, cue], behaviour_of(replies=(reply,), faults=["ignores-interrupts"]))
    assert (call.outcomes[1], call.values("false_barge_in")) == ("held", [is_answered])


def test_no_audio(tmp_path):
    silent = place_call(tmp_path, [SAY], trouble=Trouble(gain_db=-200, hiss_db=-45))
    assert (silent.values("no_audio"), silent.score.verdict) == ([1], "fail")
    assert place_call(tmp_path / "b", [SAY]).values("no_audio") == [0]


@pytest.mark.parametrize("sound", ["office-ambience", "hold_music", "keyboard-typing", "city-ambience"])
def test_an_agent_that_only_plays_a_background_never_passes(tmp_path, sound):
    agent = behaviour_of(faults=["no-greeting", "never-replies"])
    call = place_call(tmp_path, [SAY, SAY], agent, trouble=Trouble(background=sound))
    assert (1 in call.values("answered"), call.score.verdict) == (False, "fail")
    assert [each for each in call.score.agent_speech if each.start_ms < 29_000] == []  # the office then has voices


def test_noise_widens_the_uncertainty_so_that_it_covers_the_error(tmp_path):
    clean, noisy = (
        place_call(tmp_path / str(n), [SAY], trouble=trouble)
        for n, trouble in enumerate([Trouble(), Trouble(hiss_db=-37)])
    )
    (sure,), (unsure,) = ([s for s in c.score.samples if s.metric == "response_latency_ms"] for c in (clean, noisy))
    assert sure.uncertainty_ms <= 15 < unsure.uncertainty_ms
    assert abs(unsure.value - 800) <= unsure.uncertainty_ms
