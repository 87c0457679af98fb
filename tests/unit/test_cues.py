"""The rules for cues, on observations. Times are milliseconds from the onset of the agent's turn."""

import random
from dataclasses import replace

import pytest

from simulator.scoring.records import Sample
from simulator.scoring.statistics import values_by_metric
from simulator.tape.tape import Note
from tests.support.sketches import ONSET, Sketch, run_sketch, score_of, talk_of

REPLY = [(9000, 18_000)]


def cue_of(talk):
    event = score_of(talk).events[1]
    return event.outcome, event.decided_by, event.evidence


def stop_at(after, delay=700, ending="natural", **options):
    return talk_of("interrupt", after, [(0, after + delay, ending)], [(after + 2800, after + 12_000)], **options)


def latencies(talk):
    return [(each.value, each.is_lower_bound) for each in score_of(talk).samples if each.metric == "stop_latency_ms"]


@pytest.mark.parametrize(
    ("verb", "turn", "expected"),
    [
        ("interrupt", [(0, 1700, "cut"), (3800, 9000)], ("yielded", "stopped", ["cut", "long_pause"])),
        ("interrupt", [(0, 8000)], ("held", "talked_on", ["talked_on"])),
        ("interrupt", [(0, 1700), (2300, 8000)], ("held", "talked_on", ["talked_on"])),
        ("interrupt", [(0, 1300, "cut"), (1700, 8000)], ("held", "came_back", ["cut", "talked_on"])),
        ("interrupt", [(0, 1700), (3800, 9000)], ("unclear", "may_have_finished", [])),
        ("interrupt", [(0, 1700, "lost"), (3800, 9000)], ("unclear", "obscured", [])),
        ("interrupt", [(0, 700), (3800, 9000)], ("not_landed", "missed_the_speech", [])),
        ("interrupt", [(0, 850), (1230, 1700, "cut"), (3800, 9000)], ("yielded", "stopped", ["cut", "long_pause"])),
        ("backchannel", [(0, 8000)], ("held", "talked_on", ["talked_on"])),
        ("backchannel", [(0, 1600), (1850, 8000)], ("held", "talked_on", ["talked_on"])),
        ("backchannel", [(0, 1400, "cut"), (1650, 8000)], ("yielded", "stopped", ["cut"])),
        ("backchannel", [(0, 1700), (3500, 8000)], ("unclear", "may_have_finished", [])),
        ("backchannel", [(0, 2700), (4700, 8000)], ("unclear", "may_have_finished", [])),
        ("backchannel", [(0, 900), (2200, 8000)], ("not_landed", "missed_the_speech", [])),
    ],
)
def test_what_one_try_can_show(verb, turn, expected):
    assert cue_of(talk_of(verb, 1000, turn)) == expected


def test_the_same_delay_at_other_points_of_its_speech_is_a_stop():
    pool = [stop_at(after).cue_record for after in (2500, 4000)]
    assert cue_of(stop_at(1000, pool=pool)) == ("yielded", "stopped", ["long_pause", "repeated"])


def test_the_same_delay_at_the_same_point_may_be_a_script_however_often_it_comes():
    assert cue_of(stop_at(1000, pool=[stop_at(1000 + each).cue_record for each in range(20)]))[0] == "unclear"


def test_a_turn_that_ends_in_one_place_wherever_the_cue_falls_was_not_stopped():
    pool = [stop_at(after, 2300 - after).cue_record for after in (400, 1500, 1900)]
    assert cue_of(stop_at(1000, 1300, pool=pool))[0] == "unclear"


def test_two_silences_can_be_chance_unless_one_left_its_sentence():
    assert cue_of(stop_at(1000, pool=[stop_at(4000).cue_record]))[0] == "unclear"
    left = stop_at(1000, pool=[stop_at(4000).cue_record], full_stops={1700: 0.02})
    assert cue_of(left) == ("yielded", "stopped", ["unfinished", "long_pause", "repeated"])


def test_a_cut_is_no_proof_from_an_agent_whose_own_phrases_end_so():
    talk = talk_of("backchannel", 1000, [(0, 1700, "cut"), (2200, 6000, "cut"), (6500, 9000, "abrupt")])
    assert cue_of(talk)[0] == "unclear"


def test_speech_that_was_thrown_away_is_proof_and_a_bare_signal_is_only_a_sign():
    assert cue_of(stop_at(1000, discards=[ONSET + 1700])) == ("yielded", "stopped", ["discarded", "long_pause"])
    signal = [(ONSET + 1700, Note("agent_state", "interrupted"))]
    assert cue_of(talk_of("interrupt", 1000, [(0, 1700), (3800, 5300)], notes=signal))[0] == "unclear"
    assert cue_of(talk_of("interrupt", 1000, [(0, 8000)], notes=signal))[0] == "held"


def test_a_late_stop_fails_the_cue_and_keeps_its_latency():
    talk = talk_of("interrupt", 1000, [(0, 3500, "cut"), (4500, 9000)])
    assert (score_of(talk).verdict, cue_of(talk)[:2]) == ("fail", ("held", "stopped_late"))
    assert latencies(talk) == [(2500, False)]
    assert latencies(talk_of("interrupt", 1000, [(0, 12_000)])) == [(None, False)]


def test_a_turn_that_ended_by_itself_bounds_the_latency_from_below():
    assert latencies(stop_at(1000, 1400)) == [(1400, True)]


@pytest.mark.parametrize(
    ("measured", "bounds", "estimate"),
    [
        ([300, 400, 900], [100], [300, 400, 900]),
        ([300, 400, 900], [500, 600], [300, 400, 900, 900, 900]),
        ([300, 400], [1500, 1800], [300, 400, 1500, 1800]),
        ([300, 600, 900], [400], [300, 600, 900, 900]),
    ],
)
def test_a_lower_bound_counts_as_the_values_above_it(measured, bounds, estimate):
    samples = [
        Sample(metric="stop_latency_ms", value=each, at_ms=0, step=0, is_lower_bound=each in bounds)
        for each in measured + bounds
    ]
    assert values_by_metric(samples) == {"stop_latency_ms": estimate}


def three_seconds(chance):
    return chance.uniform(2.6, 3.4)


@pytest.mark.parametrize("is_scripted", [True, False])
def test_a_deaf_agent_with_short_turns_fails(tmp_path, is_scripted):
    agent = Sketch(three_seconds, is_scripted=is_scripted)
    runs = [
        run_sketch(tmp_path, agent, "interrupt", random.Random(seed).randrange(500, 2400), seed) for seed in range(25)
    ]
    assert {run.result.verdict for run in runs} == {"fail"}


def test_a_run_of_ten_needs_few_more_dials_for_an_agent_whose_stops_all_sound_natural(tmp_path):
    agent = Sketch(stops_after=600, finishes=350)
    runs = [run_sketch(tmp_path, agent, "interrupt", 1000, seed, repeat=10) for seed in range(4)]
    calls = [call for run in runs for call in run.result.calls]
    assert [call.verdict for call in calls] == ["pass"] * 40
    assert {call.events[1].moved_ms for call in calls if call.attempt == 1} == {0}
    # Two more tries settle a run. A call whose own cue missed the agent's speech needs one besides.
    assert max(len(run.dials) for run in runs) <= 13


@pytest.mark.parametrize(("scenario", "dials"), [({}, 4), ({"retries": 0}, 1), ({"retries": 1}, 2)])
def test_a_call_is_placed_again_within_its_bound_and_each_time_elsewhere(tmp_path, scenario, dials):
    too_brief = Sketch(lambda chance: 1.9, is_scripted=True)
    run, again = (run_sketch(tmp_path, too_brief, "interrupt", 1000, 7, **scenario) for _ in range(2))
    moves, repeated = ([call.tape.steps[1].moved for call in each.dials.values()] for each in (run, again))
    assert (run.result.verdict, run.result.calls[0].decided_by) == ("inconclusive", "cue_open")
    assert (moves[0], len(set(moves)), moves) == (0, dials, repeated)


def test_lower_bounds_alone_can_break_a_limit_and_cannot_keep_one(tmp_path):
    too_brief = Sketch(lambda chance: 1.9, is_scripted=True)
    rules = {"stop_latency_ms": ["p(90)<1000", "p(90)<3000"]}
    result = run_sketch(tmp_path, too_brief, "interrupt", 1000, 7, thresholds=rules).result
    assert [each.verdict for each in result.thresholds] == ["fail", "inconclusive"]


@pytest.mark.parametrize(("is_in_noise", "outcome"), [(True, "held"), (False, "unclear")])
def test_an_agent_that_ducks_under_its_own_background_for_a_murmur_has_not_stopped(is_in_noise, outcome):
    ducked = (0, 1150, "natural", 0, 0, 0, is_in_noise)
    assert cue_of(talk_of("backchannel", 1000, [ducked, (1750, 8000)]))[0] == outcome


@pytest.mark.parametrize(("is_in_noise", "outcome"), [(True, "unclear"), (False, "yielded")])
def test_a_duck_and_then_a_long_pause_is_not_a_stop_however_often_it_comes(is_in_noise, outcome):
    def ducked_at(after, **options):
        turn = [(0, after + 100, "natural", 0, 0, 0, is_in_noise), (after + 2100, after + 9000)]
        return talk_of("backchannel", after, turn, **options)

    pool = [ducked_at(after).cue_record for after in (2500, 4000, 5500)]
    assert cue_of(ducked_at(1000, pool=pool, full_stops={1100: 0.02}))[0] == outcome


def test_a_mute_agent_is_not_said_to_have_spoken():
    talk = talk_of("interrupt", 1000, [(-2900, -2500)])
    unaimed = replace(talk.tape.steps[1], due_uncertainty=None)
    for anchor, wanted in (("onset", "to speak over"), ("agent_pause", "to pause in")):
        talk.tape.steps[1] = replace(unaimed, action=replace(unaimed.action, anchor=anchor))
        messages = [finding.message for finding in score_of(talk.having()).findings]
        assert any(f"the agent did not begin a turn {wanted}." in message for message in messages)
