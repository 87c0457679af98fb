"""One fault is one finding: the checks that fail only because of it say so."""

import pytest

from simulator.agent.settings import Fault
from simulator.report.causes import causes_of
from simulator.report.text import describe_finding
from tests.support.virtual import behaviour_of
from tests.support.virtual_runs import run_steps

ASK = {"say": "I would like a room on Friday."}
CUT_IN = {"interrupt": "Oh no I really meant Monday morning.", "after": "1s"}
GO_ON = {"say": "What time is breakfast?"}
LIMITS = {"thresholds": {"response_latency_ms": "max<1500", "dead_air_ms": "max<3000"}}


def result_of(folder, steps, fault, scenario=LIMITS, words="all"):
    return run_steps(folder, steps, lambda call: behaviour_of(faults=[fault]), scenario, words=words).result


def own_faults(result):
    return [each.metric for each in result.calls[0].findings if each.is_fault and each.caused_by is None]


def test_all_that_a_mute_agent_then_misses_is_one_fault(tmp_path):
    steps = [ASK, CUT_IN, {"expect": {"contains": "Monday"}}, GO_ON, {"expect": {"contains": "seven"}}]
    result = result_of(tmp_path, steps, Fault.MUTE_AFTER_INTERRUPT)
    (cause,), (call,) = causes_of(result), result.calls
    assert (cause.title, len(cause.consequences), len(cause.thresholds)) == ("Did not answer the caller", 3, 2)
    assert cause.detail.startswith("Went mute after an interrupt.")
    assert own_faults(result) == ["answered"]
    assert describe_finding(call.findings[0], call).endswith("said nothing. (This follows from the fault at 0:10.7.)")


@pytest.mark.slow
def test_only_the_reply_that_was_talked_over_follows_from_a_missed_interrupt(tmp_path):
    checks = [{"expect": {"contains": "zebra"}}, {"expect": {"not_contains": "room"}}]
    steps = [ASK, CUT_IN, *checks, GO_ON, {"expect": {"contains": "giraffe"}}]
    result = result_of(tmp_path, steps, Fault.IGNORES_INTERRUPTS, {"thresholds": {"stop_latency_ms": "max<1000"}})
    assert sorted((each.title, len(each.consequences), len(each.thresholds)) for each in causes_of(result)) == [
        ("Did not say what was expected", 0, 0),
        ("Did not stop when interrupted", 1, 1),
        ("Said what it must not", 0, 0),
    ]


def test_the_silence_of_a_missing_greeting_is_that_fault(tmp_path):
    result = result_of(tmp_path, [ASK], Fault.NO_GREETING, LIMITS | {"greeting": "required"}, "none")
    (cause,) = causes_of(result)
    assert (cause.title, [each.metric for each in cause.thresholds]) == ("Never greeted the caller", ["dead_air_ms"])


def test_an_agent_that_hangs_up_early_is_not_also_blamed_for_what_went_unmeasured(tmp_path):
    result = result_of(tmp_path, [ASK, GO_ON], Fault.HANGS_UP_EARLY, words="none")
    assert [each.title for each in causes_of(result)] == ["Left the call too early"]


def test_a_scenario_that_only_hangs_up_is_not_told_that_its_cues_missed(tmp_path):
    (cause,) = causes_of(run_steps(tmp_path, ["hangup"], lambda call: behaviour_of()).result)
    assert cause.detail == "The scenario has no line, cue or check, so nothing was measured."
