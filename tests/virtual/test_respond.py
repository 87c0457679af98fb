"""Rules against live recognition. The benchmark takes the interview through 20 seeds."""

import pytest

from simulator.agent.settings import Fault
from simulator.speech import live_recognition
from simulator.speech.failures import ModelFailed
from simulator.tape.tape import Ending, Verification
from tests.support.refill import answers_given, answers_wanted, refill_call
from tests.support.virtual import behaviour_of, place_call

pytestmark = pytest.mark.slow

ASK = {"say": "I need a refill."}
NAME, DONE, PET = "What is your name?", "Your refill is confirmed.", "What do you call your dog?"
RULE = {"when": {"contains": "your name"}, "say": "It is Sam."}


def respond(folder, replies, *rules, agent=None, after=(), step=None, **options):
    steps = [ASK, {"respond": list(rules) or [RULE], "until": {"contains": "confirmed"}} | (step or {}), *after]
    return place_call(folder, steps, behaviour_of(replies=replies, **agent or {}), greeting="required", **options)


def test_an_interview_that_asks_again_is_answered_question_by_question(tmp_path):
    call = refill_call(tmp_path, seed=1)
    assert "again" in call.agent.interview.asked
    assert (call.score.verdict, answers_given(call)) == ("pass", answers_wanted(call))
    assert all(event.start_ms - event.due_ms < 20 for event in call.score.events if event.rule is not None)
    assert call.values("response_latency_ms") == pytest.approx([800] * len(call.agent.interview.asked), abs=25)


def test_an_unforeseen_question_fails_and_is_shown(tmp_path):
    call = refill_call(tmp_path, seed=0, agent={"faults": [Fault.ASKS_UNFORESEEN]}, secrets={"pin": "7395"})
    assert (call.score.verdict, call.values("dialogue_completed")) == ("fail", [0])
    assert "no rule answers" in call.messages
    assert "maiden name" in call.messages


def test_the_first_rule_wins_unless_it_is_spent_and_an_expect_sees_the_last_turn(tmp_path):
    rules = [RULE | {"once": True}, RULE | {"say": "Sam Jones."}]
    call = respond(
        tmp_path, (NAME, NAME, DONE), *rules, after=[{"expect": {"not_contains": "name", "contains": "refill"}}]
    )
    assert [(event.text, event.rule) for event in call.score.events[1:3]] == [("It is Sam.", 0), ("Sam Jones.", 1)]
    assert (call.outcomes, call.score.verdict) == (["answered"] * 3 + ["met", "met"], "pass")


def test_a_rule_can_listen_to_the_last_sentence_alone(tmp_path):
    rules = [
        RULE | {"when": {"contains": "your name", "in": "last_sentence"}},
        {"when": {"contains": "dog"}, "say": "Rex."},
    ]
    call = respond(tmp_path, (f"I already have your name on file. {PET}", DONE), *rules)
    assert answers_given(call) == ["Rex."]


def test_an_agent_that_goes_round_in_circles_fails_at_max_turns(tmp_path):
    call = respond(tmp_path, (NAME,), step={"max_turns": 2}, after=[{"say": "Goodbye."}])
    assert (call.score.verdict, answers_given(call)) == ("fail", ["It is Sam."] * 2)
    assert 'after 2 of the caller\'s turns. heard: "what is your name?"' in call.messages.lower()


@pytest.mark.parametrize(
    ("last_words", "until", "verdict"),
    [
        (DONE, {"contains": "confirmed"}, "pass"),
        (PET, {"contains": "confirmed"}, "fail"),
        (PET, {"hangup": True}, "pass"),
    ],
)
def test_last_words_before_a_hang_up_are_judged_from_the_tape(tmp_path, last_words, until, verdict):
    call = respond(tmp_path, (NAME, last_words), agent={"hangs_up_after": 2}, step={"until": until})
    assert (call.score.verdict, call.score.end_reason) == (verdict, "agent_hung_up")
    assert call.outcomes[-1] == {"pass": "met", "fail": "unmet"}[verdict]


def test_a_lookup_longer_than_the_turn_gap_is_waited_out(tmp_path):
    call = respond(tmp_path, (DONE,), agent={"lookup_ms": 4000})
    assert (call.score.verdict, call.values("dead_air_ms")) == ("pass", [pytest.approx(4000, abs=50)])


def test_an_agent_that_never_comes_back_from_its_lookup_fails(tmp_path):
    call = respond(tmp_path, (DONE,), agent={"lookup_ms": 30_000}, step={"timeout": "3s"})
    assert (call.score.verdict, "Fell silent before" in call.messages) == ("fail", True)


def test_an_agent_that_says_nothing_fails(tmp_path):
    call = respond(tmp_path, (DONE,), agent={"faults": [Fault.NEVER_REPLIES]})
    assert (call.score.verdict, call.values("dialogue_completed")) == ("fail", [0])


def test_a_slow_recogniser_moves_none_of_the_agents_figures(tmp_path):
    call = respond(tmp_path, (NAME, DONE), thinking={"recogniser": 3000})
    answer = call.score.events[1]
    assert answer.start_ms - answer.due_ms > 1500
    assert (call.score.verdict, call.values("dead_air_ms")) == ("pass", [pytest.approx(800, abs=25)])


def test_an_agent_that_gives_up_on_a_slow_recogniser_is_not_blamed(tmp_path):
    call = respond(tmp_path, (NAME, DONE), agent={"patience_ms": 3000}, thinking={"recogniser": 12_000})
    assert (call.score.verdict, call.score.end_reason) == ("error", "agent_hung_up")
    assert {finding.blame for finding in call.score.findings} == {"simulator"}


def test_a_failing_recogniser_is_an_error(tmp_path, monkeypatch):
    def fail(*_):
        raise ModelFailed("It is down.")

    monkeypatch.setattr(live_recognition, "recognise_quickly", fail)
    call = respond(tmp_path, (NAME, DONE))
    assert (call.score.verdict, call.messages) == ("error", "It is down.")


def test_a_hurried_mishearing_gets_a_second_try(tmp_path, monkeypatch):
    monkeypatch.setattr(live_recognition, "recognise_quickly", lambda *_: "What is your game?")
    assert respond(tmp_path, (NAME, DONE)).score.verdict == "pass"


def test_what_the_caller_misheard_is_not_held_against_the_agent(tmp_path, monkeypatch):
    for name in ("recognise_quickly", "recognise_with_hints"):
        monkeypatch.setattr(live_recognition, name, lambda *_: "What is your game?")
    call = respond(tmp_path, (NAME, DONE), verification=Verification("landed", False, "No refill."))
    assert (call.score.verdict, "may have misheard" in call.messages) == ("inconclusive", True)


def test_a_turn_that_nearly_matches_a_rule_is_neither_answered_nor_failed(tmp_path):
    call = respond(tmp_path, ("Please give me your pan.",), {"when": {"contains": "PIN"}, "dtmf": "1"})
    assert (call.score.verdict, call.agent.keys, 'may have been "PIN"' in call.messages) == ("inconclusive", "", True)


def test_a_patterns_words_are_hints_too(tmp_path):
    call = respond(
        tmp_path, ("Do you take lisinopril?", DONE), {"when": {"matches": r"\blisinopril|aspirin"}, "say": "I do."}
    )
    assert (call.score.verdict, answers_given(call)) == ("pass", ["I do."])


def test_a_rule_with_nothing_to_say_again_is_not_the_agents_fault(tmp_path):
    step = {"respond": [{"when": {"contains": "name"}, "again": True}], "until": {"contains": "confirmed"}}
    call = place_call(tmp_path, [step], behaviour_of(greeting=NAME))
    assert (call.score.verdict, "has said none yet" in call.messages) == ("inconclusive", True)


def test_the_recording_must_bear_out_an_until_that_the_caller_heard(tmp_path, monkeypatch):
    monkeypatch.setattr(live_recognition, "recognise_quickly", lambda *_: DONE)
    call = respond(tmp_path, ("Your refill is not confirmed.",), step={"until": {"contains": "refill is confirmed"}})
    assert (call.score.verdict, "may have misheard" in call.messages) == ("inconclusive", True)


def test_a_task_that_is_not_done_after_our_own_wrong_answer_is_not_held_against_the_agent(tmp_path, monkeypatch):
    heard = iter([PET, DONE])
    monkeypatch.setattr(live_recognition, "recognise_quickly", lambda *_: next(heard))
    rules = [RULE, {"when": {"contains": "dog"}, "say": "It is Rex."}]
    call = respond(tmp_path, (NAME, DONE), *rules, verification=Verification("landed", False, ""))
    assert (answers_given(call), call.score.verdict) == (["It is Rex."], "inconclusive")


def test_an_agent_that_gives_up_on_a_question_that_we_did_not_hear_is_not_blamed(tmp_path, monkeypatch):
    monkeypatch.setattr(live_recognition, "recognise_quickly", lambda *_: "")
    call = respond(tmp_path, (NAME,), agent={"patience_ms": 3000})
    assert (call.score.verdict, call.score.end_reason) == ("inconclusive", "agent_hung_up")


@pytest.mark.parametrize(("words", "verdict"), [(PET, "fail"), ("Please say the name of a dog.", "inconclusive")])
def test_a_hang_up_on_a_caller_who_had_no_answer_is_not_the_one_that_was_waited_for(tmp_path, words, verdict):
    call = respond(tmp_path, (words,), step={"until": {"hangup": True}}, news={14_000: Ending("agent_hung_up")})
    assert call.score.verdict == verdict


def test_a_question_is_no_goodbye_when_only_the_first_hearing_has_its_mark(tmp_path, monkeypatch):
    monkeypatch.setattr(live_recognition, "recognise_quickly", lambda *_: PET)
    monkeypatch.setattr(live_recognition, "recognise_with_hints", lambda *_: "what do you call your dog")
    call = respond(tmp_path, (PET,), step={"until": {"hangup": True}}, news={14_000: Ending("agent_hung_up")})
    assert (call.score.verdict, call.score.end_reason) == ("fail", "caller_hung_up")


def test_a_failed_dialogue_that_a_threshold_allows_still_counts_as_measured(tmp_path):
    call = respond(tmp_path, (PET,), after=[{"expect": {"contains": "refill"}}], waived=["dialogue_completed"])
    assert (call.score.verdict, call.score.counted, call.values("dialogue_completed")) == ("pass", True, [0])


def test_slow_recognition_of_the_last_turn_excuses_nothing(tmp_path):
    options = {"thinking": {"recogniser": 4000}, "verification": Verification("landed", False, "")}
    after = [{"expect": {"hangup": True}}]
    assert respond(tmp_path, (DONE,), agent={"patience_ms": 4000}, after=after, **options).score.verdict == "fail"


@pytest.mark.parametrize(("passed", "verdict"), [(True, "pass"), (False, "fail"), (None, "error")])
def test_confirmed_counts_only_if_the_verify_hook_finds_it(tmp_path, passed, verdict):
    call = respond(tmp_path, (DONE,), verification=Verification("landed", passed, "Looked."))
    assert (call.outcomes[-1], call.score.verdict, call.score.verified.passed) == ("met", verdict, passed)


LIST = "I see that you take aspirin and also lisinopril which you should always have in the morning with some water."


def test_a_cue_counts_from_its_word_and_reports_the_lag(tmp_path):
    cue = {"interrupt": "No I stopped taking that one.", "from": {"word": "lisinopril"}}
    early, late = (
        place_call(tmp_path / str(ms), [ASK, cue | {"after": f"{ms}ms"}], behaviour_of(replies=(LIST,)))
        for ms in (0, 1500)
    )
    for call in (early, late):
        event, turn_start = call.score.events[1], call.true_turns_ms[1][0]
        assert call.values("stop_latency_ms") == [pytest.approx(700, abs=100)]
        assert 2000 < event.word_end_ms - turn_start < 3600
        assert 500 <= event.recognition_lag_ms <= 1300
    at_once, after_a_wait = early.score.events[1], late.score.events[1]
    assert at_once.start_ms - at_once.word_end_ms >= at_once.recognition_lag_ms
    assert after_a_wait.start_ms - after_a_wait.word_end_ms == pytest.approx(1500, abs=0.2)


def test_a_cue_whose_word_never_comes_is_not_measured(tmp_path):
    call = place_call(
        tmp_path, [ASK, {"backchannel": "Yeah.", "from": {"word": "lisinopril"}}], behaviour_of(replies=(DONE,))
    )
    assert (call.outcomes[1], call.score.verdict) == ("not_landed", "inconclusive")
    assert 'the word "lisinopril" was not heard' in call.messages
