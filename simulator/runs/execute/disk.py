"""Stops short of a full disk, so that there is still room to record why."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

LEAST_FREE_BYTES = 32_000_000
FULL = f"The disk is full: under {LEAST_FREE_BYTES // 1_000_000} MB are free."


def free_bytes(folders: Iterable[Path]) -> int:
    return min(shutil.disk_usage(folder).free for folder in folders)


@contextmanager
def reserved_space(folder: Path, size: int) -> Iterator[None]:
    """Holds space in case another program fills the disk. The file has no name, so a crash leaves nothing."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(TemporaryFile(dir=folder, buffering=0)).write(bytes(size))
        yield
