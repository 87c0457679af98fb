"""How probes, hunts and comparisons are shown."""

import io
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from rich.console import Console

from simulator.experiments.records import MetricAdvice
from simulator.report.html.run_view import run_view
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.progress import RunProgress
from simulator.report.reasons import reasons_for
from simulator.report.terminal import print_result
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import Change, Comparison, ThresholdResult
from tests.support.experiment_results import ADVICE, PROVOKED, REFUSED, comparison, datasheet, hunt
from tests.support.results import call, plan_of

TOO_SHORT = ThresholdResult(scenario=None, metric="endpointing_ms", rule="min>=900", value=820, verdict="fail", count=9)
MOVE = Change(scenario="probe", metric="endpointing_ms", before=500, after=820, outcome="changed")
MOVED = Comparison(run_id="earlier", verdict="fail", changes=[MOVE], not_compared=[])


def printed(result):
    print_result(Console(file=(screen := io.StringIO()), width=80), result, Path("my runs"))
    assert max(map(len, screen.getvalue().splitlines())) <= 80
    return " ".join(screen.getvalue().split())


def test_a_datasheet_gives_no_figure_for_a_probe_that_has_none():
    shown = printed(datasheet(verdict="fail", thresholds=[TOO_SHORT], baseline=MOVED))
    assert "endpointing_ms 820 ms 790 to 850 ms 11" in shown
    assert "barge_in_min_level_db not found from -60 to -20 dBFS 6" in shown
    assert "idle_prompt_ms not measured 0 Notes idle_prompt_ms: The budget ran out first." in shown
    assert "endpointing_ms: Raise stop_secs." in shown
    assert "FAIL endpointing_ms: min>=900, and it is 820 ms (790 to 850 ms)." in shown
    assert "FAIL endpointing_ms is 820 ms (790 to 850 ms), and was 500 ms in the baseline." in shown


def test_a_window_comes_with_its_evidence_and_the_command_that_repeats_it():
    shown = printed(hunt())
    assert "It opens at 600 ms (580 to 620), and closes at 760 ms or later" in shown
    assert "It failed 5 of 5 repeats, and 0 of 3 controls without the murmur." in shown
    assert "ringtest run 'my runs/windows/1.yaml' --target bot" in shown
    assert "end of the caller's line 0 to 1000 ms 22 60 ms 140 ms" in shown


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0, 150, "0 to 150 ms after"), (-300, -150, "150 to 300 ms before"), (-50, 100, "50 ms before to 100 ms after")],
)
def test_a_window_may_lie_before_its_moment(low, high, words):
    result = hunt()
    result.windows[0].low_ms, result.windows[0].high_ms = low, high
    assert f"on a murmur {words} the end of the caller's line" in printed(result)


def test_a_comparison_keeps_what_differs_apart_from_what_is_the_same_or_undecided():
    shown = printed(comparison())
    order = ["B is better", "-2100 to -1830 ms", "The same", "-20 to +40 ms", "Undecided", "-15 to +55 points", "trade"]
    assert sorted(order, key=shown.index) == order


@pytest.mark.parametrize("make", [datasheet, hunt, comparison])
def test_a_provoked_finding_is_not_the_runs_but_a_call_that_broke_is_shown(make):
    result = make(verdict="error")
    groups = "".join(each.model_dump_json() for each in run_view(result).groups)
    for shown in (
        printed(result),
        markdown_summary(result),
        junit_xml(result).decode(),
        str(reasons_for(result)),
        groups,
    ):
        assert PROVOKED.message not in shown
        assert REFUSED.message in shown


@pytest.mark.parametrize(
    ("result", "failures", "errors"),
    [
        (datasheet(), 0, 0),
        (datasheet(verdict="inconclusive"), 0, 1),
        (datasheet(verdict="fail", thresholds=[TOO_SHORT], baseline=MOVED), 2, 1),
        (hunt(), 1, 0),
        (hunt(status="cancelled"), 1, 1),
        (hunt(windows=[], verdict="pass"), 0, 0),
        (hunt(windows=[], verdict="inconclusive"), 0, 1),
        (hunt(windows=[], verdict="error"), 0, 1),
        (hunt(windows=[], verdict=None, status="running"), 0, 1),
        (comparison(), 0, 0),
        (comparison(verdict="inconclusive"), 0, 1),
    ],
)
def test_the_counts_of_junit_and_markdown_agree_with_the_verdict(result, failures, errors):
    counts = fromstring(junit_xml(result)).attrib
    assert (int(counts["failures"]), int(counts["errors"])) == (failures, errors)
    rows = markdown_summary(result).partition("| Case |")[2]
    assert (rows.count("❌"), rows.count("⚠️")) == (failures, errors)


def test_progress_states_the_budget_what_each_call_is_for_and_each_new_summary():
    result = hunt()
    with RunProgress(Console(file=(screen := io.StringIO())), 0) as progress:
        progress.on_accepted(result, "URL")
        for each in result.calls:
            progress.on_scored(each, is_final=True)
            progress.on_round(result)
    assert screen.getvalue().splitlines() == [
        "Hunting for races in bot, with at most 40 calls.",
        "Queued: URL",
        "[1/40] search: murmur at line_end +680 ms, 0.0 s",
        "So far: Found 1 window.",
        f"[2/40] BROKE search: murmur at line_end +680 ms, 0.0 s: {REFUSED.message}",
    ]


def test_a_comparisons_summary_waits_until_each_target_has_had_its_turn():
    result = comparison()
    result.calls[1].design = result.calls[1].design.model_copy(update={"target": 1})
    with RunProgress(Console(file=(screen := io.StringIO())), 0) as progress:
        progress.announce(result.experiment)
        for each in result.calls:
            progress.on_scored(each, is_final=True)
            progress.on_round(result)
    assert [line.split()[0] for line in screen.getvalue().splitlines()] == ["Comparing", "[1/40]", "[2/40]", "So"]


def test_the_agents_words_stay_text():
    result = hunt(finding="[red]one\x1b[2J\n# two", tool="a|b`\n<img>")
    assert "[red]one\ufffd[2J # two" in printed(result)
    assert not any(line.startswith(("# two", "<img>")) for line in markdown_summary(result).splitlines())
    assert "a|b" in fromstring(junit_xml(result)).find(".//failure").text


def test_an_ordinary_run_names_the_setting_for_a_kind_of_finding():
    result = conclude(plan_of(1), [call()])
    result.advice = [MetricAdvice(metric="pause_takeover", target="t", advice=[ADVICE])]
    print_result(Console(file=(screen := io.StringIO())), result, Path())
    for shown in (screen.getvalue(), markdown_summary(result), str(run_view(result).advice)):
        assert shown.count("pause_takeover: Raise stop_secs.") == 1
