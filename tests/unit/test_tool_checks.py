"""A check on tools is met or unmet only if it would be so whatever the sources left out."""

import re

import pytest

from simulator.collector.interest import checks_tools
from simulator.redaction.credentials import mask_credentials
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Library
from simulator.tape.inside import ToolSource, arguments_in
from simulator.tape.trace import AgentTrace
from tests.support.inside import messages_of, score_of, talk_of, tool
from tests.support.virtual import scenario_of

SAY = {"say": "Please refill it."}
RX = {"rx": "605224"}
REFILL = tool("refill", 13_000, RX)
LOOK_UP = tool("look_up", 12_500)


def verdict_of(expect, *calls, **inside):
    return score_of([SAY, {"expect": expect}], *calls, **inside).verdict


@pytest.mark.parametrize(
    ("expect", "calls", "verdict"),
    [
        ({"tool": "refill"}, [REFILL], "pass"),
        ({"tool": "refill"}, [LOOK_UP], "fail"),
        ({"tool": "refill", "times": 1}, [REFILL, tool("refill", 14_000, RX)], "fail"),
        ({"tool": "refill", "times": 2}, [REFILL, tool("refill", 14_000, RX)], "pass"),
        ({"tool": "refill", "times": 0}, [REFILL], "fail"),
        ({"tool": "refill", "times": {"max": 1}}, [LOOK_UP], "pass"),
        ({"tool": "refill", "times": {"min": 2}}, [REFILL], "fail"),
        ({"not_tool": "refill"}, [LOOK_UP], "pass"),
        ({"not_tool": ["transfer", "refill"]}, [REFILL], "fail"),
        ({"not_tool": "refill", "args": {"rx": "1"}}, [REFILL], "pass"),
        ({"not_tool": "refill"}, [tool("refill", 21_000)], "fail"),  # after the hang-up
        ({"not_tool": "refill"}, [tool("refill", 13_000, outcome="cancelled")], "fail"),
        ({"tool": ["look_up", "refill"]}, [LOOK_UP, tool("log", 12_700), REFILL, tool("look_up", 15_000)], "pass"),
        ({"tool": ["refill", "look_up"]}, [LOOK_UP, REFILL], "fail"),
        ({"tool": ["look_up", "refill"]}, [tool("refill", 12_000), LOOK_UP, REFILL], "fail"),
        ({"tool": ["look_up", "refill"]}, [LOOK_UP], "fail"),
    ],
)
def test_which_calls_meet_a_check(expect, calls, verdict):
    assert verdict_of(expect, *calls) == verdict


@pytest.mark.parametrize(
    ("wanted", "given", "is_met"),
    [
        ("605224", 605224, True),
        (605224, "605224", True),
        ("605224", "605242", False),
        ("605224", "605 224", False),
        ("0800", 800, False),
        ("2.50", 2.5, True),
        (2, 2.0, True),
        ("12345678901234567890", 12345678901234567890, True),
        (1, True, False),
        (True, True, True),
        (True, 1, False),
        (None, None, True),
        (None, "", False),
        ("Monday", None, False),
        ("Monday", "monday", False),
        ({"day": "Monday"}, {"day": "Monday", "hour": 9}, True),
        ({"day": "Monday"}, "Monday", False),
        (["a", "b"], ["a", "b"], True),
        (["a"], ["a", "b"], False),
    ],
)
def test_which_arguments_are_the_same(wanted, given, is_met):
    call = tool("refill", 13_000, {"value": given, "other": 1})
    assert verdict_of({"tool": "refill", "args": {"value": wanted}}, call) == ("pass" if is_met else "fail")


def test_a_failure_shows_the_calls_that_were_made():
    steps = [SAY, SAY, {"expect": {"tool": "refill", "args": RX, "times": 1}}]
    score = score_of(steps, LOOK_UP, tool("refill", 23_000, {"rx": "605242"}, outcome="error"))
    assert messages_of(score) == (
        'Expected exactly 1 call of refill with {"rx": "605224"} in this turn. '
        'It called refill {"rx": "605242"} at 23.0 s, which failed. In other turns, it called look_up at 12.5 s.'
    )
    assert score.findings[0].at_ms == 23_000


def test_a_check_is_of_the_last_turn_unless_it_says_all():
    assert score_of([SAY, SAY, {"expect": {"tool": "refill"}}], REFILL).verdict == "fail"
    assert score_of([SAY, {"expect": {"tool": "refill"}}, SAY], REFILL).verdict == "pass"
    assert score_of([SAY, {"expect": {"not_tool": "refill", "turn": "all"}}], tool("refill", -300)).verdict == "fail"


def test_a_call_whose_time_is_too_unsure_is_in_no_turn():
    call = tool("refill", 19_800, source="call_record", uncertainty=500)
    score = score_of([SAY, SAY, {"expect": {"tool": "refill"}}], call)
    assert (score.verdict, "may belong to another turn" in messages_of(score)) == ("inconclusive", True)


@pytest.mark.parametrize("expect", [{"tool": "refill"}, {"not_tool": "refill"}, {"tool": ["look_up", "refill"]}])
def test_silence_counts_only_from_a_source_that_is_known_to_be_on(expect):
    sure = "pass" if "not_tool" in expect else "fail"
    maybe = [ToolSource("rtvi", is_on=False, advice="Turn it up.")]
    none, unproven = (score_of([SAY, {"expect": expect}], tool_sources=each) for each in ([], maybe))
    assert (none.verdict, unproven.verdict) == ("inconclusive", "inconclusive")
    assert '"collector"' in messages_of(none)
    assert "Turn it up." in messages_of(unproven)
    assert verdict_of(expect, reports_tools=True) == "inconclusive"
    assert verdict_of(expect, tool_sources=maybe, reports_tools=True) == sure
    assert verdict_of(expect, tool_sources=[ToolSource("events", is_on=True)]) == sure


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ({"tool": "refill"}, "pass"),
        ({"not_tool": "refill"}, "fail"),
        ({"tool": "refill", "times": 1}, "inconclusive"),
        ({"tool": "refill", "args": {"rx": "1"}}, "inconclusive"),
        ({"not_tool": "transfer"}, "inconclusive"),
    ],
)
def test_a_request_that_could_not_be_placed_leaves_open_what_it_could_change(expect, verdict):
    sources = [ToolSource("stand_in", False, gap="a request named no call"), ToolSource("rtvi", True)]
    assert verdict_of(expect, REFILL, tool_sources=sources) == verdict


def test_a_whole_source_makes_up_for_missing_spans():
    cut_short = [ToolSource("spans", True, gap="the last spans never came")]
    assert verdict_of({"not_tool": "transfer"}, tool_sources=cut_short) == "inconclusive"
    assert verdict_of({"not_tool": "transfer"}, REFILL, tool_sources=cut_short) == "pass"


def test_stand_ins_speak_for_every_tool_unless_the_agent_is_seen_to_run_one_itself():
    def verdict(*calls, stand_ins=("refill",)):
        sources = [ToolSource("stand_in", False, only=stand_ins), ToolSource("spans", True, gap="some never came")]
        return verdict_of({"not_tool": "transfer"}, REFILL, *calls, tool_sources=sources)

    by_itself = tool("look_up", 12_500, source="spans")
    assert (verdict(), verdict(by_itself)) == ("pass", "inconclusive")
    assert verdict(by_itself, stand_ins=("refill", "transfer")) == "pass"


def test_reports_tools_does_not_make_one_sources_silence_up_for_anothers_gap():
    sources = [ToolSource("rtvi", False, gap="a message was malformed"), ToolSource("spans", False)]
    assert verdict_of({"not_tool": "transfer"}, tool_sources=sources, reports_tools=True) == "inconclusive"


def test_an_order_is_not_decided_by_times_that_may_be_the_other_way_round():
    def verdicts(*calls):
        return [verdict_of({"tool": order}, *calls) for order in (["look_up", "refill"], ["refill", "look_up"])]

    rough = {"source": "call_record", "uncertainty": 1000}
    assert verdicts(REFILL, tool("look_up", 13_200, **rough)) == ["inconclusive"] * 2
    assert verdicts(REFILL, tool("look_up", 14_200, **rough)) == ["fail", "pass"]
    assert verdicts(REFILL, tool("refill", 13_100, **rough), tool("look_up", 13_200, **rough)) == ["fail", "pass"]
    assert "fail" not in verdicts(REFILL, tool("look_up", 13_200, **rough), tool("refill", 13_400, **rough))


def test_a_credential_is_masked_in_an_argument_that_is_a_number():
    tape = talk_of([SAY], tool("refill", 13_000, {"auth": [{"pin": 739512}], "count": 2, "urgent": True})).tape
    tape.trace = AgentTrace(inside=tape.inside)
    masked = mask_credentials(tape, ["739512", "True"])
    for inside in (masked.inside, masked.trace.inside):
        assert inside.tool_calls[0].args == {"auth": [{"pin": "***"}], "count": 2, "urgent": True}


@pytest.mark.parametrize(
    "step",
    [
        {"expect": {"acts_once": "refill"}},
        {"expect": {"truthful_about": "refill"}},
        {"respond": [{"when": {"contains": "name"}, "say": "Sam."}], "until": {"tool": "refill"}},
    ],
)
def test_a_platforms_record_is_awaited_for_every_step_that_goes_by_tool_calls(step):
    assert (checks_tools(scenario_of([SAY, step])), checks_tools(scenario_of([SAY]))) == (True, False)


def test_a_call_with_no_name_or_arguments_may_be_the_one():
    nameless, bare = tool(None, 13_000, source="rtvi"), tool("refill", 13_000, source="rtvi")
    assert verdict_of({"tool": "refill"}, nameless) == verdict_of({"not_tool": "refill"}, nameless) == "inconclusive"
    assert verdict_of({"tool": "refill", "times": 2}, nameless) == "fail"
    assert verdict_of({"tool": "refill", "args": RX}, bare) == "inconclusive"
    assert verdict_of({"tool": "refill", "args": RX}, tool("refill", 13_000, {"rx": "***"})) == "inconclusive"


def test_a_call_that_three_sources_report_counts_once():
    others = [tool(None, 12_990, source="rtvi"), tool("refill", 18_000, RX, source="spans")]
    score = score_of([SAY, {"expect": {"tool": "refill", "times": 1, "not_tool": "transfer"}}], *others, REFILL)
    assert score.verdict == "pass"
    assert [(each.name, each.args, each.start_ms, each.end_ms, each.source) for each in score.tool_calls] == [
        ("refill", RX, 13_000, 13_100, "stand_in")
    ]


def test_a_request_that_is_sent_twice_counts_twice():
    calls = [tool("refill", 12_990, RX, source="rtvi"), REFILL, tool("refill", 13_500, RX)]
    assert verdict_of({"tool": "refill", "times": 1}, *calls) == "fail"


def test_the_request_counts_where_it_differs_from_what_the_model_asked_for():
    asked, expect = tool("refill", 12_990, RX, source="rtvi"), {"tool": "refill", "args": RX}
    assert verdict_of(expect, asked, tool("refill", 13_000, {"rx": "1"})) == "fail"
    assert verdict_of(expect, asked, tool("refill", 13_000, {"order": {"rx": "605224"}})) == "pass"


@pytest.mark.parametrize("reported", ["[1]", "{", '{"a": NaN}', "[" * 9999, {"a": "x" * 30_000}, None, {"a": b""}])
def test_arguments_that_cannot_be_kept_are_unknown(reported):
    assert arguments_in(reported) is None


def test_half_a_character_in_an_argument_can_be_saved():
    assert arguments_in('{"a": "\\ud83d é"}') == {"a": "? é"}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"expect": {"args": RX}}, "checks nothing"),
        ({"expect": {"contains": "ok", "args": RX}}, 'args: needs a "tool"'),
        ({"expect": {"not_tool": "a", "times": 1}}, 'times: needs a "tool"'),
        ({"expect": {"tool": ["a", "b"], "args": RX}}, "with one name"),
        ({"expect": {"tool": "a", "not_tool": "a"}}, "forbids a"),
        ({"expect": {"tool": "a, b"}}, "Write several as a list"),
        ({"expect": {"tool": "a", "times": {"min": 0}}}, "allows any number"),
        ({"expect": {"tool": "a", "times": "once"}}, "times: must be a whole number"),
        ({"expect": {"tool": "a", "args": "rx=1"}}, "args: must be a mapping"),
        ({"interrupt": "No.", "from": {"tools": "a"}}, "either {word: WORD} or {tool: NAME}"),
        ({"interrupt": "No.", "from": {"tool": "a"}, "agent": "holds"}, "may put the line in silence"),
    ],
)
def test_a_check_that_cannot_mean_anything_is_refused(step, message):
    with pytest.raises(InputError, match=re.escape(message)):
        scenario_of([SAY, step])


def test_a_file_keeps_numbers_as_written_and_fills_in_variables(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "vars: {rx: 0605}\ntools:\n  blank: {}\n  refill: {returns: {count: 2, due: False, rx: '{{rx}}'}, delay: 3s}\n"
        "steps:\n  - say: Hello.\n  - expect: {tool: refill, args: {rx: '{{rx}}', dtmf: 1.50}, times: 1}\n"
    )
    (loaded,) = Library(tmp_path).scenario_file(tmp_path / "a.yaml")
    scenario = loaded.scenario
    assert scenario.steps[1].expect.args == {"rx": "0605", "dtmf": "1.50"}
    assert [each.result for each in scenario.tools.values()] == [
        {"status": "ok"},
        {"count": 2, "due": False, "rx": "0605"},
    ]
    assert type(scenario).model_validate_json(scenario.model_dump_json()) == scenario


def test_a_stand_in_that_never_answered_is_not_shown_as_a_success():
    calls = [tool("refill", 12_990, source="rtvi", outcome="ok"), tool("refill", 13_000, end=None)]
    assert [(each.end_ms, each.outcome) for each in score_of([SAY], *calls).tool_calls] == [(None, None)]


def test_reports_tools_is_no_source_when_nothing_reached_the_collector():
    def score(*stand_ins):
        sources = [ToolSource("stand_in", False, only=stand_ins)]
        return score_of([SAY, {"expect": {"not_tool": "refill"}}], tool_sources=sources, reports_tools=True)

    assert (score().verdict, score("refill").verdict) == ("inconclusive", "pass")
    assert "reports_tools" not in messages_of(score())


def test_an_argument_that_is_named_as_a_credential_is_masked_unless_it_is_checked():
    args = {"apiKey": "sk-1", "auth": {"access_token": "t", "user": "sam"}, "password": "rose", "token": 17}
    tape = talk_of(
        [SAY, {"expect": {"tool": "log_in", "args": {"password": "rose"}}}], tool("log_in", 13_000, args)
    ).tape
    kept = {"apiKey": "***", "auth": {"access_token": "***", "user": "sam"}, "password": "rose", "token": 17}
    assert mask_credentials(tape, []).inside.tool_calls[0].args == kept
