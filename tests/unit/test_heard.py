"""What the agent heard, against what the caller said."""

import pytest

from simulator.scoring.checks.word_match import contains_exactly
from simulator.tape.inside import HeardWords
from tests.support.inside import messages_of, score_of

REFILL = [{"say": "Please refill 6 0 5, 2 2 4."}, {"expect": {"heard": "605224"}}]
TWO = [{"say": "I would like a room on Friday."}, {"say": "No, make it Monday."}]


def errors_of(score):
    return [each.value for each in score.samples if each.metric == "heard_word_error"]


def heard_in(score):
    return [each.agent_heard for each in score.events if each.kind == "say"]


@pytest.mark.parametrize(
    "number",
    [
        "605224",
        "605,224",
        "605-224",
        "605.224",
        "6.05.224",
        "60.52.24",
        "605, 224",
        "60, 52, 24",
        "6 0 5 2 2 4",
        "six oh five, two two four",
        "Six zero five. Two two four",
        "six oh five two twenty-four",
        "six zero five double two four",
        "six hundred and five thousand two hundred and twenty-four",
    ],
)
def test_a_number_matches_however_it_is_written(number):
    score = score_of(REFILL, heard=[(12_400, f"please refill {number}")])
    assert (score.verdict, errors_of(score)) == ("pass", [0])


@pytest.mark.parametrize("number", ["605242", "60522", "1605224", "6 0 5 2 2 4 1", "605 to 24"])
def test_another_number_fails_and_is_shown_beside_what_was_said(number):
    score = score_of(REFILL, heard=[(12_400, f"Refill {number}.")])
    assert score.verdict == "fail"
    assert f'said "Please refill 6 0 5, 2 2 4." and it heard "Refill {number}."' in messages_of(score)


def test_a_misspelling_is_the_agents_own_and_is_not_forgiven():
    steps = [{"say": "This is Marian."}, {"expect": {"heard": "Marian"}}]
    assert [score_of(steps, heard=[(12_400, each)]).verdict for each in ("it's MARIAN!", "Marion")] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("habit", "line", "wanted", "right", "wrong"),
    [
        (
            "corrects-itself",
            "Book it for Friday.",
            "for Friday",
            ["Book it for Thursday. Sorry, I mean Friday.", "for thursday so I mean friday", "Book it for Friday."],
            ["Book it for Thursday.", "Book it for Thursday, sorry, I mean Monday.", "Book it Thursday, I mean Friday"],
        ),
        (
            "spells-names",
            "My name is Sam Lee and I need a room.",
            "Sam Lee and I need",
            ["My name is Sam Lee, L-E-E, and I need a room.", "My name is Sam Lee LEE and I need a room."],
            ["My name is Pam Lee, L-E-E, and I need a room.", "My name is Sam Lee, L-E-E."],
        ),
        (
            "groups-digits",
            "Rooms 101 102 103, please.",
            "102",
            ["Rooms 101102103 please.", "Rooms one zero one, one zero two, one zero three, please."],
            ["Rooms 101105103 please.", "Rooms 1011072103 please."],
        ),
    ],
)
def test_words_that_a_habit_splits_are_heard_where_they_were_said(habit, line, wanted, right, wrong):
    steps = [{"say": line}, {"expect": {"heard": wanted}}]
    verdicts = [score_of(steps, heard=[(12_400, each)], habits=[habit]).verdict for each in (*right, *wrong)]
    assert verdicts == ["pass"] * len(right) + ["fail"] * len(wrong)


def test_a_habit_does_not_pass_words_that_were_never_in_the_line():
    steps, heard = (
        [{"say": "Book it for Friday."}, {"expect": {"heard": "Book Friday"}}],
        "Book it for Thursday, Friday",
    )
    assert score_of(steps, heard=[(12_400, heard)], habits=["corrects-itself"]).verdict == "fail"


def test_with_no_transcript_it_is_inconclusive_and_says_how_to_get_one():
    score = score_of(REFILL, transcript_advice="Turn it on.")
    assert (score.verdict, heard_in(score), errors_of(score)) == ("inconclusive", [None], [])
    assert messages_of(score).endswith("it reported no transcript. Turn it on.")


def test_a_line_that_it_did_not_hear_fails_unless_its_transcript_may_be_missing():
    steps, heard = [*TWO, {"expect": {"heard": "Monday"}}], [(12_400, TWO[0]["say"])]
    score = score_of(steps, heard=heard)
    assert (score.verdict, errors_of(score), "it heard nothing" in messages_of(score)) == ("fail", [0, 1], True)
    assert score_of(steps, heard=heard, transcript_gap="spans were lost").verdict == "inconclusive"
    assert score_of([*steps, "hangup"], heard=heard, length=22_500).verdict == "inconclusive"


def test_only_that_line_counts_unless_the_check_says_all():
    heard = [(12_400, "A room on Friday."), (22_400, "Make it Monday.")]
    assert score_of([*TWO, {"expect": {"heard": "Friday"}}], heard=heard).verdict == "fail"
    assert score_of([*TWO, {"expect": {"heard": "Friday", "turn": "all"}}], heard=heard).verdict == "pass"


@pytest.mark.parametrize(
    "heard",
    [
        [(11_000, "I would like"), (12_400, "a room on Friday."), (22_400, "No, make it Monday.")],
        [(21_000, "I would like a room on Friday."), (22_400, "No, make it Monday.")],  # late
        [(22_400, "I would like a room on Friday. No, make it Monday.")],  # as one
    ],
)
def test_each_line_gets_its_own_words_however_they_come(heard):
    assert heard_in(score_of(TWO, heard=heard)) == [each["say"] for each in TWO]


def test_a_line_that_is_said_twice_and_heard_once_was_heard_the_second_time():
    assert heard_in(score_of([TWO[1]] * 2, heard=[(22_400, "No, make it Monday.")])) == ["", "No, make it Monday."]


def test_two_sources_do_not_say_everything_twice():
    spans = [HeardWords("spans", "Please refill 605224.", 12_300)]
    assert errors_of(score_of(REFILL, heard=[(12_400, "Please refill 605224.")], transcripts=spans)) == [0]
    assert score_of(REFILL, transcripts=spans).verdict == "pass"


def test_the_word_error_counts_wrong_missing_and_extra_words_and_no_pause_or_filler():
    steps = [{"say": "I would like [pause 1s] a room on Friday, please."}]
    assert errors_of(score_of(steps, heard=[(12_400, "Um, I'd like a broom Friday, please, sir")])) == [3 / 8]


def test_words_that_were_masked_as_a_credential_are_not_misheard():
    score = score_of(REFILL, heard=[(12_300, "Please refill ***.")])
    assert (score.verdict, errors_of(score)) == ("inconclusive", [])


@pytest.mark.parametrize(("heard", "wanted"), [("veintiún días", "21"), ("ciento veintiun días", "121")])
def test_a_spanish_number_that_is_shortened_before_a_noun_matches(heard, wanted):
    assert contains_exactly(heard, wanted, "es")


def test_where_a_space_falls_is_no_word_error():
    steps = [{"say": "I do not want the checkup right now any more."}]
    assert errors_of(score_of(steps, heard=[(12_400, "We do not want the check up right now anymore")])) == [1 / 10]
