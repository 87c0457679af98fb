"""Rendered clips on disk, named by a hash of all that went into them."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from uuid import uuid4

import numpy as np

from simulator.atomic_write import replacing
from simulator.audio.samples import Signal
from simulator.spec.errors import InputError
from simulator.spec.readers import named_file, worded
from simulator.speech.eviction import ClipLease, mark_used, trim_if_due

_RENDERING_VERSION = 3  # raise it when the same recipe gives other audio
_is_off_the_disk = ContextVar("is_off_the_disk", default=False)
_may_render = ContextVar("may_render", default=True)
_lease: ContextVar[ClipLease | None] = ContextVar("lease", default=None)


class NotCached(Exception):
    pass


def cache_folder() -> Path:
    if chosen := os.environ.get("RINGTEST_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ringtest"


def partial_in(folder: Path) -> Path:
    """A name to write under until an entry is whole. What tempfile makes is closed to the cache's other users."""
    return folder / f"tmp{uuid4().hex}.part"


def file_identity(path: str) -> list[object]:
    """A file's part of a recipe, which is a clip's cache key. A changed file is then rendered again."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"{named_file(path)}: cannot be read: {error.strerror}") from None
    return [path, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


@contextmanager
def off_the_disk(is_wanted: bool = True) -> Iterator[None]:
    """Caches nothing: for a line with a secret, or one that is said only once. Even a PIN's hash would give it away."""
    token = _is_off_the_disk.set(is_wanted)
    try:
        yield
    finally:
        _is_off_the_disk.reset(token)


@contextmanager
def only_from_the_cache() -> Iterator[None]:
    """A clip that would have to be rendered raises NotCached."""
    token = _may_render.set(False)
    try:
        yield
    finally:
        _may_render.reset(token)


@contextmanager
def leasing() -> Iterator[ClipLease]:
    """No clip that is asked for in here is evicted until the lease has been dropped."""
    trim_if_due(cache_folder())
    token = _lease.set(lease := ClipLease(cache_folder()))
    try:
        yield lease
    finally:
        _lease.reset(token)


def is_leased() -> bool:
    """Whether the clips so far can be loaded by their paths later."""
    return (lease := _lease.get()) is not None and not lease.is_broken


def cached_clip(recipe: list[object], render: Callable[[], Signal]) -> tuple[str, Signal]:
    """The clip's path and samples, rendered if no clip has this recipe. The path is empty inside `off_the_disk`."""
    if _is_off_the_disk.get():
        return "", np.asarray(render(), np.float32)
    path = cache_folder() / "clips" / f"{_name_for(recipe)}.npy"
    if lease := _lease.get():
        lease.add(path)
    if (signal := _read(path)) is not None:
        return str(path), signal
    if not _may_render.get():
        raise NotCached
    signal = np.asarray(render(), np.float32)
    if (of_another_process := _read(path)) is not None:  # its script has been timed by that clip
        return str(path), of_another_process
    trim_if_due(cache_folder())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, partial_in(path.parent)) as partial, partial.open("wb") as file:
            np.save(file, signal)
    except OSError as error:
        folder = worded(str(path.parent), page="the service's cache")
        raise InputError(f"cannot write to {folder}: {error.strerror}. Set RINGTEST_CACHE to a folder.") from None
    return str(path), signal


def stored_clip(signal: Signal) -> tuple[str, Signal]:
    """Caches a clip that is made of others, keyed by its samples. A vendor says an evicted line differently."""
    return cached_clip(["samples", digest_of(signal)], lambda: signal)


def digest_of(signal: Signal) -> str:
    return hashlib.sha256(np.ascontiguousarray(signal).data).hexdigest()


def remembered(recipe: list[object], find_out: Callable[[], str]) -> str:
    """Caches a string that is slow to compute. If the cache cannot be written, it is computed each time."""
    path = cache_folder() / "facts" / _name_for(recipe)
    mark_used(path)
    with suppress(OSError, ValueError):
        return str(json.loads(path.read_bytes()))
    fact = find_out()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(fact))
    return fact


def _read(path: Path) -> Signal | None:
    mark_used(path)
    try:
        return np.asarray(np.load(path))
    except (OSError, ValueError, EOFError):
        return None


def _name_for(recipe: list[object]) -> str:
    return hashlib.sha256(json.dumps([_RENDERING_VERSION, recipe]).encode()).hexdigest()[:32]
