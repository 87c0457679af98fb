import json
import math
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rich.console import Console

from simulator.report.junit import junit_xml
from simulator.report.terminal import print_result
from simulator.runs.execute.redial import is_placed_again, weight_of
from simulator.runs.plan.plan import analysis_for
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import set_aside_earlier_result
from simulator.scoring.records import Finding
from simulator.scoring.statistics import judge_rule, summarise
from simulator.spec.errors import InputError
from simulator.spec.scenario.threshold import Threshold
from tests.support.results import call, numbered, plan_of

UNLANDED, LATE, ERROR = (
    call("inconclusive", "not_landed"),
    call("inconclusive", counted=False),
    call("error", counted=False),
)


@pytest.mark.parametrize(
    ("rule", "values", "expected"),
    [
        ("p(90)<10", range(1, 11), (9, "pass")),
        ("p(91)<10", range(1, 11), (10, "fail")),
        ("p(7)<=7", range(1, 101), (7, "pass")),
        ("med>=2", [1, 2, 3, 4], (2, "pass")),
        ("avg<3", [1, 2, 6], (3, "fail")),
        ("min>-50", [-20, 5], (-20, "pass")),
        ("p(50)<600", [300, math.inf], (300, "pass")),
        ("max<600", [300, math.inf], (None, "fail")),
        ("avg>0", [300, math.inf], (None, "fail")),
        ("count>=2", [300, math.inf], (2, "pass")),
        ("rate>=0.95", [0] + [1] * 19, (0.95, "pass")),
        ("count<5", [], (None, "inconclusive")),
    ],
)
def test_thresholds_are_nearest_rank_and_a_missing_sample_is_infinite(rule, values, expected):
    assert judge_rule(Threshold.parse(rule), list(values)) == expected


def test_a_rate_has_wilsons_interval():
    summary = summarise({"backchannel_yield": [0] * 9 + [1] * 3})["backchannel_yield"]
    assert (summary.rate, *summary.interval) == pytest.approx((0.25, 0.089, 0.532), abs=0.001)


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ([call()] * 10, "pass"),
        ([call()] * 9 + [UNLANDED], "pass"),
        ([call()] * 9 + [LATE], "pass"),
        ([call()] * 8 + [UNLANDED] * 2, "inconclusive"),
        ([call()] * 8 + [LATE] * 2, "inconclusive"),
        ([call()] * 19 + [ERROR], "error"),
        ([call("fail", "held", None), ERROR, LATE], "fail"),
    ],
)
def test_a_runs_verdict_is_the_first_that_applies(calls, verdict):
    assert conclude(plan_of(len(calls)), calls).verdict == verdict


def test_a_cue_that_was_never_measured_cannot_pass_whatever_is_allowed():
    result = conclude(plan_of(2, max_unmeasured="100%"), [UNLANDED] * 2)
    assert result.verdict == "inconclusive"
    assert "never measured" in result.scenarios[0].reason


def test_a_cancelled_run_cannot_pass():
    assert conclude(plan_of(1), [call()], cancelled=True).verdict == "inconclusive"


def test_a_threshold_with_no_samples_is_inconclusive():
    assert conclude(plan_of(1, {"false_barge_in": "rate<0.1"}), [call()]).verdict == "inconclusive"


def test_only_a_rate_rule_replaces_that_rates_own_rule():
    plan = plan_of(1, {"answered": "rate>0.9"}, thresholds={"barge_in_success": "count>0"})
    assert plan.analysis(plan.scenarios[0]).waived == {"answered"}


@pytest.mark.parametrize(
    ("thresholds", "message"),
    [
        ({"stop_latency": "max<1"}, "Did you mean"),
        ({"answered": "p(90)>0"}, "is a rate"),
        ({"stop_latency_ms": "rate<1"}, "not a rate"),
    ],
)
def test_a_threshold_that_cannot_be_judged_is_refused_before_dialling(thresholds, message):
    with pytest.raises(InputError, match=message):
        plan_of(1, thresholds=thresholds)


def test_too_many_calls_are_refused():
    with pytest.raises(InputError, match="limit is 100,000"):
        plan_of(100_001)


def test_past_a_thousand_calls_they_move_to_their_own_file(tmp_path):
    conclude(plan_of(1001), [call()] * 1001).save(tmp_path)
    document = json.loads((tmp_path / "result.json").read_text())
    assert (document["calls"], document["metrics"]["stop_latency_ms"]["count"]) == ([], 1001)
    assert len((tmp_path / "calls.jsonl").read_text().splitlines()) == 1001


def test_an_earlier_result_in_the_same_folder_is_kept(tmp_path):
    (tmp_path / "result.json").write_text("old")
    set_aside_earlier_result(tmp_path, "new")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result-before-new.json", "old")]


@pytest.mark.parametrize(
    ("calls", "counts"),
    [
        ([call()], "2 0 0"),
        ([call(stop_ms=900)], "2 2 0"),
        ([UNLANDED], "3 0 2"),
        ([ERROR], "2 0 2"),
        ([call()] * 9 + [LATE], "11 0 0"),
    ],
)
def test_junit_is_green_only_when_the_run_passed(calls, counts):
    root = ElementTree.fromstring(
        junit_xml(conclude(plan_of(len(calls), thresholds={"stop_latency_ms": "max<600"}), numbered(calls)))
    )
    assert " ".join(root.get(name) for name in ("tests", "failures", "errors")) == counts


def test_markup_and_control_characters_stay_text_in_reports():
    text = "[bold]<b>&\x1b[2J"
    failed = call("fail", scenario=text, findings=[Finding(blame="agent", at_ms=61_250, message=text)])
    result = conclude(plan_of(1, name=text), [failed])
    assert ElementTree.fromstring(junit_xml(result)).find(".//failure").text == "1:01.2 agent: [bold]<b>&\ufffd[2J"
    console = Console(file=StringIO())
    print_result(console, result, Path("out"))
    assert "1:01.2  finding  [bold]<b>&\ufffd[2J" in console.file.getvalue()


@pytest.mark.parametrize(
    ("rule", "calls", "is_thin"), [("p(95)<999", 19, True), ("p(95)<999", 20, False), ("max<999", 1, False)]
)
def test_a_percentile_on_too_few_samples_gets_a_warning(rule, calls, is_thin):
    result = conclude(plan_of(calls, {"stop_latency_ms": rule}), [call()] * calls)
    assert (result.verdict, any("too few samples" in warning for warning in result.warnings)) == ("pass", is_thin)


@pytest.mark.parametrize(("waived", "again"), [((), True), (("false_stop",), False)])
def test_a_retry_never_drops_a_miss_that_a_threshold_counts(waived, again):
    miss = Finding(blame="agent", at_ms=0, message="", metric="false_stop")
    assert is_placed_again(plan_of(1, retries=1).call(0), call("inconclusive", findings=[miss]), waived) is again


@pytest.mark.parametrize(
    ("why", "retries", "attempt", "again"),
    [
        ("ran_late", None, 1, True),
        ("ran_late", None, 9, False),
        ("ran_late", 0, 1, False),
        ("line_unfit", None, 1, False),
    ],
)
def test_a_call_in_which_we_ran_late_is_placed_again_by_default(why, retries, attempt, again):
    result = call("inconclusive", counted=False, decided_by=why)
    assert is_placed_again(plan_of(1, retries=retries).call(0, attempt), result, ()) is again


@pytest.mark.parametrize(
    ("metric", "rule", "is_waived"),
    [
        ("answered", "rate>=1", False),
        ("answered", "rate>=0.95", True),
        ("answered", "rate<=0", True),
        ("pause_takeover", "rate<=0", False),
        ("false_stop", "rate<=0", True),
    ],
)
def test_a_rate_that_allows_no_miss_leaves_the_call_failing(metric, rule, is_waived):
    assert (metric in analysis_for([{metric: [rule]}], transcribe=False).waived) == is_waived


def test_no_later_attempt_hides_a_miss_or_an_error_or_loses_what_was_measured():
    miss = Finding(blame="agent", at_ms=1, message="Stopped.", metric="backchannel_yield", is_fault=True)
    lightest_first = [
        call("inconclusive", counted=False),
        call("inconclusive"),
        call("pass"),
        call("error", counted=False),
        call("inconclusive", findings=[miss]),
        call("fail", findings=[miss]),
    ]
    weights = [weight_of(each, {"backchannel_yield"}) for each in lightest_first]
    assert weights == sorted(set(weights))
