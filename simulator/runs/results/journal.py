"""A run's calls go to disk at every step, so that they take no memory, and a folder opens after a crash.

The journal's first line is the run's heading. Each later one is a dial that is about to be made, or a call's result
so far. It is deleted once result.json is written.
"""

import fcntl
import os
import wave
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, TypeAdapter

from simulator.audio.codecs import g711
from simulator.runs.execute.unscored import SCORE_IT_AGAIN, unscored, whole_tape
from simulator.runs.plan.plan import Plan, PlannedCall
from simulator.runs.results.conclude import judge_run, unjudged_result
from simulator.runs.results.folder import JOURNAL_FILE, call_path, load_result, with_plain_paths
from simulator.runs.results.result import (
    CALLS_FILE,
    MAX_CALLS_IN_DOCUMENT,
    RESULT_FILE,
    CallResult,
    Criteria,
    Identity,
    LoadProfile,
    RunResult,
)
from simulator.spec.errors import InputError, Problem
from simulator.tape.tape import RECORDING_FILE, Ending, Tape

CUT_SHORT = "The run was cut short: its process ended before it could write the result."

_CUT = Ending("worker_lost", "The run was cut short during this call.")
_NOT_SCORED = Ending("worker_lost", f"The run was cut short before this call was scored. {SCORE_IT_AGAIN}")


class _Heading(BaseModel):
    run: RunResult
    terms: dict[str, Criteria]
    thresholds: dict[str, list[str]]
    load: LoadProfile | None


class _DialRecord(BaseModel):
    index: int
    dial: Identity
    at: datetime


class _Kept(BaseModel):
    index: int
    result: CallResult


_ENTRY: TypeAdapter[_Kept | _DialRecord] = TypeAdapter(_Kept | _DialRecord)


class _JsonLines:
    """A file of whole lines. What a full disk leaves of one is written over by the next."""

    def __init__(self, path: Path) -> None:
        self.path, self._end = path, 0
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o666)

    def add(self, entry: BaseModel) -> tuple[int, int]:
        """Returns the line's length and offset."""
        line, start, written = entry.model_dump_json().encode() + b"\n", self._end, 0
        while written < len(line):
            written += os.pwrite(self.descriptor, line[written:], start + written)
        self._end += written
        return written, start


class Journal:
    def __init__(self, plan: Plan, folder: Path) -> None:
        """Raises OSError."""
        self._entries, self._finished = _JsonLines(folder / JOURNAL_FILE), _JsonLines(folder / CALLS_FILE)
        with suppress(OSError):  # not every file system has locks
            fcntl.flock(self._entries.descriptor, fcntl.LOCK_EX)
        run, thresholds = unjudged_result(plan, "running"), plan.options.thresholds
        self._entries.add(_Heading(run=run, terms=plan.terms, thresholds=thresholds, load=plan.load))
        self._calls: dict[int, CallResult | tuple[int, int]] = {}  # by index: itself, or its line's length and place
        self._is_read_often = plan.experiment is not None  # after every round, and its budget bounds its size

    def note_a_dial(self, call: PlannedCall) -> None:
        """Raises OSError."""
        self._entries.add(_DialRecord(index=call.index, dial=call.identity, at=datetime.now(UTC)))

    def keep(self, index: int, call: CallResult) -> None:
        """If it cannot be written, it stays in memory."""
        self._calls[index] = call
        with suppress(OSError):
            self._calls[index] = self._entries.add(_Kept(index=index, result=call))

    def list_as_finished(self, call: CallResult) -> None:
        with suppress(OSError):
            self._finished.add(call)

    def read(self) -> list[CallResult]:
        calls = {index: self._read(self._calls[index]) for index in sorted(self._calls)}
        if self._is_read_often:
            self._calls.update(calls)
        return list(calls.values())

    def delete_after(self, saved: RunResult) -> None:
        """Call it once the result is saved. A large result has rewritten the calls file, so that file stays."""
        self._entries.path.unlink(missing_ok=True)
        if len(saved.calls) <= MAX_CALLS_IN_DOCUMENT:
            self._finished.path.unlink(missing_ok=True)

    def close(self) -> None:
        os.close(self._entries.descriptor)
        os.close(self._finished.descriptor)

    def _read(self, kept: CallResult | tuple[int, int]) -> CallResult:
        if isinstance(kept, CallResult):
            return kept
        return _Kept.model_validate_json(os.pread(self._entries.descriptor, *kept)).result


def open_run(folder: Path, option: str) -> RunResult:
    """Reads a run's result. For a run that crashed, it is rebuilt from the journal."""
    if (folder / RESULT_FILE).exists() or not (folder / JOURNAL_FILE).exists():
        return load_result(folder / RESULT_FILE, option)
    try:
        with (folder / JOURNAL_FILE).open("rb") as file:
            if _is_being_written(file):
                raise InputError(Problem(f"the run in {folder} is still going. Wait for it, or stop it.", option))
            result = _cut_short(file, folder)
    except OSError as error:
        raise InputError(Problem(f"{error.filename}: {error.strerror}", option)) from None
    except ValueError:
        raise InputError(Problem(f"{folder / JOURNAL_FILE} is damaged, or is from a newer ringtest", option)) from None
    return with_plain_paths(result, folder / JOURNAL_FILE, option)


def _is_being_written(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _cut_short(file: BinaryIO, folder: Path) -> RunResult:
    heading = _Heading.model_validate_json(file.readline())
    calls: dict[int, CallResult] = {}
    dials: dict[int, _DialRecord] = {}
    for entry in (_ENTRY.validate_json(line) for line in file if line.endswith(b"\n")):
        if isinstance(entry, _DialRecord):
            dials[entry.index] = entry
        else:
            calls[entry.index] = entry.result
            dials.pop(entry.index, None)
    for index, entry in dials.items():
        tape = whole_tape(folder / call_path(entry.dial.id))
        if tape or index not in calls:  # else its earlier attempt stands
            calls[index] = _result_of(entry, tape, folder, calls.get(index))
    result = heading.run
    result.status, result.error, result.calls = "finished", CUT_SHORT, [calls[index] for index in sorted(calls)]
    judge_run(result, heading.terms, heading.thresholds, None, heading.load)
    result.ended_at = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
    return result


def _result_of(entry: _DialRecord, tape: Tape | None, folder: Path, earlier: CallResult | None) -> CallResult:
    recording, rate, length = call_path(entry.dial.id) / RECORDING_FILE, g711.RATE, 0
    with suppress(OSError, EOFError, wave.Error), wave.open(str(folder / recording)) as file:
        rate, length = file.getframerate(), file.getnframes()
    return CallResult(
        **dict(entry.dial),
        **dict(unscored(Tape(rate=rate, length=length, ending=_CUT), _NOT_SCORED if tape else _CUT)),
        other_attempts=[*earlier.other_attempts, *filter(None, [earlier.as_another_attempt])] if earlier else [],
        dialled_at=entry.at,
        ended_at=entry.at + timedelta(seconds=length / rate),
        recording=recording.as_posix() if length else None,
    )
