"""`expect`, on what Whisper makes of real speech."""

from itertools import chain, repeat
from unittest.mock import Mock

import pytest

from simulator.scoring.checks import expectations
from tests.support.line import Trouble
from tests.support.virtual import INTERRUPT, SAY, behaviour_of, place_call

pytestmark = pytest.mark.slow

BOOKED = "Your table is booked for seven people on Sunday."
GOODBYE = "Thank you for calling. Goodbye."


def expecting(folder, *steps, replies=(BOOKED, GOODBYE), trouble=None, **agent):
    return place_call(folder, list(steps), behaviour_of(replies=replies, **agent), trouble=trouble)


def test_each_check_gives_a_sample_and_a_miss_shows_what_was_heard(tmp_path):
    checks = {"contains": ["7 PEOPLE", "Monday"], "not_contains": ["Sunday", "goodbye"], "matches": r"booked for \w+"}
    call = expecting(tmp_path, SAY, {"expect": checks}, SAY)
    assert (call.values("expectation"), call.outcomes[1], call.score.verdict) == ([1, 0, 0, 1, 1], "unmet", "fail")
    assert 'Expected "Monday", and heard: "Your table is booked for' in call.messages
    assert [speech.text is not None for speech in call.score.agent_speech[::-1]].count(True) < len(
        call.score.agent_speech
    )


def test_a_check_covers_one_turn_unless_it_asks_for_the_whole_call(tmp_path):
    steps = [SAY, SAY, {"expect": {"contains": "Sunday"}}, {"expect": {"contains": "Sunday", "turn": "all"}}]
    assert expecting(tmp_path, *steps).outcomes[2:] == ["unmet", "met"]


def test_what_was_said_before_an_interrupt_is_not_its_reply(tmp_path):
    replies = ("On Friday we have a lovely room on the river for you and all your family.", BOOKED)
    check = {"expect": {"contains": "Sunday", "not_contains": "Friday"}}
    assert expecting(tmp_path, SAY, INTERRUPT, check, replies=replies).outcomes[2] == "met"


@pytest.mark.parametrize(("hangs_up_after", "outcome", "latency_is_null"), [(1, "met", False), (None, "unmet", True)])
def test_an_expected_hang_up(tmp_path, hangs_up_after, outcome, latency_is_null):
    check = {"expect": {"hangup": True, "contains": "booked"}, "timeout": "3s"}
    call = expecting(tmp_path, SAY, check, hangs_up_after=hangs_up_after)
    assert (call.outcomes[1], call.values("hangup_latency_ms") == [None]) == (outcome, latency_is_null)


@pytest.mark.parametrize(("pause", "outcome"), [("5s", "met"), ("2s", "unmet")])
def test_an_expected_silence_counts_from_the_end_of_the_reply(tmp_path, pause, outcome):
    replies = (f"Take your time. [pause {pause}] Are you still there?",)
    assert expecting(tmp_path, SAY, {"expect": {"silence": "3s"}}, replies=replies).outcomes[1] == outcome


@pytest.mark.parametrize(("faults", "verdict"), [(["never-replies"], "pass"), ([], "fail")])
def test_silence_after_a_line_that_is_owed_no_reply(tmp_path, faults, verdict):
    call = expecting(tmp_path, SAY | {"reply": False}, {"expect": {"silence": "3s"}}, faults=faults)
    assert call.score.verdict == verdict


def test_words_that_the_network_lost_are_not_the_agents_fault(tmp_path):
    call = expecting(tmp_path, SAY, {"expect": {"contains": "Wednesday"}}, trouble=Trouble(loss=0.25))
    assert (call.score.verdict, "of the audio was lost" in call.messages) == ("inconclusive", True)


def test_a_check_that_the_call_never_reached_is_not_met_by_default(tmp_path):
    steps = [SAY | {"timeout": "1s"}] * 3 + [{"expect": {"not_contains": "sorry"}}]
    call = place_call(tmp_path, steps, behaviour_of(faults=["never-replies"]), waived={"answered"})
    assert (call.values("expectation"), call.score.verdict) == ([], "inconclusive")
    assert (call.values("answered"), call.score.counted) == ([0, 0], False)


def test_speech_that_is_already_running_breaks_a_silence_and_is_checked(tmp_path):
    steps = [SAY, INTERRUPT | {"reply": False}, {"expect": {"silence": "1s", "not_contains": "family"}}]
    call = place_call(tmp_path, steps, behaviour_of(faults=["ignores-interrupts"]), waived={"barge_in_success"})
    assert (call.values("expectation"), call.score.verdict) == ([0, 0], "fail")


def test_a_check_on_a_lookup_that_the_caller_did_not_wait_out_proves_nothing(tmp_path):
    steps = [SAY, {"expect": {"not_contains": "room", "contains": "Thursday"}}]
    call = place_call(tmp_path, steps, behaviour_of(lookup_ms=3000))
    assert (call.values("expectation"), call.score.verdict) == ([], "inconclusive")
    assert 'longer "turn_gap"' in call.messages


@pytest.mark.parametrize(("said", "verdict"), [("lisinopril", "pass"), ("fosinopril", "fail")])
def test_a_word_that_whisper_lacks_gets_a_second_hearing(tmp_path, said, verdict):
    steps = [SAY, {"expect": {"contains": "lisinopril"}}]
    call = place_call(tmp_path, steps, behaviour_of(replies=(f"I have your {said}.",)))
    assert (call.score.verdict, "lisinopril" in call.score.agent_speech[-1].text) == (verdict, False)


def test_a_pattern_that_runs_out_of_time_once_is_not_met_by_default(tmp_path, monkeypatch):
    matches = Mock(side_effect=chain([TimeoutError], repeat(False)))
    monkeypatch.setattr(expectations, "matches", matches)
    call = expecting(tmp_path, SAY, {"expect": {"matches": "Monday"}})
    assert (call.score.verdict, call.outcomes[1], matches.call_count) == ("inconclusive", None, 1)
