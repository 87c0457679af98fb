import numpy as np
import pytest

from simulator.audio.dsp.levels import level_db
from simulator.spec.errors import InputError
from tests.support.virtual import SAY, behaviour_of, place_call, scenario_of

MURMUR = {"backchannel": "Uh-huh.", "optional": True}


@pytest.mark.parametrize(("anchor", "after_ms"), [("line_end", 1500), ("onset", 7000)])
def test_an_exact_cue_is_played_where_another_is_not(tmp_path, anchor, after_ms):
    cue = MURMUR | {"from": anchor, "after": f"{after_ms}ms"}
    exact, usual = (place_call(tmp_path / str(each), [SAY, cue | {"exactly": each}]) for each in (True, False))
    line, played = exact.score.events
    origin_ms = line.end_ms if anchor == "line_end" else exact.true_turns_ms[1][0]
    assert played.start_ms - origin_ms == pytest.approx(after_ms, abs=20)
    assert usual.score.events[1].start_ms is None


@pytest.mark.parametrize("length_ms", [120, 2500])
def test_a_burst_has_its_length_and_an_even_level(tmp_path, length_ms):
    call = place_call(tmp_path, [SAY, MURMUR | {"burst": f"{length_ms}ms", "gain_db": -10}])
    cue = call.score.events[1]
    assert cue.end_ms - cue.start_ms == length_ms
    frames = np.split(call.caller_channel[round(cue.start_ms * 8) :][: length_ms * 8], length_ms // 20)
    assert np.percentile([level_db(each) for each in frames], [10, 90]) == pytest.approx([-32, -32], abs=2)


@pytest.mark.parametrize(
    ("cue", "message"),
    [
        (MURMUR | {"from": "agent_pause", "exactly": True}, "goes only with"),
        ({"interrupt": "No.", "agent": "holds", "exactly": True}, 'cannot be "holds"'),
        ({"dtmf": "1", "after": "1s", "burst": "1s"}, "cannot be made of keys"),
        (MURMUR | {"burst": "10ms"}, "at least 40ms"),
    ],
)
def test_what_cannot_go_together_is_refused(cue, message):
    with pytest.raises(InputError, match=message):
        scenario_of([SAY, cue])


def test_a_crisp_line_ends_at_full_level_and_keeps_its_pause(tmp_path):
    line = {"say": "I was wondering if you could tell me [pause 400ms] what to do."}
    tails_db = {}
    for crisp in (False, True):
        call = place_call(tmp_path / str(crisp), [line | {"crisp": crisp}])
        ((start, end),) = call.score.events[0].pauses_ms
        assert end - start == 400
        tails_db[crisp] = level_db(call.caller_channel[round(start * 8) - 160 : round(start * 8)])
    assert tails_db[False] < -42 < -35 < tails_db[True]


def test_an_agent_that_is_slow_to_go_on_after_an_exact_cue_is_waited_for(tmp_path):
    agent = behaviour_of(stop_ms=250, resumes_ms=6000)
    call = place_call(tmp_path, [SAY, MURMUR | {"exactly": True}], agent)
    assert call.score.agent_speech[-1].start_ms - call.score.events[1].end_ms == pytest.approx(6000, abs=100)
