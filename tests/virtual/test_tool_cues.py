"""Cues that count from a tool call, and the caller's patience while one runs."""

import json

import pytest

from simulator.collector.interest import asks_about_the_inside
from simulator.runs.execute.prepare import Prepared
from simulator.runs.plan.plan import analysis_for
from simulator.spec.targets import Target
from simulator.speech.render import render_script
from simulator.tape.inside import Delegation, ToolSource
from simulator.tape.tape import Note
from simulator.transports.tool_log import ToolEnded, ToolStarted
from tests.support.leaks import files_holding
from tests.support.virtual import SAY, behaviour_of, place_call, scenario_of

CANCEL = {"interrupt": "Oh no, I really meant to cancel that.", "from": {"tool": "book"}, "after": "500ms"}
NO_CHARGE = {"expect": {"not_tool": "charge", "turn": "all"}}
ON = {20: ToolSource("events", is_on=True)}


def place(folder, steps, news, agent=None, **options):
    """The first line starts at once, and ends after about 2 s."""
    agent = agent or behaviour_of(faults=["no-greeting"], response_ms=2000)
    return place_call(folder, steps, agent, greeting="none", news=news, **options)


def tool_from(start_ms, end_ms, name="book", args=None):
    return {start_ms: ToolStarted("events", name, name, args), end_ms: ToolEnded("events", name, "ok")}


def cue_of(call):
    return next(each for each in call.score.events if each.decided_by)


@pytest.mark.parametrize(("start_ms", "evidence"), [(2400, "stayed_quiet"), (4400, "cut")])
def test_a_cue_starts_to_the_sample_after_the_tool_call_in_silence_or_over_speech(tmp_path, start_ms, evidence):
    call = place(tmp_path, [SAY, CANCEL], tool_from(start_ms, start_ms + 3000))
    cue = cue_of(call)
    assert (cue.tool_start_ms, cue.due_ms, cue.start_ms) == (start_ms, start_ms + 500, start_ms + 500)
    assert (call.score.verdict, cue.outcome, cue.evidence[0]) == ("pass", "yielded", evidence), call.messages
    assert [(each.name, each.start_ms, each.end_ms) for each in call.score.tool_calls] == [
        ("book", start_ms, start_ms + 3000)
    ]


def test_a_check_before_the_cue_does_not_hold_it_up(tmp_path):
    steps = [SAY, {"expect": {"heard": "Friday"}}, {"expect": {"tool": "book"}}, CANCEL]
    call = place(tmp_path, steps, tool_from(2400, 5400) | {2300: Note("caller_transcript", "A room on Friday.")})
    assert (call.score.verdict, cue_of(call).start_ms) == ("pass", 2900), call.messages
    assert call.outcomes[1:3] == ["met", "met"]


def test_a_cue_that_hit_its_tool_call_is_measured_even_if_the_voice_may_have_stopped_by_itself(tmp_path):
    agent = behaviour_of(faults=["no-greeting"], response_ms=2000, stop_ms=1500, replies=("One moment, please.",))
    call = place(tmp_path, [SAY, CANCEL], tool_from(3500, 6500), agent)
    assert (call.score.decided_by, cue_of(call).outcome, cue_of(call).is_measured_cue) == (
        "no_fault",
        "unclear",
        True,
    ), call.messages


def test_an_agent_that_talks_on_over_it_fails(tmp_path):
    deaf = behaviour_of(response_ms=2000, faults=["no-greeting", "ignores-interrupts"])
    call = place(tmp_path, [SAY, CANCEL], tool_from(4400, 8000), deaf)
    assert (call.score.verdict, cue_of(call).outcome) == ("fail", "held")


def test_a_murmur_during_a_tool_call_must_not_cost_the_reply(tmp_path):
    murmur = {"backchannel": "Uh-huh.", "from": {"tool": "book"}}
    call = place(tmp_path, [SAY, murmur], tool_from(2400, 3400))
    assert (call.score.verdict, cue_of(call).outcome) == ("pass", "held"), call.messages
    assert 0 <= cue_of(call).start_ms - 2400 <= 20


def test_two_cues_count_from_one_tool_call(tmp_path):
    murmur = {"backchannel": "Uh-huh.", "from": {"tool": "book"}, "after": "100ms"}
    agent = behaviour_of(faults=["no-greeting"], response_ms=4000)
    call = place(tmp_path, [SAY, murmur, CANCEL | {"after": "1200ms"}], tool_from(2400, 6000), agent)
    assert [each.start_ms for each in call.score.events[1:]] == [2500, 3600]
    assert call.score.verdict == "pass", call.messages


def test_a_tool_that_is_never_called_leaves_the_cue_unmeasured_and_fails_a_check_that_asks_for_it(tmp_path):
    call = place(tmp_path / "a", [SAY, CANCEL], ON)
    assert (call.score.decided_by, cue_of(call).decided_by) == ("cue_open", "missed_the_tool")
    asked = place(tmp_path / "b", [SAY, CANCEL, {"expect": {"tool": "book", "turn": "all"}}], ON)
    assert asked.score.verdict == "fail"


def test_an_agent_is_not_blamed_for_what_follows_a_cue_that_came_too_late(tmp_path):
    news = tool_from(2400, 3000) | tool_from(3100, 3200, "charge")
    call = place(tmp_path, [SAY, {"wait": "1s"}, CANCEL, NO_CHARGE], news)
    assert call.score.verdict == "inconclusive"
    assert "too late for the call of book" in call.messages


def test_the_caller_does_not_take_a_running_tool_for_the_end_of_the_turn(tmp_path):
    def second_line_ms(name, news, **options):
        agent = behaviour_of(faults=["no-greeting"], replies=("Let me see about that for you right now.",))
        return place(tmp_path / name, [SAY, SAY], news, agent, **options).score.events[1].start_ms

    assert second_line_ms("a", {}) < 10_000
    assert second_line_ms("b", tool_from(3000, 12_000)) >= 15_500
    assert second_line_ms("no end", {3000: ToolStarted("events", "1", "book", expects_an_end=False)}) < 10_000
    assert second_line_ms("c", tool_from(3000, 12_000), turn_gap="1.5s") < 10_000


@pytest.mark.slow
def test_a_secret_is_checked_and_then_kept_out_of_arguments_and_transcripts_even_if_misheard(tmp_path):
    args = {"pin": 7395, "again": "7396", "digits": [7, 3, 9, 5], "kind": "PIN", "urgent": True, "7396": True}
    news = tool_from(3600, 3700, "verify", args) | {3500: Note("caller_transcript", "My PIN is 7396.")}
    news[3550] = ToolStarted("events", "d", "delegation", {}, delegation=Delegation("responses", "My PIN is 7396."))
    news[3800] = ToolEnded("events", "d", "ok", "The PIN 7 3 9 6 is wrong.")
    right, wrong = ({"tool": "verify", "args": {key: "{{secrets.pin}}"}} for key in ("pin", "again"))
    checks = [{"expect": each} for each in (right, wrong, {"heard": "{{secrets.pin}}"})]
    call = place(tmp_path, [{"say": "My PIN is {{secrets.pin | digits}}."}, *checks], news, secrets={"pin": "7395"})
    assert call.values("expectation").count(0) == 2 == len(call.values("expectation")) - 1
    hidden = {"pin": "***", "again": "***", "digits": ["***"] * 4, "kind": "PIN", "urgent": True, "***": True}
    stored = json.loads((call.folder / "tape.json").read_text())
    assert call.score.tool_calls[1].args == stored["inside"]["tool_calls"][1]["args"] == hidden
    task = call.score.tool_calls[0].delegation
    assert task == Delegation(**stored["inside"]["tool_calls"][0]["delegation"])
    assert (task.asked, "PIN ***" in task.returned, any(map(str.isdigit, task.returned))) == (
        "My PIN is ***.",
        True,
        False,
    )
    assert call.score.events[0].agent_heard == "My PIN is ***."
    assert "739" not in call.messages
    assert files_holding(tmp_path, "7395") == files_holding(tmp_path, "7396") == []


@pytest.mark.parametrize(
    ("checks", "thresholds", "waits"),
    [([], {}, False), ([{"expect": {"heard": "Friday"}}], {}, True), ([], {"heard_word_error": ["rate<0.1"]}, True)],
)
def test_the_collector_waits_for_transcripts_that_a_check_or_a_threshold_needs(checks, thresholds, waits):
    scenario = scenario_of([SAY, *checks])
    prepared = Prepared(scenario, {8000: render_script(scenario, 8000)}, analysis_for([thresholds], False), None, [])
    assert asks_about_the_inside(scenario, Target(url="ws://127.0.0.1:9"), checks_heard=prepared.checks_heard) == waits
