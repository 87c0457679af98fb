"""English words are no guide to a language that has no file for them. Dutch stands for any such language."""

from dataclasses import replace

import pytest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.languages.metric_rules import lacking_rule
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import answers, barge_in, flow, replies, wording
from simulator.scoring.score import score_call
from simulator.scoring.vocabulary import asks_caller_to_wait, is_unfinished
from simulator.tape.actions import DistractAction, SayAction
from simulator.tape.tape import Ending, PlayedStep, Tape
from tests.unit.test_wording import RATE, readings

STOCK = "Wij zijn elke dag van de week open."


def conversation(language, *turns, **last):
    """Each turn is a line and its reply, and takes 10 s. `last` changes the last reply."""
    steps, phrases = [], []
    for number, (line, reply) in enumerate(turns):
        action, at = SayAction(number, line, 2 * RATE, timeout=10 * RATE, expects_reply=True), 10 * RATE * number
        steps.append(PlayedStep(action, at, Span(at, at + 2 * RATE)))
        phrases.append(Phrase(at + 3 * RATE, at + 5 * RATE, text=reply))
    phrases[-1] = replace(phrases[-1], **last)
    ending, length = Ending("caller_hung_up"), 10 * RATE * len(turns)
    tape = Tape(rate=RATE, ending=ending, length=length, steps=steps, language=language, greeting="none")
    return Conversation(tape).having(phrases=phrases)


@pytest.mark.parametrize(
    "metric",
    [replies.meaningful_latency_ms, answers.same_reply, wording.repeated_reply],
    ids=lambda metric: metric.name,
)
def test_a_metric_that_reads_words_gives_no_sample_and_says_why(metric):
    assert readings(metric, "Een ogenblik, alstublieft.", language="nl") == []
    assert lacking_rule(metric.name, ["en", "nl"]) == f"ringtest has no rule for {metric.name} in Dutch"
    assert len(readings(metric, "We are open today.")) == 1


def test_one_reply_to_every_line_neither_passes_nor_fails():
    stuck = score_call(conversation("nl", ("Wanneer bent u open?", STOCK), ("Kunt u dat herhalen?", STOCK)), ())
    assert (stuck.verdict, stuck.decided_by) == ("inconclusive", "evidence_missing")
    assert "no rule for same_reply in Dutch" in stuck.findings[-1].message
    healthy = conversation("nl", ("Wanneer bent u open?", STOCK), ("Waar zit u?", "Naast het station."))
    assert score_call(healthy, ()).verdict == "pass"


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("en", "One moment, please.", "Let me check that for you."),
        ("hi", "एक मिनत रूकिये", "जी एक सेकन्द मैं चेक करता हूँ"),
        ("hi", "हमारी दुकान सुबह नौ बजे खुलती है", "हमारी दूकान सुभह 9 बजे कुलती है"),
        ("ja", "少々お待ちください", "ただいま確認しております"),
    ],
)
def test_an_agent_that_says_nothing_new_fails_however_that_is_worded_or_spelled(language, first, second):
    assert score_call(conversation(language, ("A?", first), ("B?", second)), ()).verdict == "fail"


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("hi", "आपका कमरा सोमवार के लिए बुक है", "आपका कमरा गुरुवार के लिए बुक है"),
        ("ja", "ご注文いただいた商品は来週の火曜日の午前中にお届けいたします", "ご注文いただいた商品は来週の木曜日の午前中にお届けいたします"),  # noqa: E501
        ("ja", "はい、そうです", "はい、そうです"),
    ],
)  # fmt: skip
def test_another_day_or_a_second_yes_is_no_repeat(language, first, second):
    assert score_call(conversation(language, ("A?", first), ("B?", second)), ()).verdict == "pass"


def test_a_translation_shows_the_dead_air_after_one_moment():
    turn = ("Waar is mijn bestelling?", "Een ogenblik.")
    talks = (conversation("nl", turn), conversation("nl", turn, translation="One moment."))
    assert [each.value for talk in talks for each in flow.dead_air_ms.measure(talk)] == [1000, 5000]


@pytest.mark.parametrize(
    ("language", "text", "chance", "is_open"),
    [
        ("ja", "拝覚にいたします", 0.5, True),
        ("hi", "जी सर बस एक मिना है,", 0.8, True),
        ("ja", "在庫はございます", 0.9, False),
        ("hi", "अभी स्टोक में नहीं है,", 0.8, False),
    ],
)
def test_what_may_be_misheard_filler_gives_only_a_lower_bound(language, text, chance, is_open):
    (reading,) = replies.meaningful_latency_ms.measure(conversation(language, ("A?", text), chances=(chance,)))
    assert (reading.value, reading.is_lower_bound, reading.uncertainty > 5 * RATE) == (1000, is_open, is_open)


def test_filler_that_a_short_pause_splits_is_still_filler():
    said = ("ご注文の 状況を", 0.3, "確認 します", 2, "明日 届きます")
    assert readings(replies.meaningful_latency_ms, *said, language="ja") == [4500]


def test_shared_words_do_not_show_that_an_aside_was_answered():
    talk = conversation("nl", ("Wanneer bent u open?", "Dat kan niet voor het weekend."), start=5 * RATE, end=9 * RATE)
    aside = DistractAction(1, "Nee, niet voor het eten!", RATE, window=RATE, turn_gap=2 * RATE)
    talk.tape.steps.append(PlayedStep(aside, 0, Span(3 * RATE, 4 * RATE)))
    talk = talk.having(phrases=[Phrase(5 * RATE // 2, 49 * RATE // 10, text="Even zien."), *talk.timeline.phrases])
    (reading,) = barge_in.false_barge_in.measure(talk)
    assert (reading.fault, bool(reading.uncertainty)) == (None, True)


def test_an_english_article_leaves_no_other_languages_sentence_open():
    assert is_unfinished("I would like an", "en")
    assert not is_unfinished("Det går an", "sv")


@pytest.mark.parametrize("language", ["es", "nl"])
def test_an_agent_may_ask_for_a_moment_in_english_in_any_call(language):
    assert asks_caller_to_wait("Hold on, please.", language)


def test_a_change_of_subject_is_seen_in_a_script_with_no_capitals():
    def changes(rest):
        said = ("営業時間は 午前九時から 午後六時まで です--", 3, rest)
        return readings(wording.topic_change, *said, asked="営業時間は？", language="ja", murmur_at=3.8)  # noqa: RUF001

    assert changes("週末の 営業は 午後三時まで です") == [0]
    assert changes("ところで 新作映画の 割引券を 駅前の 売店で 会員限定で 販売して います") == [1]
