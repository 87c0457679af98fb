"""How hard a media process works, and so how many calls it can take before its figures suffer."""

from collections import deque
from collections.abc import Callable

from simulator.engine.messages import TickLoad

BUDGET = 0.6  # of a tick. The rest is for moments at which every agent speaks, and to catch up after a stall.
ALWAYS_ADMITTED = 8  # with so few, a late tick is the machine's doing, and fewer calls would not help

_TICKS_A_REPORT = 25
_REPORTS_REMEMBERED = 6
_LATE_NS = 5_000_000  # what a frame leaves late is added to the latency that is measured from it
_MOST_LATE, _MOST_LATE_WHEN_BUSY = 0.25, 0.1


class TickLoadMeter:
    """Measures the load, in the media process."""

    def __init__(self, clock_ns: Callable[[], int], busy_ns: Callable[[], int]) -> None:
        self._clock_ns, self._busy_ns = clock_ns, busy_ns
        self.restart()

    def restart(self) -> None:
        self._since_ns, self._busy_since_ns = self._clock_ns(), self._busy_ns()
        self._ticks = self._late_ticks = self._frames = 0

    def count_tick(self, calls: int, lateness_ns: int) -> TickLoad | None:
        """`lateness_ns` is that of the tick's last frame."""
        self._ticks, self._frames = self._ticks + 1, self._frames + calls
        self._late_ticks += lateness_ns > _LATE_NS
        if self._ticks < _TICKS_A_REPORT:
            return None
        busy = (self._busy_ns() - self._busy_since_ns) / (self._clock_ns() - self._since_ns)
        tick_load = TickLoad(self._frames / self._ticks, busy, self._late_ticks / self._ticks)
        self.restart()
        return tick_load


class Capacity:
    """Estimates how many calls fit, in the control process. `usual` is how many of this kind any core carries."""

    def __init__(self, usual: int) -> None:
        self.is_running_late = False
        self._usual = usual
        self._estimates = deque([usual], maxlen=_REPORTS_REMEMBERED)

    @property
    def calls(self) -> int:
        return min(self._estimates)

    def on_tick_load(self, tick_load: TickLoad) -> None:
        fits, is_busy = tick_load.calls * BUDGET / max(tick_load.busy, 0.01), tick_load.busy >= BUDGET / 2
        most_late = _MOST_LATE_WHEN_BUSY if is_busy else _MOST_LATE
        self.is_running_late = tick_load.calls >= ALWAYS_ADMITTED and tick_load.late > most_late
        if tick_load.calls < ALWAYS_ADMITTED:
            fits = self._usual
        elif self.is_running_late:
            fits = min(fits, tick_load.calls)
        elif not is_busy:  # the tick's fixed cost dominates, so the cost of each call is overstated
            fits = max(fits, self._usual)
        self._estimates.append(max(ALWAYS_ADMITTED, int(fits)))
