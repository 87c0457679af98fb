"""The `dtmf` step."""

import numpy as np
import pytest

from simulator.audio.codecs.files import read_recording
from tests.support.sound import keys_in
from tests.support.virtual import SAY, behaviour_of, place_call

pytestmark = pytest.mark.slow

EVERY_KEY = "0123456789*#ABCD"


@pytest.mark.parametrize("rate", [8000, 16_000])
@pytest.mark.parametrize("as_tones", [False, True])
def test_keys_are_a_turn_and_with_after_an_interrupt(tmp_path, rate, as_tones):
    steps = [{"dtmf": EVERY_KEY}, {"dtmf": "0 1-2#", "after": "1003ms"}]
    agent = behaviour_of(rate, response_ms=613, stop_ms=307)
    call = place_call(tmp_path, steps, agent, rate=rate, keys_as_tones=as_tones)
    assert (call.score.verdict, call.outcomes) == ("pass", ["answered", "yielded"])
    assert [(event.kind, event.text) for event in call.score.events] == [("dtmf", EVERY_KEY), ("dtmf", "012#")]
    assert call.values("response_latency_ms") + call.values("recovery_latency_ms") == pytest.approx([613] * 2, abs=5)
    assert call.values("stop_latency_ms") == [pytest.approx(307, abs=5)]
    assert agent.keys == ("" if as_tones else EVERY_KEY + "012#")
    assert keys_in(read_recording(tmp_path / "0/recording.wav")[0][:, 0], rate) == EVERY_KEY + "012#"


def test_keys_as_events_leave_only_the_bed_on_the_line(tmp_path):
    agent, heard = behaviour_of(), []
    exchange = agent.exchange
    agent.exchange = lambda frame: heard.append(frame) or exchange(frame)
    place_call(tmp_path, [{"dtmf": "123"}], agent, noise={"bed": "car", "snr_db": 30})
    assert (agent.keys, keys_in(np.concatenate(heard), 8000)) == ("123", "")
    assert all(frame.any() for frame in heard)


def test_unanswered_keys_fail_and_ignored_ones_are_a_missed_interrupt(tmp_path):
    mute = place_call(tmp_path / "a", [{"dtmf": "1", "timeout": "2s"}], behaviour_of(faults=["never-replies"]))
    deaf = place_call(tmp_path / "b", [SAY, {"dtmf": "1", "after": "1s"}], behaviour_of(faults=["ignores-interrupts"]))
    assert (mute.score.verdict, mute.outcomes) == ("fail", ["unanswered"])
    assert (deaf.score.verdict, deaf.outcomes) == ("fail", ["answered", "held"])


def test_the_networks_delay_holds_up_events_too(tmp_path):
    call = place_call(tmp_path, [{"dtmf": "12"}], network={"delay": "80ms"})
    assert call.values("response_latency_ms") == [pytest.approx(880, abs=5)]
