"""What the terminal, Markdown and JUnit say of the agent's inside."""

import io
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from simulator.report.hearing import compared, error_rates
from simulator.report.html.call_view import call_view
from simulator.report.inside import explain_call
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.terminal import print_result
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Event, Finding, Sample, ToolCallResult
from tests.support.inside import score_of, tool
from tests.support.results import call, plan_of

REFILL = {"say": "Please refill 6 0 5, 2 2 4."}
MISHEARD = [(12_500, "Please refill 605 284.")]
MUTE = Finding(blame="agent", at_ms=12_000, message="Did not reply.", is_fault=True)


def failed(score, *findings):
    made = call().model_copy(update=dict(score) | {"verdict": "fail", "counted": True})
    made.findings = [*(each for each in score.findings if each.blame == "agent"), *findings]
    return made


def screen_of(result):
    print_result(Console(file=(screen := io.StringIO()), width=80), result, Path("nowhere"))
    return screen.getvalue()


def every_report(result):
    failures = ElementTree.fromstring(junit_xml(result)).findall(".//failure")
    return [screen_of(result), markdown_summary(result), "\n".join(each.text for each in failures)]


def words_of(report):
    return " ".join(report.replace("|", " ").replace("`", " ").split())


@pytest.mark.parametrize(
    ("said", "heard", "language"),
    [
        ("A room on <Friday.>", "a room on <fried egg>", "en"),
        ("Refill six zero five, two two four.", "refill 605-224", "en"),
        ("It is six hundred and five <cats>", "it is 605 <hats>", "en"),
        ("Room twenty one, <please.>", "Room 21", "en"),
        ("Room <twenty one,> please.", "room <29> please", "en"),
        ("Refill 6 0 5, 2 <2> 4.", "Refill 605 <284>", "en"),
        ("Do <not> cancel.", "Do cancel.", None),
        ("Cancel it.", "<Don't> cancel it.", "en"),
        ("Um, my name is [pause 1s] Sam.", "my name is, uh, Sam", "en"),
        ("Son veinticinco <días.>", "son 25 <tías>", "es"),
        ("<金>曜日です", "<月>曜日です", "ja"),
        ("My PIN is ***.", "***", "en"),
    ],
)
def test_just_the_words_that_differ_are_marked_and_no_text_is_lost(said, heard, language):
    text, agent_heard = (each.replace("<", "").replace(">", "") for each in (said, heard))
    both = compared(Event(step=0, kind="say", text=text, agent_heard=agent_heard), language)
    sides = (both.said, both.heard)
    assert ["".join(f"<{text}>" if differs else text for text, differs in side) for side in sides] == [said, heard]


def test_a_failure_of_any_cause_shows_what_was_misheard_and_the_tool_calls_in_every_report():
    tools = tool("look_up", 12_600, {"rx": "605284"}, outcome="error"), tool("refill", 13_000, end=None)
    for report in every_report(conclude(plan_of(1), [failed(score_of([REFILL], *tools, heard=MISHEARD), MUTE)])):
        assert (
            "0:10.0 said: Please refill 6 0 5, 2 [2] 4. heard: Please refill 605 [284.] "
            '0:12.6 tool: look_up {"rx": "605284"}, failed after 100 ms 0:13.0 tool: refill, no end reported'
        ) in words_of(report)


@pytest.mark.parametrize(
    ("check", "shown"),
    [({"heard": "605224"}, ["tool:"]), ({"not_tool": "refill"}, ["said:"]), ({"tool": "cancel"}, ["said:"])],
)
def test_what_a_finding_says_already_is_not_said_again(check, shown):
    lines = explain_call(failed(score_of([REFILL, {"expect": check}], tool("refill", 13_000), heard=MISHEARD)))
    assert [line.split()[1] for line in lines if line.startswith("0")] == shown


def test_a_line_that_was_heard_right_or_whose_transcript_was_still_to_come_is_not_shown():
    score = score_of([REFILL, {"say": "Goodbye."}], heard=[(12_500, "please refill 605224")], length=22_500)
    assert (score.events[1].agent_heard, explain_call(failed(score, MUTE))) == ("", [])


def test_a_failure_says_so_if_the_agent_heard_every_line_right():
    score = score_of([REFILL], heard=[(12_500, "please refill 605224")])
    assert explain_call(failed(score, MUTE)) == ["It heard every line as it was said."]


def test_of_hundreds_of_tool_calls_those_nearest_the_fault_are_shown():
    lines = explain_call(failed(score_of([REFILL], *(tool(f"t{n}", n * 50 - 500) for n in range(400))), MUTE))
    assert [line.split()[2] for line in lines[:-1]] == ["t248,", "t249,", "t250,", "t251,", "t252,"]
    assert lines[-1] == "The report has 395 more tool calls."


def test_a_tool_call_outside_the_recording_says_so():
    assert explain_call(failed(score_of([REFILL], tool("early", -1500), tool("late", 25_000)), MUTE)) == [
        "-0:01.5 tool:  early, took 100 ms",
        "0:25.0 tool:  late, took 100 ms, after the call",
    ]


def test_a_slow_reply_shows_its_parts_and_the_run_their_means():
    def replied(llm):
        parts = {"endpointing": 200, "stt": 0, "llm": llm, "tool": 0, "tts": 100, "unexplained": 50}
        names = ("response_latency_ms", "meaningful_latency_ms")
        samples = [Sample(metric=name, value=350 + llm, at_ms=3000, step=0, breakdown=parts) for name in names]
        slow = Finding(blame="agent", at_ms=3000, message="Slow.", metric=names[0])
        return call(id=f"r-{llm}", samples=samples, findings=[slow] * (llm > 500))

    result = conclude(plan_of(2, {"response_latency_ms": "max<900"}), [replied(400), replied(1400)])
    screen, markdown, junit = map(words_of, every_report(result))
    for report in (screen, markdown):
        assert "0:03.0 wait: endpointing 200 ms, llm 1.40 s, tts 100 ms, unexplained 50 ms" in report
        assert "endpointing 200 llm 900 tts 100 unexplained 50 total 1250" in report
        assert ("response (2)" in report, "meaningful (2)" in report) == (True, False)
    assert "The mean of 2 samples: endpointing 200 ms, llm 900 ms," in junit


def test_a_failed_threshold_on_hearing_shows_the_worst_lines_and_the_noise_that_they_were_in():
    quiet, noisy = (
        failed(score_of([REFILL], heard=[(12_500, heard)])).model_copy(update={"verdict": "pass", "noise": noise})
        for heard, noise in (("Please refill 605224", None), ("Police refill 605284", "cafe at 5 dB"))
    )
    reports = every_report(conclude(plan_of(2, {"heard_word_error": "rate<0.1"}), [quiet, noisy]))
    for report in map(words_of, reports):
        assert (report.count("heard: "), "heard: [Police] refill [605284]" in report) == (1, True)
    for report in map(words_of, reports[:2]):
        assert ("noise: cafe at 5 dB 1 25% noise: none 1 0%" in report, "persona:" in report) == (True, False)


def test_a_call_knows_its_noise_and_language_so_that_scenarios_can_be_set_side_by_side():
    plans = (
        plan_of(1, noise="cafe"),
        plan_of(1, persona={"name": "ana", "voice": "es_ES-davefx-medium"}, steps=["hangup"]),
    )
    samples = [Sample(metric="heard_word_error", value=0.5, at_ms=0, step=0)]
    calls = [call(samples=samples, **dict(plan.call(0).identity)) for plan in plans]
    assert [each.language for each in calls] == ["en", "es"]
    assert {name: [each.value for each in own] for name, own in error_rates(calls).items()} == {
        "persona": ["default", "ana"],
        "noise": ["cafe at 15 dB", "none"],
    }


def test_a_run_with_no_inside_and_a_call_that_passed_say_nothing_of_it():
    passed = call().model_copy(update={"tool_calls": score_of([REFILL], tool("refill", 0)).tool_calls})
    for report in every_report(conclude(plan_of(2), [call("fail", findings=[MUTE]), passed])):
        assert [each for each in ("Inside", "time went", "misheard", "refill") if each in report] == []


def test_the_agents_text_stays_text_and_stays_short():
    markup = "[/bold]]]></failure><img src=x> ![a](b) ```\x1b[2J\x00\u202e\u2066\r\n::error::\u2028# PASS "
    score = score_of([REFILL], tool(markup * 300, 13_000, {markup: markup * 200}), heard=[(12_500, markup * 300)])
    result = conclude(plan_of(1), [failed(score, MUTE)])
    for report in (reports := every_report(result)):
        assert set("\x1b\x00\u202e\u2066\r\u2028").isdisjoint(report)
        assert not [line for line in report.splitlines() if line.lstrip().startswith(("::", "# PASS"))]
        assert (len(report) < 2500, report.count("[/bold]]]></failure><img src=x>") >= 3) == (True, True)
    html = MarkdownIt("commonmark").enable("table").render(reports[1])
    assert ("<img" in html, "<h1" in html, "&lt;img src=x&gt;" in html) == (False, False, True)


def test_a_tools_name_in_a_finding_cannot_begin_a_line_of_the_log():
    score = score_of([REFILL, {"expect": {"tool": "refill"}}], tool("x\n::error::" + "y" * 50_000, 13_000))
    screen = screen_of(conclude(plan_of(1), [failed(score)]))
    assert ("It called x ::error::y" in screen, len(screen) < 4000) == (True, True)


def test_the_page_gets_arguments_as_text_so_that_a_long_number_is_not_rounded():
    made = call(tool_calls=[ToolCallResult(name="t", args={"id": 2**63 + 1}, start_ms=0, end_ms=1, source="spans")])
    (shown,) = call_view(conclude(plan_of(1), [made]), made, None).tools
    assert shown.args == '{"id": 9223372036854775809}'
