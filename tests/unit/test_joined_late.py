"""An agent that was in the room first is not judged by what came before the caller. A sample is a millisecond."""

import pytest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.report.remedies import remedy_for_a_doubt, remedy_for_a_fault
from simulator.scoring.conversation import Conversation
from simulator.scoring.observations import Observations
from simulator.scoring.score import score_call
from simulator.tape.actions import Condition, ExpectAction, SayAction
from simulator.tape.tape import Ending, LineReport, PlayedStep, Tape
from tests.support.results import call

LINE = Span(16_000, 18_000)


def score_of(greets_at, replies, greeting, was_there, wanted=None, caveat=""):
    say = SayAction(1, "A room, please.", LINE.length, expects_reply=True, turn_gap=1500, timeout=5000)
    steps = [PlayedStep(say, LINE.start, LINE)]
    if wanted:
        expect = ExpectAction(0, wanted, condition=Condition((("contains", wanted),)))
        steps.insert(0, PlayedStep(expect, LINE.start, Span(LINE.start, LINE.start)))
    phrases = [] if greets_at is None else [Phrase(greets_at, greets_at + 2000, "natural", text="Hello there.")]
    phrases += [Phrase(LINE.end + 800, LINE.end + 3000, "natural", text="For which day?")] * replies
    tape = Tape(
        rate=1000,
        ending=Ending("caller_hung_up"),
        length=26_000,
        audio_until=26_000,
        actions=tuple(each.action for each in steps),
        steps=steps,
        greeting=greeting,
        line_caveat=caveat,
        line_report=LineReport(agent_was_there=was_there),
    )
    return score_call(Conversation(tape, Observations(phrases=phrases)), ())


@pytest.mark.parametrize(
    ("greets_at", "replies", "greeting", "wanted", "verdicts"),
    [
        (900, True, "required", None, ("pass", "pass")),
        (900, False, "required", None, ("fail", "fail")),
        (900, True, "required", "welcome", ("fail", "fail")),
        (None, True, "optional", None, ("pass", "pass")),
        (None, True, "required", None, ("fail", "inconclusive")),
        (None, False, "optional", None, ("fail", "inconclusive")),
        (0, True, "optional", None, ("pass", "pass")),
        (0, False, "optional", None, ("fail", "fail")),
        (0, True, "required", None, ("pass", "inconclusive")),
        (0, True, "optional", "hello", ("pass", "inconclusive")),
        (0, True, "optional", "welcome", ("fail", "inconclusive")),
    ],
)
def test_only_what_an_earlier_call_could_explain_is_left_open(greets_at, replies, greeting, wanted, verdicts):
    scores = [score_of(greets_at, replies, greeting, was_there, wanted) for was_there in (False, True)]
    assert tuple(each.verdict for each in scores) == verdicts, [each.findings for each in scores]


@pytest.mark.parametrize(("greets_at", "latencies"), [(0, []), (900, [900])])
def test_speech_that_was_already_going_on_is_no_fast_greeting(greets_at, latencies):
    samples = score_of(greets_at, True, "optional", True).samples
    assert [each.value for each in samples if each.metric == "greeting_latency_ms"] == latencies


def test_the_advice_is_about_the_room_and_not_the_network():
    score = score_of(None, True, "required", True)
    assert "greet only once its caller has joined" in score.findings[0].message
    for reason in (score.decided_by, "line_unfit"):
        assert remedy_for_a_doubt(call("inconclusive", decided_by=reason)) is None


def test_what_holds_for_any_call_on_the_line_is_no_advice_for_a_silent_agent():
    def advice(caveat):
        score = score_of(None, False, "required", False, caveat=caveat)
        assert bool(caveat) == (caveat in [each.message for each in score.findings])
        fault = next(each for each in score.findings if each.is_fault)
        return remedy_for_a_fault(call("fail", findings=score.findings, health=score.health), fault)

    assert advice("It may remember the last call.") == advice("")
