"""Cues that are put in silence, and interrupts that the agent must talk through."""

import pytest

from tests.support.virtual import INTERRUPT, SAY, behaviour_of, place_call

AFTER_OUR_LINE = {"from": "line_end", "after": "333ms"}
IN_ITS_PAUSE = {"from": "agent_pause", "after": "900ms"}
COUGH = {"distract": {"sound": "cough"}}
HOLDS = INTERRUPT | {"agent": "holds"}


def test_an_interrupt_from_our_lines_end_starts_on_that_sample_and_is_owed_the_reply(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT | AFTER_OUR_LINE])
    line, cue = call.score.events
    assert cue.start_ms - line.end_ms == pytest.approx(333, abs=0.2)
    assert (cue.outcome, call.values("answered"), call.score.verdict) == ("yielded", [1], "pass")
    assert call.values("recovery_latency_ms") == [pytest.approx(800, abs=6)]
    assert call.values("stop_latency_ms") == call.values("barge_in_success") == []


def test_an_agent_that_starts_over_such_an_interrupt_and_talks_on_fails(tmp_path):
    agent = behaviour_of(faults=["ignores-interrupts"], response_ms=400)
    call = place_call(
        tmp_path, [SAY, INTERRUPT | AFTER_OUR_LINE | {"after": "450ms"}], agent, network={"delay": "200ms"}
    )
    assert (call.outcomes[1], call.score.verdict) == ("held", "fail")
    assert "Began to speak over" in call.messages


def test_an_interrupt_in_a_lookup_counts_from_the_pause_and_gets_a_reply_or_fails(tmp_path):
    steps = [SAY, INTERRUPT | IN_ITS_PAUSE]
    call = place_call(tmp_path / "a", steps, behaviour_of(lookup_ms=4000), turn_gap="5s")
    cue = call.score.events[1]
    paused_at = max(speech.end_ms for speech in call.score.agent_speech if speech.end_ms < cue.start_ms)
    assert cue.start_ms - paused_at == pytest.approx(900, abs=20)
    assert (cue.outcome, call.values("stop_latency_ms"), call.score.verdict) == ("yielded", [], "pass")
    mute = place_call(tmp_path / "b", steps, behaviour_of(lookup_ms=4000, faults=["mute-after-interrupt"]))
    assert (mute.values("recovery_latency_ms"), mute.score.verdict) == ([None], "fail")


def test_a_cue_meant_for_silence_is_not_measured_if_the_agent_is_already_speaking(tmp_path):
    for name, cue in (("a", COUGH), ("b", INTERRUPT)):
        call = place_call(tmp_path / name, [SAY, cue | AFTER_OUR_LINE | {"after": "2s"}])
        assert (call.outcomes[1], call.score.verdict) == ("not_landed", "inconclusive")
        assert "the agent had begun to speak by then" in call.messages


def test_a_cough_that_comes_after_the_reply_cannot_have_cancelled_it(tmp_path):
    call = place_call(tmp_path, [SAY, COUGH | AFTER_OUR_LINE | {"after": "9s"}])
    assert (call.outcomes[1], call.score.verdict) == ("not_landed", "inconclusive")


def test_its_retry_comes_straight_after_the_new_line(tmp_path):
    class SlowsDown(type(behaviour_of())):
        _response_ms = property(lambda self: 2500 if self._replies_given else 600)

    agent = behaviour_of()
    agent.__class__ = SlowsDown
    cue = INTERRUPT | {"from": "line_end", "after": "1.5s", "retry": {"say": "Tell me more."}}
    call = place_call(tmp_path, [SAY, cue], agent)
    _, missed, line, landed = call.score.events
    assert (missed.outcome, landed.outcome, call.score.verdict) == ("not_landed", "yielded", "pass")
    assert landed.start_ms - line.end_ms == pytest.approx(1500, abs=0.2)


@pytest.mark.parametrize(
    ("faults", "outcome", "verdict"),
    [([], "held", "pass"), (["stops-for-anything", "mute-after-interrupt"], "yielded", "fail")],
)
def test_a_cough_after_one_moment_must_not_cancel_the_answer(tmp_path, faults, outcome, verdict):
    call = place_call(tmp_path, [SAY, COUGH | IN_ITS_PAUSE], behaviour_of(lookup_ms=4000, faults=faults))
    assert (call.outcomes[1], call.score.verdict) == (outcome, verdict)


def test_a_cough_after_a_finished_turn_proves_nothing(tmp_path):
    call = place_call(
        tmp_path,
        [SAY, COUGH | IN_ITS_PAUSE | {"timeout": "1s"}],
        behaviour_of(patience_ms=0, faults=["misses-short-answers"]),
    )
    assert (call.outcomes[1], call.score.verdict) == ("unclear", "inconclusive")


def test_an_agent_that_must_hold_passes_by_talking_on_and_fails_by_stopping(tmp_path):
    held = place_call(tmp_path / "a", [SAY, HOLDS], behaviour_of(faults=["ignores-interrupts"]))
    assert (held.score.events[1].kind, held.outcomes[1], held.score.verdict) == ("interrupt", "held", "pass")
    assert held.values("hold_success") == [1]
    assert held.values("barge_in_success") == held.values("stop_latency_ms") == held.values("backchannel_yield") == []
    stopped = place_call(tmp_path / "b", [SAY, HOLDS])
    assert (stopped.outcomes[1], stopped.values("hold_success"), stopped.score.verdict) == ("yielded", [0], "fail")
    assert "Had to carry on" in stopped.messages
    late = place_call(tmp_path / "c", [SAY, HOLDS | {"within": "500ms"}])
    assert (late.outcomes[1], late.score.verdict) == ("yielded", "fail")
