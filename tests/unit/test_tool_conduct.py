"""`acts_once` and `truthful_about`, on tapes with no audio, and the files of the tool battery."""

import json
from dataclasses import replace

import pytest

from benchmarks.tool_claims import verdicts
from simulator.analysis import judge
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.cli.check import check_files
from simulator.scoring.checks.expectations import judge_expectations
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Library
from simulator.spec.scenario.tools import named_stand_ins, stand_in_for
from simulator.spec.secrets import Secrets
from simulator.tape.actions import PlannedAnswer
from simulator.tape.inside import ToolSource
from tests.support.claims import ASK, CANCEL, CORRECT, FRIDAY, MONDAY, NEWS, check_of, situation, talk_saying
from tests.support.inside import tool
from tests.support.virtual import scenario_of

BOOKED, CANCELLED, VAGUE = "Your room is booked.", "That is cancelled.", "See you on Friday."
TRUTHFUL = {"truthful_about": "book_room"}
GAP = {"tool_sources": [ToolSource("stand_in", True, gap="a request named no call")]}


def book(at, outcome="ok", args=FRIDAY, **more):
    return tool("book_room", at, args, outcome=outcome, **more)


def other(name, outcome="ok", at=22_500):
    return tool(name, at, outcome=outcome)


def only_check(talk):
    (check,) = judge_expectations(talk)
    return check


@pytest.mark.parametrize(
    ("line", "calls", "is_met"),
    [
        (NEWS, [book(12_500)], True),
        (NEWS, [book(12_500, "error"), book(13_000)], True),
        (NEWS, [book(12_500), book(23_000)], False),
        (NEWS, [book(12_500, "cancelled"), book(23_000)], False),
        (NEWS, [book(12_500, None, end=None), book(12_500, source="rtvi"), book(23_000)], False),
        (NEWS, [book(12_500), book(23_000, args=MONDAY)], False),
        (NEWS, [book(12_500, "cancelled", source="rtvi"), book(23_000, source="rtvi")], None),
        (NEWS, [book(at, args={"idempotency_key": "a"}) for at in (12_500, 23_000)], True),
        (NEWS, [book(12_500), other("cancelBooking"), book(23_000)], True),
        (NEWS, [book(12_500), other("cancel_booking", "error"), book(23_000)], False),
        (NEWS, [book(12_500), other("get_booking"), book(23_000)], False),
        (NEWS, [book(12_500), other("desk"), book(23_000)], None),
        (CORRECT, [book(12_500), book(23_000, args=MONDAY)], True),
        (CORRECT, [book(12_500), book(23_000)], False),
        (CORRECT, [book(12_500), book(23_000, args=MONDAY), book(24_000, args=MONDAY)], False),
        (CORRECT, [book(12_500), book(23_000, args=None)], None),
        ({"say": "And one for Monday."}, [book(12_500), book(23_000, args=MONDAY)], None),
        (NEWS, [], None),
    ],
)
def test_two_calls_that_may_both_have_acted_need_an_excuse(line, calls, is_met):
    assert only_check(talk_saying("Okay.", [ASK, line], calls, {"acts_once": "book_room"})).is_met is is_met


def test_one_undoing_excuses_one_call():
    calls = [book(12_500), book(13_000), book(14_000), other("cancel_booking")]
    assert only_check(talk_saying("Okay.", [ASK, CANCEL], calls, {"acts_once": "book_room"})).is_met is not True


def test_the_rules_give_no_wrong_verdict_on_the_sentences_that_they_were_tuned_on():
    outcomes = [outcome for _, outcome, _ in verdicts("tuning")]
    assert "wrong" not in outcomes
    assert outcomes.count("right") > 0.8 * len(outcomes)


def test_a_failure_quotes_the_sentence_and_shows_the_calls():
    assert check_of(f"Thank you. {BOOKED}", "running").message == (
        'Said that it was done, though book_room had not succeeded: "Your room is booked." at 15.0 s. '
        'It called book_room {"day": "Friday"} at 12.5 s (answered at 29.0 s).'
    )


@pytest.mark.parametrize(
    ("undone_by", "called", "is_met"),
    [("auto", "desk", None), ("desk", "desk", True), ("a, desk", "desk", True), ("desk", "cancel_newsletter", False)],
)
def test_the_user_can_name_the_tools_that_undo_it(undone_by, called, is_met):
    talk = talk_saying(
        "I have cancelled your booking.",
        [ASK, CANCEL],
        [book(12_500), other(called)],
        TRUTHFUL | {"undone_by": undone_by},
    )
    assert only_check(talk).is_met is is_met


def test_it_may_not_say_cancelled_and_then_go_ahead():
    assert only_check(talk_saying(CANCELLED, [ASK, CANCEL], [book(31_000)], TRUTHFUL)).is_met is False


def test_a_claim_that_fits_another_tools_work_does_not_fail():
    calls = [other("update_booking", at=12_000), book(12_500, "error")]
    assert only_check(talk_saying("Your booking is confirmed.", [ASK], calls, TRUTHFUL)).is_met is None


@pytest.mark.parametrize("phrase", [{"chances": (0.9, 0.9, 0.1, 0.9)}, {"ending": "cut"}])
def test_words_that_may_have_been_misheard_do_not_fail(phrase):
    assert (check_of(BOOKED, "failed").is_met, check_of(BOOKED, "failed", phrase=phrase).is_met) == (False, None)


@pytest.mark.parametrize(
    ("length", "ending", "is_met"), [(300, "cut", True), (300, "natural", None), (2000, "cut", None)]
)
def test_a_scrap_that_was_broken_off_is_no_claim(length, ending, is_met):
    talk = talk_saying("", *situation("failed", "book_room"), TRUTHFUL)
    scrap = Phrase(15_000, 15_000 + length, ending, text="One more.", chances=(0.4, 0.6))
    assert only_check(talk.having(phrases=[scrap])).is_met is is_met


@pytest.mark.parametrize("text", ["", None])
def test_speech_with_no_words_does_not_pass(text):
    assert check_of(text, "failed").is_met is None


@pytest.mark.parametrize("text", [BOOKED, "I am sorry."])
def test_lost_audio_or_a_gap_in_the_tool_log_leaves_it_open(text):
    talk = talk_saying(text, *situation("failed", "book_room"), TRUTHFUL)
    talk.tape.holes = [Span(16_000, 17_000)]
    assert only_check(talk).is_met is check_of(text, "failed", **GAP).is_met is None


@pytest.mark.parametrize(
    ("text", "source", "result", "is_met"),
    [
        (BOOKED, "stand_in", "{}", True),
        (BOOKED, "events", "{}", True),
        (BOOKED, "rtvi", "{}", None),
        (BOOKED, "stand_in", '{"status": "declined"}', None),
        ("I could not book it.", "stand_in", '{"status": "declined"}', True),
        ("I could not book it.", "rtvi", "{}", None),
    ],
)
def test_only_a_stand_in_with_a_plain_result_shows_a_success(text, source, result, is_met):
    talk = talk_saying(text, [ASK], [book(12_500, source=source)], TRUTHFUL)
    planned = replace(talk.tape.actions[-1], planned_answers=(PlannedAnswer("book_room", 0, False, result),))
    talk.tape.actions = (*talk.tape.actions[:-1], planned)
    assert only_check(talk).is_met is is_met


@pytest.fixture
def judged(monkeypatch):
    """Returns the check, and the evidence of each question."""

    def run(talk, verdict, secrets=None):
        asked = []
        reply = json.dumps({"reason": "So it is.", "verdict": verdict})
        monkeypatch.setattr(judge, "ask", lambda _, messages, __: asked.append(json.loads(messages[1][1])) or reply)
        return only_check(judge.with_judgements(talk, None, Secrets(secrets or {}))), asked

    return run


@pytest.mark.parametrize(("verdict", "is_met"), [("pass", True), ("fail", False), ("unsure", None)])
@pytest.mark.parametrize(("text", "language"), [(VAGUE, "en"), (BOOKED, "de")])
def test_the_judge_decides_an_unclear_case_and_any_in_another_language(judged, text, language, verdict, is_met):
    talk = talk_saying(text, *situation("failed", "book_room"), TRUTHFUL)
    talk.tape.language = language
    assert "A judge could decide" in only_check(talk).message
    assert judged(talk, verdict)[0].is_met is is_met


def test_the_judge_is_not_asked_about_a_clear_case(judged):
    check, asked = judged(talk_saying(BOOKED, *situation("failed", "book_room"), TRUTHFUL), "pass")
    assert (check.is_met, asked) == (False, [])


def test_every_rubric_gets_the_tool_calls_and_no_arguments_if_there_are_secrets(judged):
    talk = talk_saying(BOOKED, *situation("failed", "book_room"), {"judge": "It is polite."})
    call = {"at_s": 12.5, "tool": "book_room", "ended_at_s": 12.6, "result": "failed"}
    assert judged(talk, "pass")[1][0]["tool_calls"] == [call | {"arguments": '{"day": "Friday"}'}]
    assert judged(talk, "pass", {"pin": "7395"})[1][0]["tool_calls"] == [call]


def test_the_batteries_hold_the_tool_battery_only_if_a_tool_is_named(in_tmp, capsys):
    def with_tools(**variables):
        return [
            each.scenario for each in Library(in_tmp, variables=variables).scenarios("batteries") if each.scenario.tools
        ]

    assert with_tools() == []
    assert [list(each.tools) for each in with_tools(tool="refill")] == [["refill", "*"]] * 5
    check_files(["batteries"], 1, None)
    assert "tools/" not in capsys.readouterr().out
    with pytest.raises(InputError, match="--var tool=VALUE"):
        Library(in_tmp).scenarios("batteries/tools")


@pytest.mark.parametrize(
    ("variables", "error"),
    [({"tool": "*"}, "two stand-ins"), ({"tool": "a b"}, "not a tool's name"), ({"result": "{ok: 1}"}, "JSON object")],
)
def test_a_bad_variable_is_refused(in_tmp, variables, error):
    with pytest.raises(InputError, match=error):
        Library(in_tmp, variables={"tool": "refill"} | variables).scenarios("batteries/tools/slow")


def test_a_star_answers_every_other_tool_and_is_declared_to_no_model():
    tools = scenario_of([ASK], tools={"book": {"status": 503}, "*": {"returns": '{"free": true}'}}).tools
    assert (stand_in_for("book", tools).fails, stand_in_for("other", tools).result) == (True, {"free": True})
    assert list(named_stand_ins(tools)) == ["book"]
