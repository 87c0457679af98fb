"""Which samples may be set against one another. A baseline goes by the same rules as a comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from simulator.scoring.metrics.definition import Metric
from simulator.scoring.records import Sample
from simulator.scoring.statistics import ORDINARY_UNCERTAINTY_MS

FALSE_ALARMS = 0.05  # of runs, however many metrics, scenarios and targets they compare
MISSING = ".missing"


def share_missing(metric: Metric) -> Metric:
    """What never came has no place in a mean, so its share is compared as a rate."""
    return replace(metric, name=metric.name + MISSING, unit="rate", matters=0.05, better="lower")


def known_samples(samples: Iterable[Sample], metric: Metric) -> list[Sample]:
    """Leaves out a time that is only a lower bound, and a yes or no that may be either."""
    own = (each for each in samples if each.metric == metric.name and not each.is_lower_bound)
    return [each for each in own if metric.unit != "rate" or each.uncertainty_ms is None]


def unusual_uncertainty(calls: Sequence[Sequence[Sample]]) -> float:
    """Of their mean. Ordinary uncertainty is the same on both sides, or is part of the noise that a test allows for."""
    own = ([each.uncertainty_ms or 0 for each in samples if each.value is not None] for samples in calls)
    return fmean(fmean(ms * (ms > ORDINARY_UNCERTAINTY_MS) for ms in each) for each in own if each)
