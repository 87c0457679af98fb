"""Stops short of a full disk, so that the database can still record why calls fail."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from simulator.runs.execute.disk import LEAST_FREE_BYTES, free_bytes

FULL = f"The service's disk is full: under {LEAST_FREE_BYTES // 1_000_000} MB are free."

_RESERVE_BYTES = 16_000_000


class Disk:
    def __init__(self, data: Path, others: Iterable[Path | None] = ()) -> None:
        self._folders = {data, *filter(None, others)}
        self._reserve = data / "reserve"

    def free_bytes(self) -> int:
        return free_bytes(self._folders)

    def is_full(self, after_bytes: int = 0) -> bool:
        return self.free_bytes() - after_bytes < LEAST_FREE_BYTES

    def keep_a_reserve(self) -> None:
        """A file that is given up when something else takes the last of the disk."""
        with suppress(OSError):
            if self.free_bytes() < _RESERVE_BYTES / 4:
                self._reserve.unlink()
            elif not self._reserve.exists() and not self.is_full(2 * _RESERVE_BYTES):
                self._reserve.write_bytes(bytes(_RESERVE_BYTES))
