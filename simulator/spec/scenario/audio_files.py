"""The audio files that a scenario plays, for when it moves to another machine."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.references import CLIP_PREFIX

_KEYS = ("audio", "bed", "sound")
_FREE_FORM = ("vars", "thresholds", "reasons", "tags", "tools", "args")  # whose keys are the user's own


def digest_of(file: str | Path) -> str:
    try:
        with open(file, "rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(file))) from None


def clip_reference(digest: str, file: str) -> str:
    return f"{CLIP_PREFIX}{digest}/{re.sub(r'^[ .()-]|[^A-Za-z0-9_ .()-]', '_', Path(file).name[-60:])}"


def with_each_file(data: Any, change: Callable[[str], str], key: str = "") -> Any:
    """Applies `change` to each audio path and stored clip in a dumped scenario. Built-in sounds are left alone."""
    if isinstance(data, dict):
        return {name: item if name in _FREE_FORM else with_each_file(item, change, name) for name, item in data.items()}
    if isinstance(data, list):
        return [with_each_file(item, change) for item in data]
    is_a_file = key in _KEYS and isinstance(data, str) and (os.sep in data or data.startswith(CLIP_PREFIX))
    return change(data) if is_a_file else data
