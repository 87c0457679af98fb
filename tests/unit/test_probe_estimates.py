import random

import pytest

from simulator.experiments.probes import names
from simulator.experiments.probes.estimates import from_staircase, from_waits
from simulator.experiments.probes.limits import change_in, judge_limit
from simulator.experiments.records import CurvePoint, ProbeResult
from simulator.experiments.staircase import Staircase, YesOrNo
from simulator.spec.scenario.threshold import Threshold


def points(*trials):
    return [CurvePoint(x=x, happened=happened, call="a", at_ms=0) for x, happened in trials]


def searched(says_yes, rounds=5):
    trials = []
    for _ in range(rounds):
        trials += [YesOrNo(x, says_yes(x)) for x in Staircase(40, 1200, 10, trials).next_points(6)]
    return from_staircase(names.MIN_SPEECH, Staircase(40, 1200, 10, trials), points(*trials))


def test_a_noisy_threshold_is_found_and_its_interval_holds_it():
    chance, found = random.Random(1), []
    for truth in range(200, 1000, 20):
        found.append((truth, searched(lambda x, truth=truth: x > truth + chance.gauss(0, 30))))
    assert sum(abs(probe.value - truth) <= 50 for truth, probe in found) >= 38
    assert sum(probe.low <= truth <= probe.high for truth, probe in found) >= 38


def test_one_wrong_reading_does_not_mislead_the_search():
    readings = iter([True] + [False] * 100)
    assert searched(lambda x: next(readings) or x > 700).value == pytest.approx(700, abs=20)


@pytest.mark.parametrize(("always", "low", "high"), [(False, 1200, None), (True, None, 40)])
def test_a_threshold_beyond_the_range_is_not_found_and_has_one_bound(always, low, high):
    probe = searched(lambda x: always)
    assert (probe.outcome, probe.value, probe.low, probe.high) == ("not_found", None, low, high)


def test_a_wait_is_the_median_and_one_slow_turn_does_not_move_it():
    waits = [790, 800, 810, 805, 795, 800, 815, 785, 800, 2900]
    probe = from_waits(names.ENDPOINTING, points(*((each, True) for each in waits)), 0)
    assert (probe.value, probe.low, probe.high) == (800, 775, 830)


def test_five_waits_give_no_interval():
    probe = from_waits(names.ENDPOINTING, points(*[(800, True)] * 5), 0)
    assert (probe.low, probe.high) == (None, None)


def test_a_silence_that_outlasts_us_is_not_found_but_one_that_we_cut_short_shows_nothing():
    never = from_waits(names.IDLE_PROMPT, points((30_000, False), (60_000, False)), 2500)
    assert (never.outcome, never.low, never.high) == ("not_found", 60_000, None)
    slow = from_waits(names.IDLE_PROMPT, points(*[(30_000, False)] * 9, *[(45_000, True)] * 7), 2500)
    assert slow.value == 45_000


def probe(value, low, high):
    return ProbeResult(value=value, low=low, high=high, unit="ms", outcome="not_found" if value is None else "found")


@pytest.mark.parametrize(
    ("found", "rule", "verdict"),
    [
        (probe(820, 790, 850), "min>=700", "pass"),
        (probe(820, 790, 850), "max<700", "fail"),
        (probe(820, 790, 850), "min>=800", "inconclusive"),
        (probe(None, 60_000, None), "max<15000", "fail"),
        (probe(None, None, 280), "max<300", "pass"),
        (probe(None, None, None), "max<300", "inconclusive"),
        (ProbeResult(unit="ms"), "min>=0", "inconclusive"),
    ],
)
def test_a_threshold_goes_by_the_whole_interval(found, rule, verdict):
    assert judge_limit(found, Threshold.parse(rule)) == verdict


@pytest.mark.parametrize(
    ("after", "outcome"),
    [
        (probe(850, 830, 870), "unchanged"),
        (probe(500, 480, 520), "changed"),
        (probe(1100, 1080, 1120), "changed"),
        (probe(1000, 700, 1300), "too_few"),
        (probe(820, 300, 1300), "too_few"),
        (probe(None, 8000, None), "changed"),
        (ProbeResult(unit="ms"), "too_few"),
    ],
)
def test_a_baseline_fails_on_a_sure_change_either_way(after, outcome):
    assert change_in("endpointing_ms", probe(800, 780, 820), after) == outcome
