"""Keeps the cache within its limit, and never takes a clip that a script still needs.

A script names its clips by path, and its calls load them up to hours later. So each script has a lease: a file that
lists those clips, and that is locked for as long as the script is in memory. A killed process loses its locks, and
a suspended one keeps them.

A clip is added to the lease before it is read, under a shared lock on the cache. Eviction reads the leases and deletes
under an exclusive one. So a clip is either seen to be leased, or is already gone and is rendered again.
"""

import fcntl
import os
import re
import shutil
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from pydantic import ByteSize, TypeAdapter

from simulator.spec.errors import InputError

LIMIT_VARIABLE = "RINGTEST_CACHE_LIMIT"

_DEFAULT_LIMIT = "2GB"  # over eight hours of wideband speech
_TRIM_EVERY_S = 60
_HANDOVER_S = 600  # no process has the lock while a script is on its way from the renderer
_ABANDONED_AFTER_S = 3600
_SCRIPTS_TO_A_LEASE = 500
_BLOCK_BYTES = 4096  # what the smallest file takes
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}(\.npy)?")  # the folder may hold a user's own files too
_SIZE = TypeAdapter(ByteSize)


class ClipLease:
    """Protects a script's clips. Pickling hands it on once, from the renderer to the process that runs the calls.

    That process keeps the script until its calls are over, so a media process gets None, and opens no file.
    """

    def __init__(self, cache: Path, *, was_handed_on: bool = False) -> None:
        self.is_broken = False  # the cache is read-only or full, so nothing protects the clips
        self._cache, self._was_handed_on = cache, was_handed_on
        self._path = cache / "leases" / f"{uuid4().hex}.lease"
        self._descriptor: int | None = None
        self.scripts = 0  # that have been handed on to it

    def add(self, *clips: Path) -> None:
        try:
            with _locked(self._cache, fcntl.LOCK_SH):
                line = "".join(f"{clip.name}\n" for clip in clips).encode()
                self.is_broken |= os.write(self._open(), line) < len(line)
        except OSError:
            self.is_broken = True

    def __reduce__(self) -> tuple[Callable[..., "ClipLease | None"], tuple[object, ...]]:
        if self._was_handed_on or self._descriptor is None:
            return type(None), ()
        with suppress(OSError):
            os.utime(self._descriptor)
        return _take_over, (self._cache, self._path)

    def _open(self) -> int:
        if self._descriptor is None:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
            weakref.finalize(self, os.close, self._descriptor)
            fcntl.flock(self._descriptor, fcntl.LOCK_SH)
        return self._descriptor


_taking_over: weakref.WeakValueDictionary[Path, ClipLease] = weakref.WeakValueDictionary()  # by cache


def _take_over(cache: Path, handed_on: Path) -> ClipLease:
    """Many scripts share one lease here, or a large matrix would use up the process's open files."""
    lease = _taking_over.get(cache)
    if lease is None or lease.scripts >= _SCRIPTS_TO_A_LEASE:
        lease = _taking_over[cache] = ClipLease(cache, was_handed_on=True)
    lease.scripts += 1
    with suppress(OSError):
        lease.add(*map(Path, handed_on.read_text().split()))
        if not lease.is_broken:
            handed_on.unlink()
    return lease


class _CacheEntry(NamedTuple):
    used_at: float
    size: int
    path: str


def mark_used(path: Path) -> None:
    """Sets the modification time, since many file systems do not keep the access time."""
    with suppress(OSError):
        os.utime(path)


def trim_if_due(cache: Path) -> None:
    """Once a minute at most, among all processes. What fails, or finds the cache busy, is left for the next time."""
    limit, stamp = _limit_bytes(), cache / "leases" / "trimmed"
    with suppress(OSError):
        if stamp.exists() and abs(_age_s(stamp)) < _TRIM_EVERY_S:
            return
        stamp.parent.mkdir(exist_ok=True)
        stamp.touch()
        _remove_abandoned(cache)
        _evict(cache, limit)


def _limit_bytes() -> int:
    written = os.environ.get(LIMIT_VARIABLE, "").strip() or _DEFAULT_LIMIT
    with suppress(ValueError):
        if written[-1] in "bB":  # a bare 500 is hardly meant as bytes
            return _SIZE.validate_python(written)
    raise InputError(f'{LIMIT_VARIABLE} is "{written}". Write a size with its unit, like 500MB or 10GB.')


def _evict(cache: Path, limit: int) -> None:
    entries = sorted([*_entries_in(cache / "clips"), *_entries_in(cache / "facts")])
    excess = sum(entry.size for entry in entries) - limit
    with _locked(cache, fcntl.LOCK_EX | fcntl.LOCK_NB):
        leased = _leased_clips(cache)
        for entry in entries:
            if excess <= 0:
                break
            if os.path.basename(entry.path) not in leased:
                Path(entry.path).unlink(missing_ok=True)
                excess -= entry.size


def _entries_in(folder: Path) -> Iterator[_CacheEntry]:
    with suppress(FileNotFoundError), os.scandir(folder) as files:
        for file in files:
            if _ENTRY_NAME.fullmatch(file.name) and file.is_file():
                with suppress(FileNotFoundError):
                    status = file.stat()
                    yield _CacheEntry(status.st_mtime, max(status.st_size, _BLOCK_BYTES), file.path)


def _leased_clips(cache: Path) -> set[str]:
    """The names of the clips in live leases. It deletes the leases that have ended."""
    names: set[str] = set()
    for path in (cache / "leases").glob("*.lease"):
        with path.open("r+") as lease:
            with suppress(BlockingIOError):
                fcntl.flock(lease, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if _age_s(path) > _HANDOVER_S:
                    path.unlink()
                    continue
            names.update(lease.read().split())
    return names


def _remove_abandoned(cache: Path) -> None:
    """Deletes the partial files of killed processes."""
    for path in (*cache.glob("clips/tmp*.part"), *cache.glob("whisper/tmp*.part")):
        with suppress(OSError):
            if _age_s(path) > _ABANDONED_AFTER_S:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


@contextmanager
def _locked(cache: Path, how: int) -> Iterator[None]:
    (cache / "leases").mkdir(parents=True, exist_ok=True)
    with (cache / "leases" / "lock").open("a+") as lock:
        fcntl.flock(lock, how)
        yield


def _age_s(path: Path) -> float:
    return time.time() - path.stat().st_mtime
