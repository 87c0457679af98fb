"""What a run prints: a short answer when it is green, and its causes when it is red."""

import io
import json
import math
from pathlib import Path

import pytest
from rich.console import Console

from simulator.cli.output import Output
from simulator.report.brief import Brief, BriefCause, brief_of
from simulator.report.progress import RunProgress
from simulator.report.terminal import plain_result, print_result
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import Delivery
from simulator.scoring.records import Finding
from tests.support.docs import PAGES
from tests.support.experiment_results import hunt
from tests.support.results import call, plan_of
from tests.support.talks import HELD, REFUSED, redialled, talk

FOLDER = Path("ringtest-runs/20300102-030405-0a1b2c3d")


def logged(result, *, is_local=True, verbose=False):
    """Its progress and its answer, as `ringtest run` prints them to a pipe."""
    console = Console(file=(screen := io.StringIO()), width=80)
    with RunProgress(console, len(result.calls), detail="every call" if verbose else "short") as progress:
        for each in result.calls:
            if each.redials and is_local:
                progress.on_scored(redialled(each.id[2:-2])[0], is_final=False)
            progress.on_scored(each, is_final=True)
    print_result(console, result, FOLDER, verbose=verbose, lines_above=progress.lines_printed)
    return screen.getvalue()


def height(screen):
    return sum(max(1, math.ceil(len(line) / 80)) for line in screen.splitlines())


@pytest.mark.parametrize("calls", [1, 3, 10, 500])
@pytest.mark.parametrize("thresholds", [0, 2, 40])
@pytest.mark.parametrize("is_redialled", [False, True])
def test_a_green_run_takes_at_most_15_lines_with_its_progress(calls, thresholds, is_redialled):
    rules = {"response_latency_ms": [f"p(99)<{1000 + each}" for each in range(thresholds)]} if thresholds else {}
    made = [redialled(number)[1] if is_redialled else talk(number) for number in range(1, calls + 1)]
    screen = logged(result := conclude(plan_of(calls, rules), made))
    assert (result.verdict, height(screen) <= 15) == ("pass", True), screen
    assert [word for word in ("pitch", "clipping") if word in screen] == []
    assert ("too few samples" in screen) == bool(result.warnings)
    assert ("placed again: Could not tell how the agent took a cue" in screen) == is_redialled


def test_with_no_threshold_it_gives_the_figures_that_the_steps_exercise():
    assert logged(conclude(plan_of(4), [talk(each, reply_ms=700 + each) for each in range(1, 5)])).splitlines() == [
        ".... [4/4]",
        "  response_latency_ms  median 702 ms, slowest 704 ms, of 4",
        "  stop_latency_ms      median 300 ms, slowest 300 ms, of 4",
        "  barge_in_success     4 of 4",
        "No threshold was set, so no latency was judged. Set one with --threshold.",
        "PASS  4 calls: 4 passed. Seed 7.",
        f"Results: {FOLDER}/result.json",
    ]


def test_a_figure_that_was_asked_about_is_shown_and_verbose_shows_them_all():
    result = conclude(plan_of(1, {"pitch_range_semitones": "min>5"}), [talk(1)])
    assert "pitch_range_semitones: min>5  9  PASS" in logged(result)
    assert ["clipping_percent" in logged(result, verbose=each) for each in (False, True)] == [False, True]


def test_a_warning_and_a_failed_delivery_outlast_the_thresholds():
    made = talk(1, deliveries={"scores": Delivery(status="failed", error="HTTP 410")})
    rules = {"response_latency_ms": [f"max<{1000 + each}" for each in range(40)]}
    screen = logged(conclude(plan_of(1, rules), [made], warnings=["The line hides when audio arrives."]))
    for words in ("Warning: The line hides", "did not get 1 of 1 calls: HTTP 410", "more thresholds, all met"):
        assert words in screen


def test_a_red_run_leads_with_its_cause_and_ends_with_its_verdict():
    check = Finding(blame="agent", at_ms=9000, message='Expected "Monday".', is_fault=True, caused_by=0)
    result = conclude(plan_of(2), [talk(1), talk(2, "fail", outcome="held", findings=[HELD, check])])
    lines = [" ".join(line.split()) for line in plain_result(result, Path("my runs")).splitlines()]
    assert lines[:9] == [
        "FAIL Did not stop when interrupted (test, 1 of 2 calls: #2)",
        "Call 2: test, seed 1 FAIL",
        "0:03.0 caller A room on Friday.",
        "0:05.8 agent We have a room. (replied after 800 ms)",
        "0:07.0 caller No, Monday. (interrupt: the agent talked on)",
        "> 0:07.0 finding Was still talking.",
        "0:10.0 line The caller hung up",
        "Failed only because of it:",
        'Expected "Monday".',
    ]
    assert (lines[9].startswith("What to do: "), lines[10]) == (True, "The whole call: ringtest show 'my runs' 2")
    assert lines[-2] == "FAIL Did not stop when interrupted. 2 calls: 1 failed, 1 passed. Seed 7."


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize("rule", ["med<1000", "max<1000"])
def test_a_call_that_broke_a_threshold_is_never_called_a_pass(rule, verbose):
    screen = logged(conclude(plan_of(1, {"response_latency_ms": rule}), [talk(1, reply_ms=1500)]), verbose=verbose)
    assert ("PASS" in screen, "passed" in screen, "BROKE A THRESHOLD" in screen) == (False, False, True)
    assert "Replied after 1.50 s." in screen


def test_an_unreachable_target_gives_the_error_once_and_no_empty_thresholds():
    made = [call("error", id=f"r-{each}", counted=False, findings=[REFUSED]) for each in range(1, 21)]
    for each in made:
        each.end_reason, each.decided_by = "unreachable", "call_broke"
    screen = logged(conclude(plan_of(20, thresholds={"stop_latency_ms": "max<600"}), made))
    assert (screen.count(REFUSED.message), "What to do: Check that the agent is running" in screen) == (1, True)
    assert ("no samples" in screen, len(screen.splitlines()) < 12) == (False, True)


def test_a_baseline_says_what_got_worse_and_by_how_much():
    before, after = ([talk(each, reply_ms=ms + each) for each in range(1, 6)] for ms in (797, 1197))
    screen = logged(conclude(plan_of(5), after, baseline=conclude(plan_of(5), before)))
    assert "response_latency_ms went from 800 ms to 1200 ms (+400 ms)." in screen
    assert "5 calls: 5 worse than the baseline" in screen


@pytest.mark.parametrize("is_local", [True, False], ids=["here", "on a service"])
def test_a_redial_says_why_once(is_local):
    screen = logged(conclude(plan_of(1), [redialled(1)[1]]), is_local=is_local)
    assert (
        screen.count("test is placed again: Could not tell how the agent took a cue. The agent was not speaking") == 1
    )


def test_a_matrix_shows_each_rate_of_misheard_words_once():
    plan = plan_of(2, thresholds={"heard_word_error": "rate<0.1"})
    plan.terms["test"].matrix = {"noise": ["cafe", "car"]}
    made = [talk(place, params={"noise": each}, noise=each) for place, each in enumerate(("cafe", "car"), 1)]
    for verbose in (False, True):
        assert logged(conclude(plan, made), verbose=verbose).count("noise: cafe") == 1


def test_a_terminal_wraps_a_line_under_its_start_and_a_log_does_not():
    result = conclude(plan_of(1), [talk(1, "fail", findings=[HELD.model_copy(update={"message": "word " * 30})])])
    print_result(
        Console(file=(screen := io.StringIO()), width=60, force_terminal=True, color_system=None), result, Path()
    )
    assert max(map(len, screen.getvalue().splitlines())) <= 60
    assert f"\n{' ' * 21}word word" in screen.getvalue()
    assert ("word " * 30).strip() in plain_result(result, Path())


def test_the_brief_is_all_that_is_printed_and_holds_the_cause(capfd, tmp_path):
    result = conclude(plan_of(1), [talk(1, "fail", outcome="held", findings=[HELD])])
    output = Output(as_json=False, junit=None, is_brief=True)
    with output.progress(1, None) as progress:
        progress.on_scored(result.calls[0], is_final=True)
    exit_code, (out, err) = output.show(result, tmp_path), capfd.readouterr()
    brief = json.loads(out)
    assert (err, exit_code, brief["exit_code"], brief["verdict"]) == ("", 1, 1, "fail")
    (cause,) = brief["causes"]
    assert "0:07.0 caller: No, Monday. (interrupt: the agent talked on)" in cause["dialogue"]
    assert (cause["title"], cause["show"]) == ("Did not stop when interrupted", f"ringtest show {tmp_path} 1")


def test_the_brief_stays_small_however_much_went_wrong():
    def failed(number):
        fields = {"message": "word " * 5000, "step": number % 50, "metric": "expectation", "check": "contains"}
        return talk(number, "fail", findings=[HELD.model_copy(update=fields)])

    result = conclude(plan_of(1200), list(map(failed, range(1200))), warnings=[f"w{n} " * 999 for n in range(99)])
    brief = brief_of(result, FOLDER)
    assert (len(brief.causes), brief.more_causes, brief.causes[0].call_count) == (5, 45, 24)
    assert len(brief.model_dump_json(indent=2)) < 20_000


def test_a_hunts_brief_names_the_call_of_each_window_and_how_to_repeat_it():
    window = brief_of(hunt(), Path("out")).causes[0]
    assert (window.show, "To repeat it: ringtest run out/windows/1.yaml" in window.what_to_do) == (
        "ringtest show out 1",
        True,
    )


def test_every_key_of_the_brief_is_described():
    keys = [*Brief.model_fields, *BriefCause.model_fields]
    assert [key for key in keys if f"`{key}`" not in PAGES["coding-agents.md"]] == []
