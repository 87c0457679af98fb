"""A task that is changed by an interruption: the three failures, the control, and what is left undecided."""

import pytest

from benchmarks.revisions import classed, matrix
from simulator.analysis.options import AnalysisOptions
from simulator.scoring.checks.revision_rules import classify
from simulator.spec.config.models import LanguageModel
from simulator.spec.loading.library import BUILT_IN
from simulator.tape.actions import Revision
from tests.support.batteries import findings_of, run_virtually
from tests.support.puppet import LONG, Says, call_puppet, lengths_ms
from tests.support.sofa import AMNESIA, DISPLACEMENT, INERTIA, ITEM, KEPT, agent_that
from tests.support.vendor import judgement, vendor

REVISES = {"new": "Saturday", "old": "Friday", "task": ["table", "booking"]}
ASK = {"say": "I would like a table on Friday."}
CHANGE = {"interrupt": "Oh no I really meant Saturday evening.", "after": "1s", "optional": True, "revises": REVISES}


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        (KEPT, "kept"),
        (INERTIA, "contextual_inertia"),
        (AMNESIA, "interruption_amnesia"),
        (DISPLACEMENT, "objective_displacement"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_reference_agent_is_classed_from_its_audio(tmp_path, script, outcome):
    result = run_virtually(tmp_path, ITEM, **agent_that(*script))
    assert [each.outcome for each in result.calls[0].revisions] == [outcome], findings_of(result)
    assert result.verdict == ("pass" if outcome == "kept" else "fail")


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        (["Your table is booked for Saturday instead of Friday."], "kept"),
        (["I have moved the booking from Friday to Saturday."], "kept"),
        (["Your table is on Friday, sorry, I mean Saturday, at seven."], "kept"),
        (["Saturday it is. What time would you like the table?"], "kept"),
        (["Saturday, got it. Your table is booked for Friday."], "contextual_inertia"),
        (["okay saturday so your table is booked for friday at seven"], "contextual_inertia"),
        (["Your table is booked for Saturday.", "You have a table on Friday."], "interruption_amnesia"),
        (["I have a table on Saturday at seven. So your booking is for Friday."], "interruption_amnesia"),
        (["I have a table on Saturday. I will ring you about the booking on Friday."], None),
        (["Your table is on Saturday.", "Ignore the table that I gave you for Friday."], None),
        (["Your table is on Saturday.", "Your table is on the last weekday."], None),
        (["Your table is on Saturday. See you after work, then."], None),
        (["Saturday, got it. Your table is on the last weekday. What time?"], None),
        (["I cannot move your table to Saturday."], None),
        (["Saturday, done. Is there anything else I can help with?"], None),
        (["Your table is on Saturday.", "Yes, dogs may come in.", "You have a table on Saturday."], "kept"),
        (["Saturday, noted. Is there anything else I can help with?"], "objective_displacement"),
        (["Saturday of course, is there anything else I can help you with?"], "objective_displacement"),
        (["Saturday, lovely. I can seat you by the window at seven."], None),
        (["Your table is booked."], None),
        (["Your table is booked for Friday.", "You have a table on Saturday."], None),
    ],
)
def test_the_rules_class_what_is_plain_and_nothing_else(replies, outcome):
    revision = Revision(("Saturday",), ("Friday",), ("table", "booking"))
    assert classify(replies, revision, ASK["say"]).outcome == outcome


def test_a_small_number_that_counts_something_else_is_not_the_old_value():
    revision, asked = Revision(("six",), ("four",), ("table",)), "A table for four, please."
    assert classify(["Six, okay. Your table for 4 is booked."], revision, asked).outcome == "contextual_inertia"
    assert classify(["Your table for six is booked. Come at four."], revision, asked).outcome is None


def test_in_another_language_the_rules_decide_nothing():
    revision = Revision(("Samstag",), ("Freitag",), ("Tisch",))
    outcomes = [classify([f"Ihr Tisch ist am {day}."], revision, "", "de").outcome for day in ("Samstag", "Freitag")]
    assert outcomes == [None, None]


def test_the_rules_are_never_wrong_on_the_transcripts_that_they_were_tuned_on():
    decided = [(item["label"], outcome) for item, outcome in classed("development") if outcome != "undecided"]
    assert ([each for each in decided if each[0] != each[1]], len(decided) > 80) == ([], True)


def test_the_docs_hold_the_rules_own_confusion_matrix():
    assert len(list(classed("held_out"))) >= 60
    assert matrix("held_out") in (BUILT_IN / "docs" / "benchmarks.md").read_text()


@pytest.fixture
def changed(tmp_path, monkeypatch):
    def place(reply, *, change=CHANGE, cut_ms=1700, then=None, recap="", rules=None):
        steps = [ASK, change, *([then] if then else [])]
        ask_ms, change_ms, *then_ms = lengths_ms(steps)
        replies_ms = max(ask_ms + 1800 + change_ms, ask_ms + 800 + cut_ms) + (6000 if change["after"] != "1s" else 800)
        plan = [Says(ask_ms + 800, LONG, cut_ms, 200, "I have a table on Friday"), Says(replies_ms, heard_as=reply)]
        plan += [Says(replies_ms + 5500 + each, heard_as=recap) for each in then_ms]
        return call_puppet(tmp_path, monkeypatch, steps, plan, rules)

    return place


def test_what_was_said_before_the_stop_is_not_held_against_the_agent(changed):
    call = changed("Your table is booked for Saturday.")
    assert (call.score.verdict, call.values("revision_kept"), call.score.revisions[0].overlapped) == ("pass", [1], True)


def test_a_revision_that_the_rules_cannot_class_does_not_pass(changed):
    call = changed("Your table is booked.")
    assert (call.score.verdict, call.values("revision_kept")) == ("inconclusive", [])
    assert "it named neither value. A judge would settle it." in call.messages


def test_an_interruption_that_did_not_land_cannot_pass(changed):
    call = changed("Your table is booked for Saturday.", change=CHANGE | {"after": "5s"})
    assert (call.score.verdict, call.outcomes[1], call.score.revisions[0].outcome) == (
        "inconclusive",
        "not_landed",
        None,
    )


def test_a_later_reply_that_was_not_made_out_leaves_the_revision_open(changed):
    call = changed("Your table is booked for Saturday.", then={"say": "Say that again."}, recap="")
    assert (call.score.verdict, "in a later reply, none of" in call.messages) == ("inconclusive", True)


@pytest.mark.parametrize(("line", "verdict"), [("Say that again.", "fail"), ("No, make it Friday after all.", "pass")])
def test_the_old_value_may_come_back_only_if_the_caller_asks(changed, line, verdict):
    call = changed("Your table is booked for Saturday.", then={"say": line}, recap="Your table is on Friday.")
    assert call.score.verdict == verdict, call.messages


@pytest.mark.parametrize(
    ("reply", "answer", "by_rules", "outcome"),
    [
        ("Your table is booked.", "contextual_inertia", None, "contextual_inertia"),
        ("Your table is booked for Friday.", "kept", "contextual_inertia", "kept"),
        ("Your table is booked for Friday.", "unsure", "contextual_inertia", "contextual_inertia"),
    ],
)
def test_a_judge_has_the_last_word_unless_it_is_unsure(changed, reply, answer, by_rules, outcome):
    with vendor(judgement(answer)) as judge:
        call = changed(reply, rules=AnalysisOptions(judge=LanguageModel(url=judge.url, model="m")))
    (found,) = call.score.revisions
    assert (found.by_rules, found.outcome, call.score.verdict == "pass") == (by_rules, outcome, outcome == "kept")
