"""Every kind of agent and line gets the right verdict, and its figures are near the truth."""

import math

import pytest

from simulator.scoring.statistics import percentile
from tests.support.conditions import CONDITIONS, TARGETS_MS, drift_ms, try_condition

SEEDS = range(2)  # one for each rate, to keep the suite short. The benchmark places 8 others.
WORST_CUT_IN_AMBIENCE_MS = 80  # what it must not get worse than, while it misses its target


@pytest.mark.sweep
@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda condition: condition.name)
def test_no_false_pass_and_no_false_fail(tmp_path, condition):
    trials = [try_condition(condition, seed, tmp_path / str(seed)) for seed in SEEDS]
    assert [trial.call.score.verdict for trial in trials] == [condition.verdict] * len(SEEDS), [
        trial.call.messages for trial in trials
    ]
    for edge in ("onset", "cut"):
        targets = TARGETS_MS.get((condition.line, edge))
        if not targets:
            continue
        errors = sorted(abs(error) for trial in trials for error in trial.errors_ms[edge])
        assert percentile(errors, 50) <= min(targets.values())
        is_within = percentile(errors, 95) <= targets.get("p95", math.inf)
        if (condition.line, edge) == ("ambience", "cut") and not is_within:
            assert errors[-1] <= WORST_CUT_IN_AMBIENCE_MS
            pytest.xfail("the last sound before a cut can lie under the ambience: see docs/benchmarks.md")
        assert is_within


def test_the_channels_do_not_drift_by_a_sample_in_five_minutes(tmp_path):
    assert drift_ms(tmp_path, minutes=5) == 0


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ('stops for "yeah", resumes 510 ms later', 118),
        *(('Opus, and stops for "yeah"', seed) for seed in (2005, 3000, 4002)),
    ],
)
def test_a_stop_that_falls_on_a_pause_is_not_taken_for_holding(tmp_path, name, seed):
    condition = next(each for each in CONDITIONS if each.name == name)
    assert not try_condition(condition, seed, tmp_path).is_wrong
