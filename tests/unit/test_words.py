import pytest

from simulator.scoring.checks.word_match import contains, matches, near_miss
from simulator.scoring.stock_phrases import is_farewell
from simulator.scoring.vocabulary import is_filler, is_murmur, objects


@pytest.mark.parametrize(
    ("heard", "wanted"),
    [
        ("It's booked, for SATURDAY!", "booked for Saturday"),
        ("A table for 7.", "table for seven"),
        ("at seven o'clock", "at 7:00"),
        ("at 7.30 p.m.", "7:30 pm"),
        ("That is $42.10.", "forty two dollars and ten cents"),
        ("Your code is 4 8 2 1.", "4821"),
        ("Your code is 4821.", "four eight two one"),
        ("on the twenty-first", "21st"),
        ("Check-in is at noon", "check in"),
        ("I can't do that", "cannot do"),
        ("Your lisinapril is ready", "lisinopril"),
        ("the cafe is open", "café"),
        ("Table for two, seven p.m.", "for two"),
        ("Table for two, seven p.m.", "two seven pm"),
        ("I booked the first one", "first"),
        ("It is John's booking", "John"),
        ("Your code is 4, 8, 2, 1.", "4821"),
        ("Call 555, 0100.", "555-0100"),
        ("on March 3rd, 2026", "March 3"),
        ("at seven thirty", "7:30"),
        ("at $7.30", "seven thirty"),
        ("We have 17 rooms", "room"),
    ],
)
def test_spelling_is_forgiven(heard, wanted):
    assert contains(heard, wanted)


@pytest.mark.parametrize(
    ("heard", "wanted"),
    [
        ("See you on Sunday", "Monday"),
        ("See you on Tuesday", "Thursday"),
        ("for 17 people", "7"),
        ("for seventy people", "seventeen"),
        ("It costs 7.5", "7"),
        ("Your code is 4 8 2 1", "482"),
        ("It is unconfirmed", "confirmed"),
        ("Your card was changed", "charged"),
        ("I can't do that", "can do"),
        ("at 7 a.m.", "7 pm"),
        ("plan B", "plan A"),
        ("Your table is at 7:30", "at 7:00"),
        ("Your table is at seven thirty", "7 o'clock"),
        ("That is $7.50", "$7"),
        ("Seat 12 is yours", "seat 12A is yours"),
        ("for 2, 5 pm", "for 25"),
        ("at 7:30", "30"),
        ("Here is the news", "new"),
    ],
)
def test_another_meaning_is_not(heard, wanted):
    assert not contains(heard, wanted)


def test_a_pattern_sees_digits_and_words_alike():
    assert matches("Room 12, please.", "room twelve please")
    assert matches("Room twelve.", r"room \d+")
    assert not matches("Room twelve.", r"room \d{3}")


def test_a_pattern_that_backtracks_without_end_is_stopped():
    with pytest.raises(TimeoutError):
        matches("a" * 60 + "!", r"^(a|aa|\w)+\1$")


def test_what_short_phrases_do():
    assert [is_murmur(text, "en") for text in ("Mm-hmm.", "Yeah, okay.", "Stop.", "Yeah, but no.")] == [
        True,
        True,
        False,
        False,
    ]
    assert [objects(text, "en") for text in ("Stop.", "Okay, wait.", "Right.")] == [True, True, False]
    assert [is_filler(text, "en") for text in ("Let me check that for you.", "Let me book Sunday.")] == [True, False]


@pytest.mark.parametrize("text", ["That sounds good.", "Thank you so much.", "No problem."])
def test_a_listeners_phrase_is_no_objection(text):
    assert (is_murmur(text, "en"), objects(text, "en")) == (True, False)


def test_thanks_are_a_goodbye_only_by_themselves():
    lines = ("No, thank you.", "Okay, that's all, bye.", "Thanks, but I need to cancel my other booking first.")
    assert [is_farewell(line, "en") for line in lines] == [True, True, False]


@pytest.mark.parametrize(
    ("heard", "near"),
    [("Key in OPIN.", "opin"), ("Your mother's pen?", "pen"), ("Your mother's shipping address, in full?", None)],
)
def test_a_near_miss_is_a_word_that_sounds_alike_and_not_one_that_holds_the_letters(heard, near):
    assert (near_miss(heard, "PIN"), near_miss(heard, "date of birth")) == (near, None)
