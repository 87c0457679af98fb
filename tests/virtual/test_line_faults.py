"""`network`, `echo` and `retry`."""

import numpy as np
import pytest

from simulator.analysis.call import score_folder
from simulator.analysis.options import AnalysisOptions
from tests.support.line import Trouble
from tests.support.sound import read_wav
from tests.support.virtual import BACKCHANNEL, INTERRUPT, REPLIES, SAY, behaviour_of, place_call

pytestmark = pytest.mark.slow

RETRY = {"retry": {"say": "Please tell me more.", "times": 2}, "after": "2s"}


def frames_heard(folder, rate, seed, network):
    agent, frames = behaviour_of(rate), []
    exchange = agent.exchange
    agent.exchange = lambda heard: (frames.append(bool(heard.any())), exchange(heard))[1]
    place_call(folder, [SAY, SAY], agent, rate=rate, seed=seed, noise="street", network=network)
    return frames


@pytest.mark.parametrize("rate", [8000, 16000])
def test_loss_is_as_asked_and_follows_the_seed(tmp_path, rate):
    first, again, other = (frames_heard(tmp_path / str(n), rate, s, {"loss": "10%"}) for n, s in enumerate([1, 1, 2]))
    assert 1 - np.mean(first) == pytest.approx(0.1, abs=0.025)
    assert first == again
    assert first[:500] != other[:500]


def test_jitter_reorders_packets_but_never_a_stream(tmp_path):
    assert 1 - np.mean(frames_heard(tmp_path / "rtp", 8000, 1, {"jitter": "40ms"})) == pytest.approx(0.125, abs=0.03)
    assert all(frames_heard(tmp_path / "stream", 16000, 1, {"jitter": "40ms"}))


@pytest.mark.parametrize("rate", [8000, 16000])
def test_the_delay_counts_in_latencies(tmp_path, rate):
    call = place_call(tmp_path, [SAY, INTERRUPT], behaviour_of(rate), rate=rate, network={"delay": "83ms"})
    assert call.values("response_latency_ms") + call.values("stop_latency_ms") == pytest.approx([883, 783], abs=3)


def test_echo_returns_the_agents_voice_and_moves_no_figure(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT], echo={"delay": "120ms", "gain_db": -20})
    caller, agent = read_wav(call.folder / "recording.wav")[0][:24_000].T
    assert caller[960:] == pytest.approx(agent[:-960] / 10, abs=1e-4)
    assert call.values("response_latency_ms") == [pytest.approx(800, abs=3)]
    true_ms = call.true_turns_ms[1][1] - call.score.events[1].start_ms
    assert call.values("stop_latency_ms") == [pytest.approx(true_ms, abs=3)]


@pytest.mark.parametrize(("cue", "outcome"), [(INTERRUPT, "yielded"), (BACKCHANNEL, "held")])
def test_a_cue_that_missed_a_short_turn_asks_for_another(tmp_path, cue, outcome):
    call = place_call(tmp_path, [SAY, cue | RETRY], behaviour_of(replies=("Very well.", REPLIES[0])))
    assert [(event.step, event.outcome) for event in call.score.events[1:]] == [
        (1, "not_landed"),
        (1, "answered"),
        (1, outcome),
    ]
    assert (call.score.verdict, call.score.findings) == ("pass", [])


def test_retries_run_out(tmp_path):
    call = place_call(tmp_path, [SAY, BACKCHANNEL | RETRY], behaviour_of(replies=("Very well.",)))
    assert (call.outcomes.count("not_landed"), call.score.verdict) == (3, "inconclusive")


def test_a_miss_is_never_tried_again(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT | RETRY], behaviour_of(faults=["ignores-interrupts"]))
    assert (call.outcomes, call.score.verdict) == (["answered", "held"], "fail")


def test_an_interrupt_that_did_not_land_is_still_owed_a_reply(tmp_path):
    agent = behaviour_of(replies=("Very well.",))
    agent._answers._replies = iter([agent.clips.replies[0], np.zeros(1, np.int16)])
    call = place_call(tmp_path, [SAY, INTERRUPT | {"after": "3s"}], agent)
    assert (call.outcomes[1], call.values("answered"), call.score.verdict) == ("not_landed", [1, 0], "fail")


@pytest.mark.parametrize("echo_ms", [0, 20])
def test_a_line_that_only_returns_our_voice_is_no_agent(tmp_path, echo_ms):
    mute, loop = behaviour_of(faults=["no-greeting", "never-replies"]), Trouble(echo_db=0, echo_ms=echo_ms)
    call = place_call(tmp_path, [{"say": "Good morning.", "reply": False}], mute, trouble=loop)
    assert (call.score.verdict, call.score.agent_speech) == ("inconclusive", [])


@pytest.mark.parametrize(("fault", "without"), [("no-greeting", "fail"), ("clips-greeting", "pass")])
def test_a_greeting_is_not_judged_if_it_may_have_begun_before_the_answer(tmp_path, fault, without):
    agent = behaviour_of(faults=[fault], greeting_delay_ms=0, replies=("Very well.",))
    call = place_call(tmp_path, [SAY], agent, greeting="required")
    assert (call.score.verdict, "greeting" in call.messages) == (without, True)
    early = score_folder(call.folder, call.tape.model_copy(update={"early_packets": 50}), AnalysisOptions())
    assert [finding for finding in early.findings if finding.blame == "agent"] == []
