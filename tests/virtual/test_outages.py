"""A run of lost packets may hold whole phrases. What they held is neither the agent's fault nor to its credit."""

import pytest

from tests.support.line import Line, Trouble
from tests.support.virtual import INTERRUPT, SAY, behaviour_of, place_call

# The greeting is at 0.5 to 1.1 s, the line ends at 4.5 s, and the reply's sentences are at 5.3 to 7.4 and 8 to 9.2 s.
REPLY = "Your table is booked for seven people. [pause 600ms] That is on Sunday."


@pytest.fixture
def call_with_outage(tmp_path, monkeypatch):
    def place(start_s, end_s, steps, reply=REPLY, **options):
        carry = Line.carry

        def carry_or_lose(line, position, said, heard):
            carried = carry(line, position, said, heard)
            return [] if start_s <= position / 8000 < end_s else carried

        monkeypatch.setattr(Line, "carry", carry_or_lose)
        agent = behaviour_of(greeting="Hello there.", replies=(reply,))
        return place_call(tmp_path, steps, agent, turn_gap="1.5s", **options)

    return place


@pytest.mark.parametrize(
    ("start_s", "end_s", "metric"),
    [(5.1, 9.4, "answered"), (5.1, 7.6, "response_latency_ms"), (0.3, 1.4, "greeting_latency_ms")],
    ids=["the reply", "its first sentence", "the greeting"],
)
def test_speech_that_was_lost_is_neither_missing_nor_late(call_with_outage, start_s, end_s, metric):
    call = call_with_outage(start_s, end_s, [SAY], greeting="required")
    assert (call.score.verdict, call.values(metric)) == ("inconclusive", [])
    assert {finding.blame for finding in call.score.findings} == {"network"}


def test_a_stop_that_was_lost_is_no_hold(call_with_outage):
    call = call_with_outage(6.6, 10.2, [SAY, INTERRUPT], reply=f"{REPLY} {REPLY}".replace(". [pause 600ms]", " and"))
    assert (call.score.verdict, call.values("barge_in_success")) == ("inconclusive", [])


@pytest.mark.slow
@pytest.mark.parametrize("check", ["contains", "not_contains"])
def test_a_sentence_that_was_lost_settles_no_check(call_with_outage, check):
    call = call_with_outage(7.8, 9.4, [SAY, {"expect": {check: "Sunday"}, "turn_gap": "3s"}, SAY])
    assert (call.score.verdict, "1.6 s of the audio was lost" in call.messages) == ("inconclusive", True)


@pytest.mark.parametrize(("start_s", "end_s"), [(3, 4), (6, 6.4)], ids=["under the line", "inside a phrase"])
def test_an_outage_that_hides_no_onset_is_let_pass(call_with_outage, start_s, end_s):
    call = call_with_outage(start_s, end_s, [SAY])
    assert (call.score.verdict, call.values("response_latency_ms")) == ("pass", [pytest.approx(800, abs=3)])


def test_an_outage_is_no_silence(call_with_outage):
    call = call_with_outage(5.1, 9.4, [SAY | {"reply": False}, {"expect": {"silence": "6s"}}])
    assert (call.score.verdict, call.values("expectation")) == ("inconclusive", [])


def test_a_line_that_goes_dead_fails_the_reply_that_it_owed_and_is_named(call_with_outage):
    call = call_with_outage(5.1, 99, [SAY])
    assert (call.score.verdict, call.values("answered")) == ("fail", [0])
    assert [(each.at_ms, each.blame) for each in call.score.findings if "packets stopped" in each.message] == [
        (pytest.approx(5100, abs=40), "network")
    ]


def test_a_line_that_goes_dead_is_no_silence(call_with_outage):
    call = call_with_outage(5.1, 99, [SAY | {"reply": False}, {"expect": {"silence": "6s"}}])
    assert (call.score.verdict, call.values("expectation")) == ("inconclusive", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "verdict"), [({"not_contains": "Sunday"}, "inconclusive"), ({"contains": "table"}, "pass")]
)
def test_a_line_that_goes_dead_proves_only_what_was_heard(call_with_outage, check, verdict):
    assert call_with_outage(7.8, 99, [SAY, {"expect": check}]).score.verdict == verdict


def test_a_sender_that_leaves_out_silence_has_not_gone_dead(tmp_path):
    call = place_call(tmp_path, [SAY, {"expect": {"silence": "3s"}}], trouble=Trouble(suppresses_silence=True))
    assert (call.score.verdict, call.score.findings) == ("pass", [])
