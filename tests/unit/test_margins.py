"""A figure whose uncertainty spans its limit decides nothing, and every other still does. A sample is a millisecond."""

from dataclasses import replace

import pytest

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CallResult
from simulator.scoring.conversation import Conversation
from simulator.scoring.observations import Observations
from simulator.scoring.records import Sample
from simulator.scoring.score import score_call
from simulator.scoring.statistics import breaches
from simulator.suites import mark_trials
from simulator.tape.actions import Condition, ExpectAction, RenderedTrial, SayAction
from simulator.tape.tape import Ending, LineReport, PlayedStep, Tape
from tests.support.results import call, plan_of
from tests.support.sketches import talk_of

STARVED, ORDINARY = 1254, 60
LINE = Span(1000, 6000)


def exchange(*speech, unsure, check=None, length=30_000, ending="caller_hung_up", pauses=(), **tape):
    """A greeting, and one line with a timeout of 5 s. Speech counts from its end, and lasts 2 s."""
    say = SayAction(0, "Hello?", LINE.length, expects_reply=True, turn_gap=1500, timeout=5000, pauses=pauses)
    phrases = [Phrase(LINE.end + at, LINE.end + at + 2000, "natural", 5, 5, text="Yes.") for at in speech]
    steps = [PlayedStep(say, LINE.start, LINE)]
    if check:
        silence = 4000 * (check == "silence")
        expect = ExpectAction(
            1, check, silence=silence, timeout=4000 - silence, condition=Condition(((check, "true"),))
        )
        over = phrases[0].end + 100 if phrases else LINE.end + 5300
        steps.append(PlayedStep(expect, over, Span(over, LINE.end + length)))
    made = Tape(
        rate=1000,
        ending=Ending(ending),
        length=LINE.end + length,
        actions=tuple(played.action for played in steps),
        steps=steps,
        audio_until=LINE.end + length,
        line_uncertainty=unsure,
        **tape,
    )
    return Conversation(made, Observations(phrases=[Phrase(0, 100, text="Hi."), *phrases]))


def verdict_of(talk):
    score = score_call(talk, ())
    said = " ".join(finding.message for finding in score.findings)
    assert (score.verdict == "inconclusive") == ("too close to tell" in said), said
    assert (score.verdict == "fail") == any(finding.is_fault for finding in score.findings)
    return score.verdict


def verdicts_of(talk_with):
    return tuple(verdict_of(talk_with(unsure)) for unsure in (ORDINARY, STARVED))


@pytest.mark.parametrize(
    ("stop", "verdicts"),
    [
        (300, ("pass", "pass")),
        (1500, ("pass", "inconclusive")),
        (2020, ("inconclusive", "inconclusive")),
        (2500, ("fail", "inconclusive")),
        (3400, ("fail", "fail")),
        (9000, ("fail", "fail")),
    ],
)
def test_an_interrupts_within(stop, verdicts):
    turn, reply = [(0, 1500 + stop, "cut")], [(max(3500, 1500 + stop) + 1600, 14_000)]
    assert verdicts_of(lambda unsure: talk_of("interrupt", 1500, turn, reply, line_uncertainty=unsure)) == verdicts


def test_a_cue_that_is_too_close_to_tell_is_unclear_and_keeps_its_latency():
    score = score_call(talk_of("interrupt", 1500, [(0, 4000, "cut")], [(6000, 9000)], line_uncertainty=STARVED), ())
    (latency,) = (each for each in score.samples if each.metric == "stop_latency_ms")
    assert (score.events[1].outcome, score.counted, latency.value) == ("unclear", False, 2500)


@pytest.mark.parametrize(
    ("onset", "verdicts"),
    [
        (-4000, ("fail", "inconclusive")),  # it may have begun together with the line
        (-2500, ("fail", "fail")),
        (-900, ("fail", "inconclusive")),
        (-200, ("pass", "inconclusive")),
        (900, ("pass", "pass")),
        (4500, ("pass", "inconclusive")),
        (5500, ("fail", "inconclusive")),
        (7000, ("fail", "fail")),
    ],
)
def test_a_takeover_and_a_replys_timeout(onset, verdicts):
    assert verdicts_of(lambda unsure: exchange(onset, unsure=unsure)) == verdicts


def test_a_takeover_in_a_late_pause():
    pauses = (Span(3500, 4500),)
    assert verdicts_of(lambda unsure: exchange(-1000, unsure=unsure, pauses=pauses)) == ("fail", "inconclusive")


@pytest.mark.parametrize(
    ("length", "ending", "verdicts"),
    [
        (5300, "caller_hung_up", ("fail", "inconclusive")),
        (9000, "caller_hung_up", ("fail", "fail")),
        (4500, "agent_hung_up", ("fail", "fail")),
    ],
)
def test_a_reply_that_never_came_may_still_have_been_in_the_buffer(length, ending, verdicts):
    assert verdicts_of(lambda unsure: exchange(unsure=unsure, length=length, ending=ending)) == verdicts


def test_the_words_of_a_reply_that_may_have_been_in_time_are_not_missed():
    assert verdicts_of(lambda unsure: exchange(unsure=unsure, length=5400, check="contains")) == (
        "fail",
        "inconclusive",
    )


@pytest.mark.parametrize(
    ("silence", "verdicts"),
    [
        (2000, ("fail", "fail")),
        (3500, ("fail", "inconclusive")),
        (4500, ("pass", "inconclusive")),
        (6000, ("pass",) * 2),
    ],
)
def test_an_expected_silence(silence, verdicts):
    assert verdicts_of(lambda unsure: exchange(900, 2900 + silence, unsure=unsure, check="silence")) == verdicts


@pytest.mark.parametrize(
    ("after", "ending", "verdicts"),
    [
        (500, "agent_hung_up", ("pass", "pass")),
        (3500, "agent_hung_up", ("pass", "inconclusive")),
        (4500, "agent_hung_up", ("fail", "inconclusive")),
        (6000, "agent_hung_up", ("fail", "fail")),
        (4020, "caller_hung_up", ("fail", "inconclusive")),
    ],
)
def test_a_late_hang_up(after, ending, verdicts):
    options = {"check": "hangup", "length": 2900 + after, "ending": ending}
    assert verdicts_of(lambda unsure: exchange(900, unsure=unsure, **options)) == verdicts


@pytest.mark.parametrize(("onset", "verdict"), [(200, "inconclusive"), (2000, "fail")])
def test_a_required_greeting(onset, verdict):
    say = SayAction(0, "Hello?", 100, turn_gap=1500)
    options = {"actions": (say,), "steps": [PlayedStep(say, 10_300, Span(10_300, 10_400))], "greeting": "required"}
    made = Tape(rate=1000, ending=Ending("caller_hung_up"), length=20_000, line_uncertainty=STARVED, **options)
    phrases = [Phrase(11_000 + onset, 15_000)]
    assert verdict_of(Conversation(made, Observations(phrases=phrases))) == verdict


def test_a_trials_window_and_that_an_unmarked_trial_never_passes():
    def tried(unsure):
        talk = exchange(1600, unsure=unsure)
        say = replace(talk.tape.actions[0], trials=(RenderedTrial("duplexact/take-turn/immediate"),))
        talk = talk.having(phrases=[replace(talk.timeline.phrases[-1], text="We open at nine today.")])
        tape = talk.tape.model_copy(update={"actions": (say,), "steps": [PlayedStep(say, 0, LINE)]})
        return replace(talk, tape=tape, mark_trials=mark_trials)

    assert verdicts_of(tried) == ("fail", "inconclusive")
    assert score_call(replace(tried(ORDINARY), mark_trials=None), ()).decided_by == "trial_open"


def test_a_sure_fault_stands_beside_one_that_is_not():
    score = score_call(exchange(-900, 2500, unsure=STARVED, check="silence"), ())
    assert (score.verdict, [each.blame for each in score.findings]) == ("fail", ["simulator", "agent"])


@pytest.mark.parametrize(("speech", "check"), [((), None), ((900,), "silence"), ((900,), "hangup")])
def test_a_wait_on_a_frozen_socket_neither_passes_nor_fails(speech, check):
    report = LineReport(freezes=(Span(9000, 16_000),))
    score = score_call(exchange(*speech, unsure=0, check=check, line_report=report), ())
    assert (score.verdict, "answered no ping for 7.0 s" in score.findings[0].message) == ("inconclusive", True)


def test_a_freeze_that_the_reply_outlasted_is_no_doubt():
    assert verdict_of(exchange(4000, unsure=0, line_report=LineReport(freezes=(Span(4000, 10_000),)))) == "pass"


@pytest.mark.parametrize(
    ("check", "verdict", "outcome"), [("hangup", "inconclusive", None), (None, "pass", "answered")]
)
def test_a_leaving_that_may_be_a_crash_does_not_meet_a_hang_up(check, verdict, outcome):
    options = {
        "length": 3400,
        "ending": "agent_hung_up",
        "line_report": LineReport(hang_up_doubt="it may have crashed"),
    }
    score = score_call(exchange(900, unsure=0, check=check, **options), ())
    assert (score.verdict, score.events[-1].outcome) == (verdict, outcome)


def run_of(samples, rules=None, *, of_the_run=False, baseline=None):
    thresholds = {samples[0].metric: rules} if rules else {}
    plan = plan_of(len(samples), thresholds) if of_the_run else plan_of(len(samples), thresholds=thresholds)
    return conclude(plan, [call(samples=[each]) for each in samples], baseline=baseline)


def times(values, unsure, metric="stop_latency_ms", **fields):
    return [Sample(metric=metric, value=each, at_ms=0, step=0, uncertainty_ms=unsure, **fields) for each in values]


@pytest.mark.parametrize("of_the_run", [False, True])
@pytest.mark.parametrize("statistic", ["min", "med", "avg", "p(90)", "max"])
def test_every_statistic_is_judged_with_its_uncertainty(statistic, of_the_run):
    rules = [f"{statistic}{limit}" for limit in ("<500", "<1500", "<2500", "<3500", ">500", ">1500", ">3500")]
    sure, starved = (run_of(times([1900, 2000, 2100], each), rules, of_the_run=of_the_run) for each in (20, STARVED))
    assert [each.verdict[0] for each in sure.thresholds] == list("ffppppf")
    assert [each.verdict[0] for each in starved.thresholds] == list("fiippif")
    assert sum("too close to tell" in each for each in starved.warnings) == 3


def test_a_count_a_floor_of_zero_and_what_never_came_keep_their_verdicts():
    result = run_of(times([10, 20, None], STARVED), ["count>=3", "min>=0", "max<9000"])
    assert [each.verdict for each in result.thresholds] == ["pass", "pass", "fail"]


def test_lower_bounds_break_only_a_limit_that_they_are_surely_above():
    result = run_of(times([2000] * 3, STARVED, is_lower_bound=True), ["max<500", "max<1500"])
    assert [each.verdict for each in result.thresholds] == ["fail", "inconclusive"]


def thresholds_on(talks, thresholds):
    identity = call().model_dump(include={"id", "scenario", "persona", "seed", "recording", "ended_at"})
    calls = [CallResult(**identity, **dict(score_call(talk, ()))) for talk in talks]
    result = conclude(plan_of(len(calls), thresholds, steps=[{"say": "Hello?"}]), calls)
    return [each.verdict for each in result.thresholds]


@pytest.mark.parametrize(("unsure", "verdict"), [(0, "pass"), (ORDINARY, "pass"), (STARVED, "inconclusive")])
def test_times_with_no_uncertainty_of_their_own_have_the_lines(unsure, verdict):
    rules = {"overlap_by_agent_ms": ["max<=0"], "dead_air_ms": ["max<1500"], "inner_gap_ms": ["max<=0"]}
    assert thresholds_on([exchange(900, unsure=unsure)], rules) == [verdict, verdict, "pass"]


def test_a_rate_is_judged_with_each_unsure_reading_going_either_way():
    talks = [exchange(onset, unsure=STARVED) for onset in (900, 900, 900, 5500)]
    rules = {"answered": ["rate>=0.7", "rate>=0.9"], "response_latency_ms": ["max<5500"]}
    assert thresholds_on(talks, rules) == ["pass", "inconclusive", "inconclusive"]


@pytest.mark.parametrize(
    ("rules", "blames"), [(["max<500"], ["agent"]), (["max<1500"], ["simulator"]), (["max<1500", "max<500"], ["agent"])]
)
def test_a_sample_is_the_agents_miss_only_if_it_is_surely_beyond_a_limit(rules, blames):
    found = breaches(times([2000], STARVED), [("stop_latency_ms", rule) for rule in rules], [])
    assert [each.blame for each in found] == blames
    assert ("may be off by 1254 ms" in found[0].message) == (blames == ["simulator"])


@pytest.mark.parametrize(
    ("after", "unsure", "verdict"),
    [
        (900, ORDINARY, "fail"),
        (510, ORDINARY, "pass"),
        (900, STARVED, "inconclusive"),
        (510, STARVED, "inconclusive"),
        (3000, STARVED, "fail"),
    ],
)
def test_a_change_from_the_baseline(after, unsure, verdict):
    result = run_of(times([after] * 3, unsure), baseline=run_of(times([500] * 3, ORDINARY)))
    assert result.baseline.verdict == verdict
    assert any("too close to tell" in each for each in result.warnings) == (verdict == "inconclusive")
