"""A whole comparison, on reference agents."""

import numpy as np

from simulator.audio.codecs.files import read_recording
from tests.support.experiments import run_experiment
from tests.support.virtual import scenario_of


def test_both_agents_hear_the_same_audio_and_the_faster_one_is_found(tmp_path):
    scenario = scenario_of([{"say": "I would like a room."}], noise={"bed": "cafe", "snr_db": 25}, turn_gap="1s")
    agent = {"greeting": "Hello.", "replies": ("Of course.",)}
    agents = [agent | {"response_ms": 1100}, agent | {"response_ms": 700}]
    result = run_experiment(tmp_path, "compare", agents, scenarios=[scenario], budget=8, concurrency=2)

    found = next(each for each in result.comparison if each.metric == "response_latency_ms")
    assert (result.verdict, found.outcome) == ("pass", "b_better")
    assert found.interval[0] < -400 < found.interval[1]
    assert [call.design.target for call in result.calls] == [0, 0, 1, 1, 1, 1, 0, 0]

    def sent(call):
        """Up to the end of the line. The call with the slower reply then goes on for longer."""
        audio, rate = read_recording(tmp_path / result.id / call.recording)
        return audio[: int(call.events[0].end_ms * rate / 1000), 0]

    heard = {(call.design.number, call.design.target): sent(call) for call in result.calls}
    assert all(np.array_equal(heard[pair, 0], heard[pair, 1]) for pair in range(4))
    assert not np.array_equal(heard[0, 0], heard[1, 0])
