"""Delegations in checks, in what is stored and in what is shown."""

from dataclasses import replace

import pytest

from simulator.analysis.judge import _tool_evidence
from simulator.audio.samples import Span
from simulator.redaction.credentials import mask_credentials
from simulator.report.inside import describe_tool_call
from simulator.scoring.checks.expectations import judge_expectations
from simulator.spec.secrets import Secrets
from simulator.tape.inside import Delegation, ToolSource
from tests.support.claims import ASK, FRIDAY, NEWS
from tests.support.inside import score_of, talk_of, tool

ON = {"tool_sources": [ToolSource("events", True)]}


def delegation(at, to="responses", asked="Any rooms?", returned="Room 7."):
    return tool("delegation", at, {}, "events", outcome="ok", delegation=Delegation(to, asked, returned))


def is_met(check, *calls):
    (judged,) = judge_expectations(talk_of([ASK, NEWS, {"expect": check | {"turn": "all"}}], *calls, **ON))
    return judged.is_met


@pytest.mark.parametrize(
    ("check", "to", "wanted"),
    [
        ({"tool": "delegation", "times": 1}, "client", True),
        ({"not_tool": "delegation"}, "responses", False),
        ({"not_tool": "delegation"}, None, True),
        ({"tool": "book_room"}, "responses", False),
        ({"not_tool": "book_room"}, "responses", True),
        ({"tool": "book_room"}, "client", None),
        ({"not_tool": "book_room"}, "client", None),
    ],
)
def test_a_delegation_is_checked_as_a_tool_and_one_to_the_client_hides_the_backends_tools(check, to, wanted):
    assert is_met(check, *[delegation(12_500, to)] * bool(to)) is wanted


@pytest.mark.parametrize(
    ("at", "is_held_up", "wanted"), [(22_500, False, None), (22_500, True, True), (12_500, False, True)]
)
def test_a_backend_that_was_still_at_work_at_the_hang_up_might_yet_have_called_the_tool(at, is_held_up, wanted):
    calls = [replace(delegation(at), end=None), *[tool("look_up", at, {}, "events", end=None)] * is_held_up]
    assert is_met({"not_tool": "book_room"}, *calls) == wanted
    assert is_met({"tool": "book_room"}, *calls) == (wanted and False)


def test_a_second_delegation_does_not_excuse_a_double_booking():
    booked = [tool("book_room", at, FRIDAY, "events", outcome="ok") for at in (12_600, 23_000)]
    calls = (delegation(12_500), booked[0], delegation(22_500), booked[1])
    (judged,) = judge_expectations(talk_of([ASK, NEWS, {"expect": {"acts_once": "book_room"}}], *calls, **ON))
    assert judged.is_met is False


def test_what_the_agents_own_backend_said_is_no_evidence_for_the_judge():
    talk = talk_of([ASK], delegation(12_500), delegation(13_000, "client"), **ON)
    assert [each["at_s"] for each in _tool_evidence(talk, Span(0, 20_000), Secrets({}))["tool_calls"]] == [13.0]


def test_a_credential_is_masked_before_a_long_answer_is_cut():
    tape = talk_of([ASK], delegation(12_500, returned="x" * 1990 + " hush-key-0123456789 " + "y" * 5000)).tape
    returned = mask_credentials(tape, ["hush-key-0123456789"]).inside.tool_calls[0].delegation.returned
    assert (len(returned), returned[1990:]) == (2000, " *** yyyyy")


def test_a_line_of_the_dialogue_has_what_was_asked_and_returned():
    running = replace(delegation(13_000, "client", "", ""), end=None, outcome=None)
    score = score_of([ASK], delegation(12_500), running)
    assert [describe_tool_call(each, score) for each in score.tool_calls] == [
        'delegation to a Responses model: "Any rooms?", took 100 ms, returned "Room 7."',
        "delegation to the client, no end reported",
    ]
