"""Each battery catches its fault, and passes the same agent without it. The benchmark runs every combination."""

import pytest

from simulator.spec.loading.library import BUILT_IN, Library
from tests.support.batteries import CASES, findings_of, run_virtually

FOLDER = BUILT_IN / "scenarios" / "batteries"
HEALTHY = {(case.scenario, str(case.variables)): case for case in CASES}.values()


@pytest.mark.sweep
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_faulty_agent_fails_with_a_finding_that_names_its_fault(tmp_path, case):
    result = run_virtually(tmp_path, f"batteries/{case.scenario}", case.variables, faults=[case.fault], **case.agent)
    assert result.verdict == "fail", findings_of(result)
    assert case.finding in findings_of(result)


@pytest.mark.sweep
@pytest.mark.parametrize("case", HEALTHY, ids=lambda case: " ".join([case.scenario, *case.variables.values()][:2]))
def test_the_healthy_agent_passes(tmp_path, case):
    result = run_virtually(tmp_path, f"batteries/{case.scenario}", case.variables, **case.agent)
    assert (result.verdict, findings_of(result)) == ("pass", "")


def test_no_battery_lacks_a_fault_that_it_catches():
    assert {case.scenario for case in CASES} == {
        str(file.relative_to(FOLDER).with_suffix("")) for file in Library(BUILT_IN).files(FOLDER)
    }


def test_every_threshold_has_its_reason_and_every_cue_a_retry():
    scenarios = [each.scenario for name in ("smoke", "batteries") for each in Library(BUILT_IN).scenarios(name)]
    assert [each.name for each in scenarios if each.reasons.keys() != each.thresholds.keys()] == []
    assert [each.name for each in scenarios for step in each.steps if getattr(step, "retry", True) is None] == []


def test_an_answer_too_short_for_a_late_cue_is_followed_by_a_longer_one(tmp_path):
    replies = ("Certainly.", "Very well I will arrange a new one and mail you a reminder early in the morning.")
    result = run_virtually(tmp_path, "batteries/field-bugs/stops-for-murmur", replies=replies)
    outcomes = [event.outcome for event in result.calls[0].events]
    assert (outcomes, result.verdict) == (["answered", "not_landed", "answered", "held"], "pass")


def test_one_call_in_four_with_no_audio_shows_as_that_rate(tmp_path):
    result = run_virtually(tmp_path, "batteries/field-bugs/no-audio", repeat=4, faults=["no-audio"], faults_every=4)
    assert (result.metrics["no_audio"].rate, result.verdict) == (0.25, "fail")


def test_smoke_passes_a_healthy_agent_and_fails_a_slow_one(tmp_path):
    assert run_virtually(tmp_path / "a", "smoke").verdict == "pass"
    assert "Replied after 5.00 s" in findings_of(run_virtually(tmp_path / "b", "smoke", response_ms=5000))
