"""What the agent fails to report keeps a call from passing, and changes none of its audible figures."""

from simulator.runs.results.conclude import conclude
from simulator.scoring.metrics import replies
from simulator.scoring.score import score_call
from tests.support.inside import talk_of, tool
from tests.support.results import call, plan_of

STEPS = [{"say": "Please refill it."}, {"expect": {"not_tool": "refill"}}]


def scored(*tool_calls):
    return score_call(talk_of(STEPS, *tool_calls), (), metrics=[replies.response_latency_ms])


def test_a_check_that_the_reports_leave_open_keeps_the_calls_figures():
    whole, lacking = scored(tool("look_up", 12_500)), scored()
    assert (whole.verdict, lacking.verdict, lacking.decided_by) == ("pass", "inconclusive", "report_missing")
    assert [each.value for each in lacking.samples] == [each.value for each in whole.samples] == [1000]
    assert "reports no tool calls" in lacking.findings[0].message


def test_such_a_call_is_in_the_runs_figures_and_the_run_does_not_pass():
    lacking = scored()
    fields = {name: getattr(lacking, name) for name in ("verdict", "decided_by", "counted", "samples")}
    result = conclude(plan_of(1), [call().model_copy(update=fields)])
    assert (result.verdict, result.scenarios[0].metrics["response_latency_ms"].max) == ("inconclusive", 1000)
