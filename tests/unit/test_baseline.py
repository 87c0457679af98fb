import random

import pytest

from simulator.runs.results.baseline import load_baseline
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Sample
from simulator.spec.errors import InputError
from tests.support.results import call, plan_of
from tests.support.sound import tone, write_wav


def run_of(values, metric="stop_latency_ms", baseline=None, **scenario):
    calls = [call(samples=[Sample(metric=metric, value=value, at_ms=0, step=0)]) for value in values]
    return conclude(plan_of(len(calls), **scenario), calls, baseline=baseline)


@pytest.mark.parametrize(
    ("before", "after", "outcome", "verdict"),
    [
        ([300, 310, 305], [600, 620, 590], "worse", "fail"),
        ([300, 300], [600, 600], "worse", "fail"),
        ([600, 620, 590], [300, 310, 305], "better", "pass"),
        ([300] * 50, [340] * 50, "unchanged", "pass"),
        ([3000] * 50, [3200] * 50, "unchanged", "pass"),
        ([400, 600, 500], [550, 750, 600], "within_noise", "pass"),
        ([200, 900, 400], [1000, 300, 700], "too_few", "inconclusive"),
        ([859, 1025], [1609, 4209], "too_few", "inconclusive"),  # 942 ms and 2909 ms
        ([1609, 4209], [859, 1025], "too_few", "pass"),
        ([900], [300], "too_few", "pass"),
        ([300], [900], "too_few", "inconclusive"),
        ([300], [320], "unchanged", "pass"),
    ],
)
def test_a_change_fails_only_if_it_is_both_sure_and_large(before, after, outcome, verdict):
    result = run_of(after, baseline=run_of(before))
    assert ([change.outcome for change in result.baseline.changes], result.verdict) == ([outcome], verdict)


@pytest.mark.parametrize(
    ("calls", "misses", "verdict"), [(2, 2, "inconclusive"), (5, 3, "inconclusive"), (20, 1, "pass"), (20, 8, "fail")]
)
def test_a_rate_needs_enough_calls_to_fail(calls, misses, verdict):
    baseline = run_of([1] * calls, "barge_in_success")
    assert run_of([0] * misses + [1] * (calls - misses), "barge_in_success", baseline).verdict == verdict


def test_replies_that_no_longer_come_are_a_change():
    result = run_of([None] * 10, "meaningful_latency_ms", run_of([800] * 10, "meaningful_latency_ms"))
    assert ([change.metric for change in result.baseline.changes], result.verdict) == (
        ["meaningful_latency_ms.missing"],
        "fail",
    )


def test_an_unchanged_noisy_agent_rarely_fails():
    chance = random.Random(1)
    runs = [[chance.lognormvariate(6.5, 0.4) for _ in range(5)] for _ in range(600)]
    verdicts = [
        run_of(after, baseline=run_of(before)).verdict for before, after in zip(runs[::2], runs[1::2], strict=True)
    ]
    assert verdicts.count("fail") / len(verdicts) <= 0.05


@pytest.mark.parametrize(
    ("changed", "part"),
    [
        ({"noise": "cafe"}, "noise"),
        ({"persona": {"pace": 1.2}}, "persona"),
        ({"network": {"loss": "2%"}}, "network or echo"),
        ({"steps": [{"interrupt": "Stop.", "after": "2s"}]}, "steps"),
    ],
)
def test_another_stimulus_is_refused(tmp_path, changed, part):
    run_of([300]).save(tmp_path)
    with pytest.raises(InputError, match=f"not the same stimulus.*differs in {part}\\."):
        load_baseline(tmp_path, plan_of(1, **changed).terms)


def test_thresholds_and_names_are_no_part_of_the_stimulus(tmp_path):
    run_of([300]).save(tmp_path)
    plan = plan_of(5, thresholds={"stop_latency_ms": "max<1"}, about="New words.", persona={"name": "other"})
    assert load_baseline(tmp_path, plan.terms).calls


def test_an_audio_file_counts_by_its_content(tmp_path):
    def stimulus(name, hz):
        steps = [{"say": "Hello.", "audio": str(write_wav(tmp_path / name, tone(1, hz)))}]
        return plan_of(1, steps=steps).terms["test"].stimulus

    assert stimulus("a.wav", 440) == stimulus("b.wav", 440) != stimulus("a.wav", 500)


def test_a_folder_that_cannot_be_compared_is_refused(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_baseline(tmp_path, plan_of(1).terms)
    run_of([300]).save(tmp_path)
    with pytest.raises(InputError, match="none of this run's scenarios"):
        load_baseline(tmp_path, plan_of(1, name="other").terms)


def test_many_noisy_figures_together_rarely_fail():
    chance, metrics = random.Random(1), ("stop_latency_ms", "response_latency_ms", "dead_air_ms", "recovery_latency_ms")

    def noisy_run(baseline=None):
        calls = [
            call(samples=[Sample(metric=name, value=chance.gauss(600, 120), at_ms=0, step=0) for name in metrics])
            for _ in range(8)
        ]
        return conclude(plan_of(8), calls, baseline=baseline)

    outcomes = [{change.outcome for change in noisy_run(noisy_run()).baseline.changes} for _ in range(200)]
    assert sum("too_few" in each for each in outcomes) / len(outcomes) <= 0.02
    assert sum(bool(each & {"worse", "better"}) for each in outcomes) / len(outcomes) <= 0.07
