"""The two edges of a window, from the cues that failed and those that did not."""

import math
from collections.abc import Sequence
from statistics import median_low

from simulator.experiments.hunt.survey import Stretch
from simulator.experiments.staircase import Staircase, YesOrNo

_GRAIN_MS = 10
_BEYOND_THE_SWEEP_MS = 300
_CLOSE_ENOUGH_MS = 32  # to each side, 9 times in 10
_SHARE_OF_A_WIDE_ONE = 0.15  # of half of the window


class Edge:
    """It is searched from the window's middle outwards, to the low side (-1) or the high side (1)."""

    def __init__(self, side: int, limit_ms: float, middle_ms: float, trials: Sequence[YesOrNo]) -> None:
        self._side = side
        own = [YesOrNo(-side * x, is_yes) for x, is_yes in trials if side * (x - middle_ms) >= 0]
        self._outermost = min(x for x, is_yes in own if is_yes)
        near = -side * middle_ms
        self._staircase = Staircase(min(-side * limit_ms, near - _GRAIN_MS), near, _GRAIN_MS, own, near, may_miss=True)

    @property
    def at_ms(self) -> float:
        """An edge that nothing bounds is put no further out than a cue that failed."""
        middle = self._staircase.next_points(1)[0]
        return round(-self._side * (middle if self.outer_ms is not None else max(middle, self._outermost)))

    @property
    def next_ms(self) -> float:
        return round(-self._side * self._staircase.best_point())

    @property
    def is_open(self) -> bool:
        """Whether the window goes on beyond the range."""
        return self._staircase.quantile(0.5) == -math.inf

    @property
    def outer_ms(self) -> float | None:
        outer = self._staircase.interval(0.95)[0]
        return round(-self._side * outer) if math.isfinite(outer) else None

    @property
    def inner_ms(self) -> float:
        staircase = self._staircase
        return round(-self._side * min(max(staircase.interval(0.95)[1], staircase.low), staircase.high))

    @property
    def is_settled(self) -> bool:
        outer, inner = self._staircase.interval(0.9)
        inner = min(inner, self._staircase.high)
        is_close = inner - outer <= max(2 * _CLOSE_ENOUGH_MS, _SHARE_OF_A_WIDE_ONE * (self._staircase.high - inner))
        return self._staircase.quantile(0.8) == -math.inf or (math.isfinite(outer) and is_close)


def edges_of(stretch: Stretch, trials: Sequence[YesOrNo]) -> tuple[Edge, Edge]:
    """A trial is a "yes" if it failed, and at least one did."""
    middle = median_low(each.x for each in trials if each.is_yes)
    lowest = 0 if stretch.anchor in ("line_end", "tool") else stretch.from_ms - _BEYOND_THE_SWEEP_MS
    lowest = stretch.from_ms if stretch.anchor == "greeting" else lowest
    return Edge(-1, lowest, middle, trials), Edge(1, stretch.to_ms + _BEYOND_THE_SWEEP_MS, middle, trials)
