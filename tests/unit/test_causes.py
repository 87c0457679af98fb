"""Why a run did not pass, and which calls it failed on."""

import re
from typing import get_args
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator.report.causes import causes_of
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.reasons import reasons_for
from simulator.report.titles import CHECK_TITLES, TITLES
from simulator.runs.results.breaches import call_statuses
from simulator.runs.results.conclude import conclude
from simulator.scoring.metrics import BUILT_IN_METRICS
from simulator.scoring.records import Finding, Sample
from simulator.spec.scenario.expectation import CheckKind
from tests.support.results import call, numbered, plan_of


def run_of(calls, baseline=None, **options):
    return conclude(plan_of(len(calls), **options), numbered(calls), baseline=baseline)


def stopping_in(*times):
    return [call(stop_ms=each, duration_ms=9000) for each in times]


def talked_on(verdict="fail"):
    fault = Finding(blame="agent", at_ms=0, message="Was still talking.", metric="barge_in_success", is_fault=True)
    missed = [("stop_latency_ms", None), ("barge_in_success", 0)]
    samples = [Sample(metric=name, value=value, at_ms=0, step=0) for name, value in missed]
    return call(verdict, "held", samples=samples, findings=[fault], duration_ms=9000)


def broken(reason="unreachable", message="Cannot connect to 127.0.0.1:9: Connection refused."):
    made = call(
        "error", counted=False, decided_by="call_broke", findings=[Finding(blame="network", at_ms=0, message=message)]
    )
    return made.model_copy(update={"end_reason": reason})


def unclear():
    doubt = Finding(blame="simulator", at_ms=0, message="The interrupt was not measured.")
    return call("inconclusive", "unclear", decided_by="cue_open", findings=[doubt], duration_ms=9000)


def test_every_metric_and_every_check_has_a_title():
    assert list(TITLES) == [each.name for each in BUILT_IN_METRICS]
    assert set(CHECK_TITLES) == set(get_args(CheckKind))


@pytest.mark.parametrize(
    ("rule", "marked", "title"),
    [
        ("med<400", ["r-3", "r-2"], "Was slow to stop when interrupted"),
        ("avg<400", ["r-3", "r-2"], "Was slow to stop when interrupted"),
        ("max<600", ["r-3"], "Was slow to stop when interrupted"),
        ("min>400", ["r-1"], "Stopped too soon when interrupted"),
        ("count>5", [], "Too few samples of stop_latency_ms"),
    ],
)
def test_the_calls_beyond_a_failed_threshold_are_marked_the_worst_first(rule, marked, title):
    result = run_of(stopping_in(300, 500, 900), thresholds={"stop_latency_ms": rule})
    (cause,) = causes_of(result)
    assert (cause.title, cause.calls, cause.of_calls) == (title, marked, 3)
    assert {key for key, status in call_statuses(result).items() if status == "broke_threshold"} == set(marked)
    assert {each.verdict for each in result.calls} == {"pass"}


def test_a_call_beyond_a_threshold_that_holds_is_not_marked():
    result = run_of(stopping_in(300, 300, 900), thresholds={"stop_latency_ms": "med<400"})
    assert (causes_of(result), set(call_statuses(result).values())) == ([], {"pass"})


def test_junit_and_the_summary_mark_the_calls_that_broke_a_threshold():
    result = run_of(stopping_in(300, 500, 900), thresholds={"stop_latency_ms": "med<400"})
    cases = {each.get("name"): each.find("failure") for each in fromstring(junit_xml(result)).iter("testcase")}
    assert cases["call 1"] is None
    assert cases["call 3"].get("message") == (
        "Was slow to stop when interrupted. Talked on for 900 ms after the caller cut in. "
        "The run broke stop_latency_ms: med<400."
    )
    assert "3 calls: 2 broke a threshold, 1 passed." in markdown_summary(result)


def test_a_fault_takes_in_the_thresholds_that_fail_only_because_of_it():
    limits = {"stop_latency_ms": "max<900"}
    result = run_of(
        [talked_on(), *stopping_in(300, 300)], thresholds=limits, run_thresholds={"stop_latency_ms": ["p(90)<900"]}
    )
    (cause,) = causes_of(result)
    assert (cause.title, cause.calls, len(cause.thresholds)) == ("Did not stop when interrupted", ["r-1"], 2)
    assert reasons_for(result)[0] == "test: Did not stop when interrupted, in 1 of 3 calls. Was still talking."


def test_a_threshold_that_would_fail_without_the_fault_is_a_cause_of_its_own():
    result = run_of([talked_on(), *stopping_in(300, 1500)], thresholds={"stop_latency_ms": "max<900"})
    assert [(each.title, each.calls) for each in causes_of(result)] == [
        ("Did not stop when interrupted", ["r-1"]),
        ("Was slow to stop when interrupted", ["r-3"]),
    ]


@pytest.mark.parametrize(("rule", "causes"), [("rate>=0.9", 1), ("rate>=0", 0)])
def test_a_miss_is_a_cause_only_if_its_rate_fails(rule, causes):
    result = run_of([talked_on("pass")], thresholds={"barge_in_success": rule, "jitter_ms": "max<9"})
    assert [each.title for each in causes_of(result)].count("Did not stop when interrupted") == causes
    assert call_statuses(result) == {"r-1": "broke_threshold" if causes else "pass"}


def test_one_slow_reply_is_one_cause_however_many_figures_show_it():
    def replying_in(ms):
        moments = {"response_latency_ms": 4000, "recovery_latency_ms": 8000, "dead_air_ms": 4000 + 4000 * (ms % 2)}
        return call(
            samples=[Sample(metric=name, value=ms, at_ms=at, step=0) for name, at in moments.items()], duration_ms=9000
        )

    baseline = run_of([replying_in(800 + n) for n in range(5)])
    result = run_of([replying_in(800), *(replying_in(1300 + n) for n in range(7))], baseline)
    (cause,) = causes_of(result)
    assert (cause.title, len(cause.changes), cause.worst.call) == ("Was slow to reply", 3, "r-8")
    assert cause.detail == "response_latency_ms went from 802 ms to 1240 ms (+438 ms)."
    assert list(call_statuses(result).values()) == ["pass"] + ["worse_than_baseline"] * 7


@pytest.mark.parametrize("reason", ["unreachable", "rejected", "no_answer"])
def test_a_target_that_is_down_is_the_only_cause(reason):
    result = run_of(
        [broken(reason)] * 3, thresholds={"stop_latency_ms": "max<900"}, run_thresholds={"answered": ["rate>0"]}
    )
    (cause,) = causes_of(result)
    assert (cause.kind, cause.about, cause.scenario, cause.worst) == ("unreachable", reason, None, None)
    assert "Connection refused" in cause.detail
    assert "Check" in cause.what_to_do
    assert "no samples" not in markdown_summary(result)


def test_a_threshold_that_no_step_measures_says_what_would():
    (cause,) = causes_of(run_of(stopping_in(300), thresholds={"backchannel_yield": "rate<0.1"}))
    assert "each measured backchannel" in cause.what_to_do


_CALLS = st.lists(
    st.sampled_from([*stopping_in(300, 310, 1500), talked_on(), broken(), broken("connection_lost"), unclear()]),
    min_size=1,
    max_size=6,
)
_LIMITS = st.dictionaries(
    st.sampled_from(["stop_latency_ms", "dead_air_ms"]), st.sampled_from(["max<900", "med<900", "min>305", "avg>400"])
)


@settings(max_examples=150, deadline=None)
@given(_CALLS, _LIMITS, st.none() | _CALLS)
def test_a_run_that_does_not_pass_leads_with_a_cause_of_its_verdict(calls, limits, earlier):
    result = run_of(calls, earlier and run_of(earlier), thresholds=limits)
    causes = causes_of(result)
    assert (causes[0].verdict if causes else "pass") == result.verdict
    assert result.verdict != "fail" or {"fail", "broke_threshold", "worse_than_baseline"} & {
        *call_statuses(result).values()
    }
    assert not re.search(r"--\w", " ".join(f"{each.detail} {each.what_to_do}" for each in causes))
