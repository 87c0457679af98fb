"""What the report's pages are given, and that others' text stays text in every kind of report."""

import io
import re
import shlex
from collections import Counter
from typing import get_args
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.audio.phrase import PhraseEnding
from simulator.cli.options import variables_in
from simulator.report.html.call_view import repeating_command
from simulator.report.html.figures import figures_of
from simulator.report.html.page import WEB
from simulator.report.html.report import try_to_write_report
from simulator.report.html.run_view import run_view
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.terminal import print_result
from simulator.runs.results.conclude import conclude, unjudged_result
from simulator.runs.results.folder import prepare_folder
from simulator.scoring.records import Event, Evidence, Finding, Outcome, Sample
from simulator.spec.scenario.steps import Verb
from tests.support.live import write_config, write_scenario
from tests.support.results import call, plan_of


def finding(message, metric=None, blame="agent", is_fault=False):
    return Finding(blame=blame, at_ms=0, message=message, metric=metric, is_fault=is_fault)


@pytest.mark.parametrize(("never", "t90_ms", "top"), [(0, 900, 1), (1, 900, 0.9), (2, None, 0.8)])
def test_an_interrupt_that_was_never_stopped_for_holds_the_curve_down(never, t90_ms, top):
    figures = figures_of([call(stop_ms=None if number > 10 - never else 100 * number) for number in range(1, 11)])
    (histogram,) = figures.histograms
    assert (figures.barge_in.t90_ms, figures.barge_in.points[-1][1]) == (t90_ms, top)
    assert (sum(histogram.counts), histogram.never) == (10 - never, never)


@pytest.mark.parametrize("values", [[0], [-480, 20], [99.9, 100], [7_200_000], [None]])
def test_a_histogram_holds_every_sample(values):
    (histogram,) = figures_of([call(stop_ms=value) for value in values]).histograms
    assert (sum(histogram.counts) + histogram.never, len(histogram.counts) <= 26) == (len(values), True)


def test_selectivity_is_the_share_of_murmurs_that_were_talked_through():
    samples = [Sample(metric="backchannel_yield", value=value, at_ms=0, step=0) for value in (1, 0, 0, 0)]
    (share,) = figures_of([call(samples=samples)]).turn_taking
    assert (share.group, share.rate, share.interval) == ("selectivity", 0.75, pytest.approx((0.30, 0.95), abs=0.01))


def test_a_line_with_no_sample_does_not_shift_the_later_turns():
    lines = [Event(step=step, kind="say", text="", start_ms=step * 5000, end_ms=step * 5000 + 900) for step in range(3)]
    samples = [
        Sample(metric="response_latency_ms", value=value, at_ms=lines[at].end_ms, step=at)
        for at, value in ((0, 500), (2, None))
    ]
    turns = figures_of([call(samples=samples).model_copy(update={"events": lines})]).turns
    assert [(turn.number, turn.p50) for turn in turns] == [(1, 500), (3, None)]


def test_findings_come_worst_first_and_a_miss_that_a_threshold_allows_is_only_a_note():
    allowed = [Sample(metric="backchannel_yield", value=0, at_ms=0, step=0)]
    calls = [
        call(id="r-1", samples=allowed, findings=[finding("allowed", "backchannel_yield", is_fault=True)]),
        call("inconclusive", id="r-2", counted=False, findings=[finding("late", blame="simulator")]),
        call("error", id="r-3", counted=False, findings=[finding("refused", blame="network")]),
        call(id="r-4", stop_ms=700, findings=[finding("slow", "stop_latency_ms")]),
        call(id="r-5", stop_ms=900, findings=[finding("slower", "stop_latency_ms")]),
        call("fail", id="r-6", findings=[finding("mute", "answered", is_fault=True), finding("aside", "false_stop")]),
        call(
            "fail",
            id="r-7",
            findings=[finding(each, each, is_fault=True) for each in ("backchannel_yield", "answered")],
        ),
    ]
    view = run_view(conclude(plan_of(7, {"backchannel_yield": "rate<0.5", "stop_latency_ms": "med<200"}), calls))
    shown = [(trouble.severity, each.message) for trouble in view.groups for each in trouble.findings]
    assert shown == [
        ("fail", "slower"),
        ("fail", "slow"),
        ("fail", "mute"),
        ("fail", "answered"),
        ("error", "refused"),
        ("inconclusive", "late"),
        ("note", "allowed"),
        ("note", "backchannel_yield"),
        ("note", "aside"),
    ]
    assert [each.worst and each.worst.call for each in view.thresholds] == ["r-5", None]


def test_under_a_lower_bound_the_least_is_the_worst():
    calls = [call(id=f"r-{ms}", stop_ms=ms, findings=[finding(str(ms), "stop_latency_ms")]) for ms in (90, 20, 50)]
    (trouble,) = run_view(conclude(plan_of(3, {"stop_latency_ms": "min>100"}), calls)).groups
    assert [each.message for each in trouble.findings] == ["20", "50", "90"]


def test_the_command_of_each_call_repeats_just_that_call(in_tmp):
    matrix = {
        "noise": ["none", "cafe", {"bed": "cafe", "snr_db": 5}, {"bed": "cafe", "snr_db": 15}],
        "network": ["none", {"loss": "2%"}],
        "day": ["it's $now"],
    }
    write_scenario(in_tmp / "my calls", {"matrix": matrix, "steps": [{"say": "{{day}}, {{name}}."}]})
    arguments = RunArguments(
        ["my calls", "smoke"], "sip:a@127.0.0.1", repeat=2, persona="cafe-regular", variables={"name": "Sam"}
    )
    plan = make_ready(arguments).plan
    for planned in map(plan.call, range(plan.size)):
        placed = call(scenario=planned.scenario.name, seed=planned.seed, params=planned.params)
        _, _, source, *options = shlex.split(repeating_command(unjudged_result(plan, "finished"), placed))
        pairs = list(zip(options[::2], options[1::2], strict=True))
        given, variables = dict(pairs), variables_in([value for name, value in pairs if name == "--var"])
        again = make_ready(
            RunArguments(
                [source], given["--target"], seed=int(given["--seed"]), persona=given["--persona"], variables=variables
            )
        ).plan
        assert (again.size, again.call(0).scenario, again.call(0).seed) == (1, planned.scenario, planned.seed)


def command_of(arguments):
    result = conclude(plan := make_ready(arguments).plan, [])
    return result, repeating_command(result, call(scenario=plan.scenarios[0].name, seed=1))


def test_a_command_dials_no_other_agent_loads_no_other_file_and_asks_for_no_more_calls(in_tmp):
    write_scenario(in_tmp / "scenarios", {"steps": [{"say": "Hello."}]}, "desk")
    write_scenario(in_tmp / "desk", {"steps": [{"say": "Another."}]})
    rules = {"response_latency_ms": ["count>=1", "max<900"]}
    _, command = command_of(RunArguments(["scenarios/desk.json"], "ws://127.0.0.1/a?agent=2", thresholds=rules))
    assert (
        command
        == "ringtest run desk.json --target WHOLE_TARGET_URL --seed 1 --threshold 'response_latency_ms: max<900'"
    )


def test_a_secret_that_is_given_as_a_variable_or_a_label_is_in_no_result(in_tmp):
    write_config(in_tmp, {"it": {"url": "sip:a@127.0.0.1", "secrets": {"pin": "73950186"}}})
    write_scenario(in_tmp / "scenarios", {"steps": [{"say": "It is {{code}}."}]}, "desk")
    result, command = command_of(
        RunArguments(["desk"], "it", variables={"code": "73950186"}, labels={"pin": "73950186"})
    )
    assert (result.labels, command) == ({"pin": "***"}, None)
    assert "73950186" not in result.document()


def test_a_run_that_saved_nothing_leaves_an_earlier_report_alone(tmp_path):
    earlier = conclude(plan_of(1), [call("fail")])
    prepare_folder(tmp_path, earlier.id)
    earlier.save(tmp_path)
    for result in (earlier, conclude(plan_of(1), [], cancelled=True)):
        try_to_write_report(result, tmp_path)
    assert "<title>Fail: " in (tmp_path / "report.html").read_text()


def test_markup_stays_text_in_junit_markdown_and_the_terminal(tmp_path):
    markup = "[bold]</failure><img src=x> ![a](b) | `@all`\x1b[2J\n# Heading"
    result = conclude(
        plan_of(1, name=markup), [call("fail", scenario=markup, findings=[finding(markup, is_fault=True)])]
    )
    tamed = markup.replace("\x1b", "\ufffd")
    assert ElementTree.fromstring(junit_xml(result)).find(".//failure").text.endswith(tamed)
    print_result(Console(file=(screen := io.StringIO())), result, tmp_path)
    assert (tamed.replace("\n", " ") in screen.getvalue(), "\x1b" in screen.getvalue()) == (True, False)
    html = MarkdownIt("commonmark").enable("table").render(markdown_summary(result))
    assert ("<img" in html, "<h1" in html, html.count("&lt;img src=x&gt;")) == (False, False, 3)


def test_junit_counts_what_was_skipped_only_where_its_schema_allows():
    root = ElementTree.fromstring(
        junit_xml(conclude(plan_of(10), [call()] * 9 + [call("inconclusive", counted=False, id="r-2")]))
    )
    assert (set(root.attrib), root[0].get("skipped")) == ({"name", "tests", "failures", "errors"}, "1")


def test_one_miss_in_500_does_not_read_as_none(tmp_path):
    def answered(value):
        return call(samples=[Sample(metric="answered", value=value, at_ms=0, step=0)])

    result = conclude(plan_of(500), [answered(1)] * 499 + [answered(0)])
    print_result(Console(file=(screen := io.StringIO())), result, tmp_path, verbose=True)
    assert [(">99%" in each, "100%" in each) for each in (screen.getvalue(), markdown_summary(result))] == [
        (True, False)
    ] * 2


@pytest.mark.parametrize(("yes", "no", "words"), [(10, 0, "10 of 10"), (2, 1, "2 of 3"), (0, 4, "0 of 4")])
def test_a_rate_is_written_as_a_count(yes, no, words):
    samples = [Sample(metric="answered", value=value, at_ms=0, step=0) for value in [1] * yes + [0] * no]
    view = run_view(conclude(plan_of(1, {"answered": "rate>=0.9"}), [call(samples=samples)]))
    assert [each.measured for each in view.thresholds] == [words]


def test_every_tag_of_a_transcript_is_explained():
    tags = {tag for kind in (Verb, Outcome, Evidence, PhraseEnding) for tag in get_args(kind)}
    explained = re.findall(r'^  (\w+): "', (WEB / "transcript.js").read_text(encoding="utf-8"), re.MULTILINE)
    assert tags - set(explained) == {"say", "answered", "natural"}  # which are not shown


def test_no_two_scripts_of_a_page_declare_the_same_name():
    """They share one scope, in which a later function silently replaces an earlier one."""
    scripts = [each for each in WEB.parents[2].rglob("web/*.js") if each.name != "report.js"]
    for own in (scripts, list(WEB.glob("*.js"))):
        text = "\n".join(each.read_text(encoding="utf-8") for each in own)
        names = Counter(re.findall(r"^(?:const|let|(?:async )?function) (\w+)", text, re.MULTILINE))
        assert [name for name, count in names.items() if count > 1] == []
