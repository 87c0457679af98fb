"""A result that knows whether the test has read its verdict."""

from typing import TYPE_CHECKING, Any, cast

from pydantic import PrivateAttr

from simulator.api.finished_run import FinishedRun


class WatchedRun(FinishedRun):
    _is_judged: bool = PrivateAttr(False)

    @classmethod
    def watching(cls, result: FinishedRun) -> "WatchedRun":
        return cast(WatchedRun, cls.of(result, result.folder))

    @property
    def is_judged(self) -> bool:
        """Reading a metric is not enough: a latency can be fine on a call that failed."""
        return self._is_judged

    def unwatched(self) -> FinishedRun:
        return FinishedRun.of(self, self.folder)

    if not TYPE_CHECKING:  # or every misspelt attribute would be taken to exist

        def __getattribute__(self, name: str) -> Any:
            if name == "verdict":
                self._is_judged = True
            return super().__getattribute__(name)
