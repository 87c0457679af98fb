"""No report calls a red thing green, tells one fault twice, or gives advice that cannot be followed."""

import io
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from simulator.analysis.recordings.sides import AgentChannel
from simulator.report.brief import brief_of
from simulator.report.causes import causes_of
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.shown_call import shown_call
from simulator.report.terminal import plain_result, print_result
from simulator.runs.results.breaches import scenario_statuses
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Finding, Sample
from tests.support.results import plan_of
from tests.support.talks import HELD, MISSED, talk

FOLDER = Path("run")
SLOW = {"response_latency_ms": ["med<1000"]}


def lines_of(screen):
    return [" ".join(line.split()) for line in screen.splitlines()]


def recording(verdict="pass", thresholds=None, **fields):
    made = talk(1, verdict, **fields).model_copy(update={"end_reason": "recording_ended"})
    return conclude(plan_of(1, thresholds), [made])


def test_a_scenario_whose_calls_broke_a_threshold_of_the_whole_run_is_never_called_a_pass():
    plan = plan_of(2, SLOW)
    plan.terms["other"] = plan.terms["test"]
    result = conclude(plan, [talk(1, reply_ms=1500), talk(2, reply_ms=1500), talk(3, scenario="other")])
    assert scenario_statuses(result)["test"] == "broke_threshold"
    assert "| ` test ` | ❌ broke a threshold | 2 calls: 2 broke a threshold |" in markdown_summary(result)
    print_result(Console(file=(screen := io.StringIO())), result, FOLDER, verbose=True)
    assert "test BROKE A THRESHOLD" in lines_of(screen.getvalue())


def test_nor_is_one_that_is_worse_than_the_baseline():
    before, after = ([talk(each, reply_ms=ms + each) for each in range(1, 6)] for ms in (800, 1200))
    summary = markdown_summary(conclude(plan_of(5), after, baseline=conclude(plan_of(5), before)))
    assert ("❌ worse than the baseline" in summary, "✅" in summary) == (True, False)


def test_a_matrix_does_not_count_a_call_that_broke_a_median_as_clean():
    plan = plan_of(3, SLOW)
    plan.terms["test"].matrix = {"noise": ["cafe", "car"]}
    calls = [(1, "cafe", 800), (2, "car", 1500), (3, "car", 1500)]
    result = conclude(plan, [talk(number, reply_ms=ms, params={"noise": noise}) for number, noise, ms in calls])
    rows = [line.split()[1:3] for line in lines_of(plain_result(result, FOLDER)) if line.startswith("noise:")]
    assert rows == [["cafe", "1/1"], ["car", "0/2"]]


def test_the_summary_and_junit_give_units_and_the_summary_folds_the_other_metrics_away():
    result = conclude(plan_of(1, SLOW), [talk(1, reply_ms=1500)])
    assert "response_latency_ms: med<1000 (measured: 1500 ms)" in "".join(fromstring(junit_xml(result)).itertext())
    shown, _, folded = markdown_summary(result).partition("<details>")
    assert ("| 1500 ms | ❌ fail |" in shown, "pitch" in shown, "pitch" in folded) == (True, False, True)
    assert MarkdownIt("commonmark").render(markdown_summary(result) * 2).count("<h2>") == 2


def test_a_fault_comes_before_what_follows_from_it_and_is_told_once():
    check = Finding(blame="agent", at_ms=6500, message='Expected "Monday".', is_fault=True, caused_by=1)
    made = talk(1, "fail", outcome="held", findings=[check, HELD])
    made.samples = [Sample(metric="stop_latency_ms", value=None, at_ms=7000, step=0)]
    result = conclude(plan_of(1, {"stop_latency_ms": ["med<900"]}), [made])
    assert [line for line in lines_of(str(shown_call(result, FOLDER, None))) if line.startswith(">")] == [
        "> 0:07.0 finding Was still talking. (broke stop_latency_ms: med<900)",
        '> 0:07.0 finding Expected "Monday". (follows from the fault at 0:07.0)',
    ]
    lines = lines_of(plain_result(result, FOLDER))
    assert [line for line in lines if line.startswith(">")] == ["> 0:07.0 finding Was still talking."]
    assert lines[lines.index("Failed only because of it:") :][1:3] == [
        'Expected "Monday".',
        "stop_latency_ms must have med<900. Measured: never came.",
    ]


@pytest.mark.parametrize(
    ("parts", "to_do"),
    [
        ({"stt": 200, "llm": 1200, "unexplained": 100}, "Start with the agent's model, which took 1.20 s of that 1.50"),
        ({"llm": 200, "unexplained": 1300}, "Time the agent's stages"),
        (None, "Time the agent's stages"),
    ],
)
def test_an_agent_that_has_timed_its_stages_is_not_told_to(parts, to_do):
    made = talk(1, reply_ms=1500)
    made.samples[0].breakdown = parts
    assert causes_of(conclude(plan_of(1, SLOW), [made]))[0].what_to_do.startswith(to_do)


@pytest.mark.parametrize(
    ("side", "words"),
    [
        ({"agent_channel": AgentChannel(channel="left", reasons=["it speaks first"])}, "on the left: it speaks first."),
        ({"agent_channel": AgentChannel(channel="right", reasons=[])}, "on the right, as you said."),
        ({"agent_file": "bot.wav"}, "in bot.wav."),
    ],
)
def test_a_recording_says_which_side_is_the_agent_and_that_no_latency_was_judged(side, words):
    result = recording().model_copy(update=side)
    assert f"The agent is {words}" in shown_call(result, FOLDER, None).notes
    for report in (plain_result(result, FOLDER), " ".join(brief_of(result, FOLDER).notes), markdown_summary(result)):
        assert (f"The agent is {words}" in report, "no latency was judged" in report) == (True, True)


def test_nobody_is_told_to_add_a_step_to_a_recording():
    (doubt,) = causes_of(recording("inconclusive", decided_by="reply_open", findings=[MISSED]))
    (empty,) = causes_of(recording(thresholds={"backchannel_yield": ["rate<0.1"]}))
    assert "listen to it" in doubt.what_to_do
    assert "This recording has none" in empty.what_to_do
