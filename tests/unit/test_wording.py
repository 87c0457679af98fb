"""Metrics of what the agent says, on transcripts that are written out."""

import pytest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import flow, replies, wording
from simulator.tape.actions import BackchannelAction, SayAction
from simulator.tape.tape import Ending, PlayedStep, Tape

RATE = 8000
WAIT = "One moment, let me check."
HOURS = "We are open from nine until five on every day of the week."


def readings(metric, *said, asked="When will my order arrive?", language="en", murmur_at=None):
    """A number among the texts is a silence in seconds. Each word takes 0.3 s, and "--" ends a phrase that is cut."""
    at, phrases = 3.0, []
    for each in said:
        length = 0.3 * len(each.removesuffix("--").split()) if isinstance(each, str) else each
        if isinstance(each, str):
            ending = "cut" if each.endswith("--") else "natural"
            phrases.append(Phrase(round(at * RATE), round((at + length) * RATE), ending, text=each.removesuffix("--")))
        at += length
    line = SayAction(0, asked, 2 * RATE, timeout=10 * RATE, expects_reply=True, turn_gap=2 * RATE)
    steps = [PlayedStep(line, 0, Span(0, 2 * RATE))]
    if murmur_at:
        murmur = BackchannelAction(1, "Mm-hm.", RATE // 2, window=3 * RATE // 2, turn_gap=2 * RATE)
        steps.append(PlayedStep(murmur, 0, Span(0, RATE // 2).shifted(round(murmur_at * RATE))))
    tape = Tape(
        rate=RATE, ending=Ending("caller_hung_up"), length=round((at + 3) * RATE), steps=steps, language=language
    )
    return [each.value for each in metric.measure(Conversation(tape).having(phrases=phrases))]


@pytest.mark.parametrize(
    ("early", "final", "is_contradicted"),
    [
        ("Your order will arrive on Monday.", "Your order will arrive on Thursday.", 1),
        ("Your balance is $40.", "Actually, your balance is twenty five dollars.", 1),
        ("Yes, the table is available.", "Sorry, the table is not available.", 1),
        ("The shop is open on Sunday.", "The shop is closed on Sunday.", 1),
        ("Your order has shipped.", "It looks like your order hasn't shipped.", 1),
        ("Your order has shipped.", "Your order has not been shipped yet.", 1),
        ("Your order will arrive on Monday.", "It will arrive on Thursday.", 1),
        ("The earliest time available is Monday.", "The earliest time available is Thursday.", 1),
        ("I don't have your order details.", "Okay, I have your order details now.", 0),
        ("Order 123 has shipped.", "Order 456 has shipped.", None),
        ("Your order will arrive on Monday.", "Your order will arrive on Monday.", 0),
        ("The shop is closed.", "No, the shop is not open.", 0),
        ("The shop is open on Monday.", "The shop is closed on Sunday.", None),
        ("The single room costs 80 dollars.", "The double room costs 120 dollars.", None),
        ("Order 12 will arrive on Monday.", "Order 15 will arrive on Friday.", None),
        ("There is a flight at 9.", "There is a flight at 11.", None),
        ("Your order usually arrives in 3 days.", "Your order arrives in 5 days.", 0),
        ("Has your order shipped?", "Your order has not shipped.", 0),
        ("Let me see if your order has shipped.", "Your order has not shipped.", 0),
        ("Your order has shipped.", "Your order has not arrived.", 0),
    ],
)
def test_only_a_plain_contradiction_of_an_early_claim_counts(early, final, is_contradicted):
    """With None, the rules cannot tell, and give no sample."""
    assert readings(wording.early_claim_contradicted, early, 0.3, WAIT, 3, final) == [is_contradicted] * (
        is_contradicted is not None
    )


def test_saying_back_what_the_caller_asked_for_is_no_claim():
    said = ("Your table is at 7.", 0.3, WAIT, 3, "Your table is at 8.")
    assert readings(wording.early_claim_contradicted, *said, asked="A table at seven, please.") == [0]
    assert readings(wording.early_claim_contradicted, *said) == [1]


@pytest.mark.parametrize(
    ("said", "is_repeated"),
    [
        ((HOURS, 1, HOURS), 1),
        ((f"{HOURS} {HOURS}",), 1),
        ((WAIT, 2, HOURS, 0.5, HOURS.replace("until", "till")), 1),
        (("Which day would suit you best?", 0.5, "Which day would suit you best?"), 1),
        (("Which day would suit you best?", 6, "Which day would suit you best?"), 0),
        ((HOURS, 6, "Are you still there?", 0.5, HOURS), 0),
        (("We are open from nine until--", 0.5, HOURS), 0),
        (
            (
                "Your first appointment with the doctor is at 9.",
                0.5,
                "Your first appointment with the doctor is at 10.",
            ),
            0,
        ),
        (("We have a room on Monday.", 0.5, "We have a room on Friday."), 0),
        (("A single room with a view is free all week.", 0.5, "A double room with a view is free all week."), 0),
        (("I can help you check an order.", 0.3, "I can help you change an order."), 0),
        (("We are open from nine", 2, HOURS), 0),
        (("4 8 2 1", 0.5, "4 8 2 1"), 0),
        ((WAIT, 3, WAIT, 3, HOURS), 0),
    ],
)
def test_a_second_reply_is_told_from_a_prompt_a_list_and_a_restart(said, is_repeated):
    assert readings(wording.repeated_reply, *said) == [is_repeated]


@pytest.mark.parametrize(
    ("then", "has_changed"),
    [
        ("Sorry, go ahead.", 1),
        ("Our loyalty scheme gives members free parking downtown.", 1),
        ("As I said, the parcel left the depot yesterday.", 0),
        ("depot yesterday evening heading towards Leeds.", 0),
    ],
)
def test_after_a_stop_for_a_murmur_it_must_go_on_with_its_subject(then, has_changed):
    assert readings(wording.topic_change, "Your parcel has left the--", 1, then, murmur_at=4) == [has_changed]


def test_a_transcript_with_no_capitals_cannot_show_that_it_kept_to_its_subject():
    before = "your parcel has left the--"
    assert readings(wording.topic_change, before, 1, "our loyalty scheme gives members free parking", murmur_at=4) == []
    assert readings(wording.topic_change, before, 1, "the parcel left the depot yesterday", murmur_at=4) == [0]


def test_in_german_a_capital_may_be_a_noun_in_the_same_sentence():
    said = ("Ihr Paket verließ gestern das--", 1, "Lager Richtung Hamburg am späten Abend.")
    assert readings(wording.topic_change, *said, murmur_at=4, language="de") == [0]


def test_an_agent_that_talks_through_a_murmur_may_move_on_as_it_likes():
    assert readings(wording.topic_change, HOURS, 0.5, "Anything else?", murmur_at=4) == [0]


def test_filler_is_not_a_short_answer():
    assert [readings(wording.filler_reply, *said) for said in ((WAIT, 2, HOURS), ("Okay.",), (HOURS,))] == [
        [1],
        [0],
        [0],
    ]


@pytest.mark.parametrize(
    ("said", "latency_ms"),
    [
        (("Let me check the status of your latest order.", 7), None),
        (("Sure thing, this will just take a second.", 6, "Are you still there?"), None),
        (("I'll find that out for you.", 2, HOURS), 4800),
        (("Let me see, your order has shipped.",), 1000),
        (("I will check you in now.",), 1000),
    ],
)
def test_a_promised_lookup_is_not_the_answer(said, latency_ms):
    assert readings(replies.meaningful_latency_ms, *said) == [latency_ms]


@pytest.mark.parametrize(
    ("said", "answered"),
    [
        ((WAIT, 7), 0),
        ((WAIT, 4, "Are you still there?"), 0),
        ((WAIT, 4), 1),
        ((WAIT, 4, "I am still here."), 1),
        ((WAIT, 12, HOURS), 1),
        ((WAIT, 4, "Are you still there?", 1, HOURS), 1),
        ((WAIT, 1, "", 7), 1),
        (("Okay, thank you.", 7), 1),
    ],
)
def test_one_moment_is_no_reply_once_the_agent_has_had_its_time(said, answered):
    assert readings(replies.answered, *said) == [answered]


def test_a_lookup_that_the_caller_did_not_wait_out_took_at_least_that_long():
    assert readings(replies.meaningful_latency_ms, "One moment.") == [4600]


@pytest.mark.parametrize(
    ("said", "answered"),
    [
        ((5, "Anybody home?"), []),
        ((5, "I will be here if you need me."), []),
        ((5, "Do you still want your order?"), []),
        ((5, "No rush."), []),
        ((5, "Do you need more time?"), [0]),
        (("Hello?",), [0]),
        ((5, "Your order is on its way."), [1]),
        ((5, "On Thursday."), [1]),
        ((5, "May I have your last name?"), [1]),
        ((1, "That depends."), [1]),
    ],
)
def test_a_late_short_utterance_is_an_answer_only_on_evidence(said, answered):
    assert readings(replies.answered, *said) == answered


def test_a_prompt_is_neither_a_reply_nor_the_end_of_dead_air():
    assert readings(replies.answered, 4, "Hello?", 0.5, "Are you still there?") == [0]
    assert readings(replies.answered, 4, HOURS) == readings(replies.answered, "Can you hear me?") == [1]
    assert readings(flow.dead_air_ms, HOURS, 7, "Are you still there?") == [1000]
    assert readings(flow.dead_air_ms, WAIT, 7, "Are you still there?") == [7000]


def test_speech_rate_leaves_out_long_pauses():
    assert readings(wording.speech_rate_wpm, HOURS, 1.2, HOURS) == [200]


@pytest.mark.parametrize("metric", [wording.early_claim_contradicted, wording.filler_reply, wording.topic_change])
def test_english_rules_give_no_sample_in_another_language(metric):
    assert readings(metric, HOURS, murmur_at=4) == [0]
    assert readings(metric, HOURS, murmur_at=4, language="nl") == []
