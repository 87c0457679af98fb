"""Finds the point at which a "no" turns into a "yes", from noisy trials: a Bayesian staircase, as in hearing tests.

The chance of a "yes" is taken to rise along a normal curve, whose middle and spread are both unknown. Any trial may
also be a lapse, so that one wrong reading does not mislead the search for good.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LAPSE = 0.015
_BEYOND_EACH_END = 0.15  # of the belief, before any trial
_SPREADS = {0.3: 0.3, 1.5: 0.2, 3: 0.3, 6: 0.15, 12: 0.05}  # in units of the grain, with how likely each is
_CURVE_POINTS = 60
_CANDIDATES = 15


class YesOrNo(NamedTuple):
    x: float
    is_yes: bool


@dataclass(frozen=True)
class Staircase:
    low: float
    high: float
    grain: float  # the finest difference that a trial can show
    trials: Sequence[YesOrNo]
    near: float | None = None  # a point that it is likely to be close to
    may_miss: bool = False  # even far above it, a "yes" may come only some of the time

    def quantile(self, share: float) -> float:
        """Infinite beyond the range."""
        return float(self._middles[np.searchsorted(self._cumulative, share)])

    def interval(self, level: float) -> tuple[float, float]:
        return self.quantile((1 - level) / 2) - self.grain, self.quantile((1 + level) / 2) + self.grain

    @property
    def is_beyond_its_range(self) -> bool:
        return self.quantile(0.97) == -np.inf or self.quantile(0.03) == np.inf

    def next_points(self, count: int) -> list[float]:
        """They split the belief evenly, so the trials show most whichever way they go."""
        shares = ((place + 1) / (count + 1) for place in range(count))
        return [min(max(self.quantile(share), self.low), self.high) for share in shares]

    def best_point(self) -> float:
        """Where a single trial is likely to narrow the belief most. At the very middle, it may be a coin toss."""
        xs = np.unique([*self.next_points(_CANDIDATES), *np.clip(self.interval(0.95), self.low, self.high)])
        yes = ((_LAPSE + (1 - 2 * _LAPSE) * self._rises(xs)) * self._belief).sum(axis=1)
        doubt = np.zeros(len(xs))
        for joint in (yes, self._belief.sum(axis=0) - yes):  # by x and middle
            doubt -= (joint * np.log(joint / joint.sum(axis=1, keepdims=True) + 1e-300)).sum(axis=1)
        return float(xs[doubt.argmin()])

    def curve(self) -> list[tuple[float, float]]:
        closely = np.clip(self.quantile(0.5) + self.grain * np.linspace(-20, 20, _CURVE_POINTS), self.low, self.high)
        xs = np.union1d(np.linspace(self.low, self.high, _CURVE_POINTS // 3), closely).round(1)
        chances = np.einsum("xsm,sm->x", self._rises(xs), self._belief)
        return [(float(x), round(float(chance), 3)) for x, chance in zip(xs, chances, strict=True)]

    @cached_property
    def _middles(self) -> NDArray[np.float64]:
        return np.concatenate([[-np.inf], np.arange(self.low, self.high + self.grain / 4, self.grain / 2), [np.inf]])

    def _rises(self, xs: NDArray[np.float64]) -> NDArray[np.float64]:
        """By x, spread and middle."""
        from scipy.special import ndtr

        spreads = self.grain * np.array(list(_SPREADS))
        return np.asarray(ndtr((xs[:, None, None] - self._middles) / spreads[:, None]))

    @cached_property
    def _belief(self) -> NDArray[np.float64]:
        """By spread and middle."""
        inside = np.ones(len(self._middles) - 2)
        if self.near is not None:
            inside /= np.abs(self._middles[1:-1] - self.near) + 10 * self.grain
        ends = [_BEYOND_EACH_END]
        prior = np.concatenate([ends, inside / inside.sum() * (1 - 2 * _BEYOND_EACH_END), ends])
        rises = self._rises(np.array([each.x for each in self.trials], np.float64))
        is_yes = np.array([each.is_yes for each in self.trials], np.bool_)[:, None, None]
        fit = np.zeros(rises.shape[1:])
        for ceiling, weight in ((1, 0.9), (0.6, 0.1)) if self.may_miss else ((1, 1),):
            chance = _LAPSE + (ceiling - 2 * _LAPSE) * rises
            fit += weight * np.where(is_yes, chance, 1 - chance).prod(axis=0)
        belief = fit * prior * np.array(list(_SPREADS.values()))[:, None]
        return np.asarray(belief / belief.sum())

    @cached_property
    def _cumulative(self) -> NDArray[np.float64]:
        return np.cumsum(self._belief.sum(axis=0))
