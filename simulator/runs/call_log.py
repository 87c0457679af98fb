"""A run's finished calls go to disk as they come, so that they take no memory, and outlive a crash."""

import os
from contextlib import suppress
from pathlib import Path

from simulator.caller.tape import LADDER_FILE, OBSERVATIONS_FILE, RECORDING_FILE, TAPE_FILE
from simulator.runs.folder import call_path
from simulator.runs.result import CALLS_FILE, MAX_CALLS_IN_DOCUMENT, CallResult, RunResult


class CallLog:
    def __init__(self, folder: Path) -> None:
        self._path = folder / CALLS_FILE
        self._file: int | None = None
        self._end = 0
        self._calls: dict[int, CallResult | tuple[int, int]] = {}  # by index: itself, or its line's length and place

    def hold(self, index: int, call: CallResult) -> None:
        """One that stands only if no later attempt is added."""
        self._calls[index] = call

    def add(self, index: int, call: CallResult) -> None:
        """If it cannot be written, it stays in memory."""
        self.hold(index, call)
        line = call.model_dump_json().encode() + b"\n"
        with suppress(OSError):
            if self._file is None:
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o666)
            if os.pwrite(self._file, line, self._end) == len(line):
                self._calls[index], self._end = (len(line), self._end), self._end + len(line)

    def read(self) -> list[CallResult]:
        return [self._read(self._calls[index]) for index in sorted(self._calls)]

    def give_way_to(self, saved: RunResult) -> None:
        """A larger result has written the file anew, in order."""
        if len(saved.calls) <= MAX_CALLS_IN_DOCUMENT:
            self._path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)

    def _read(self, kept: CallResult | tuple[int, int]) -> CallResult:
        if isinstance(kept, CallResult):
            return kept
        assert self._file is not None
        return CallResult.model_validate_json(os.pread(self._file, *kept))


def drop_audio_if_clean(call: CallResult, run_folder: Path) -> None:
    """Not while a backend is still owed it."""
    is_delivered = all(each.status in ("delivered", "skipped") for each in call.deliveries.values())
    if call.verdict != "pass" or call.findings or not is_delivered:
        return
    folder = run_folder / call_path(call.id)
    with suppress(OSError):
        (folder / RECORDING_FILE).unlink()
        call.recording = None
        for name in (TAPE_FILE, LADDER_FILE, OBSERVATIONS_FILE):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
