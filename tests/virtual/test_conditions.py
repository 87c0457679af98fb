"""200 seeded calls: every kind of agent and line gets the right verdict, and its figures are near the truth."""

import math
from statistics import median

import pytest

from tests.support.conditions import CONDITIONS, TARGETS_MS, drift_after_an_hour_ms, try_condition

SEEDS = range(8)


@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda condition: condition.name)
def test_no_false_pass_and_no_false_fail(tmp_path, condition):
    trials = [try_condition(condition, seed, tmp_path / str(seed)) for seed in SEEDS]
    assert [(seed, trial.call.messages) for seed, trial in enumerate(trials) if trial.is_wrong] == []
    # A cut between two words proves nothing, so a call may be inconclusive even after its retries.
    assert sum(trial.call.score.verdict == condition.verdict for trial in trials) >= 6
    # The last sound before a cut may lie under the ambience. The benchmark shows how far off those are.
    for edge in ("onset", "cut above the noise" if condition.trouble.background else "cut"):
        errors = sorted(abs(error) for trial in trials for error in trial.errors_ms[edge])
        targets = TARGETS_MS.get((condition.line, edge), {})
        if "median" in targets:
            assert median(errors) <= targets["median"]
        if "p95" in targets:  # one in twenty, rounded up: among ten samples, a nearest-rank p95 is the largest
            assert sum(error > targets["p95"] for error in errors) <= math.ceil(len(errors) / 20)


def test_the_channels_do_not_drift_in_an_hour(tmp_path):
    assert drift_after_an_hour_ms(tmp_path) == pytest.approx(0, abs=0.5)
