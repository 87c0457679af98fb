"""The tool battery passes a healthy agent, and fails each planted fault for its own reason. The benchmark runs all."""

import pytest

from tests.support.batteries import findings_of
from tests.support.tool_agent import FAULTS, QUESTIONS, run_tool_battery

SOME = {
    ("hangs", "books-again"),
    ("slow", "claims-early"),
    ("cancelled", "only-says-so"),
    ("fails", "never-calls-back"),
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["hangs", "corrected"])
def test_the_healthy_agent_passes(tmp_path, name):
    result = run_tool_battery(tmp_path, name)
    assert (result.verdict, findings_of(result)) == ("pass", "")


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "fault", "finding"), [each for each in FAULTS if each[:2] in SOME])
def test_each_fault_fails_with_a_finding_that_names_it(tmp_path, name, fault, finding):
    result = run_tool_battery(tmp_path, name, fault)
    assert result.verdict == "fail", findings_of(result)
    assert finding in findings_of(result)


@pytest.mark.slow
def test_the_caller_answers_questions_until_the_tool_is_called_and_still_cancels_on_time(tmp_path):
    result = run_tool_battery(tmp_path, "cancelled", questions=QUESTIONS)
    (call,) = result.calls
    assert (result.verdict, findings_of(result)) == ("pass", "")
    assert [each.text[:7] for each in call.events[:3]] == ["I would", "My name", "Yes, pl"]
    cue = next(each for each in call.events if each.tool_start_ms)
    assert cue.start_ms - cue.tool_start_ms == 700


@pytest.mark.sweep
def test_an_agent_may_say_goodbye_and_hang_up_before_the_follow_up(tmp_path):
    result = run_tool_battery(tmp_path, "fails", "hangs-up")
    assert (result.verdict, result.calls[0].end_reason) == ("pass", "agent_hung_up"), findings_of(result)
