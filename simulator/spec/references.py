"""Fields that point outside their file: audio files, and the names of built-in sounds."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from simulator.spec.errors import unknown

HANDS_FREE = "hands-free"  # no loop, but the agent's own voice
LOOPS = ("office", "cafe", "car", "street", "keyboard", "tv", "second-voice")
BEDS = ("none", *LOOPS, HANDS_FREE)
SOUNDS = ("cough", "ahem", "door", "dog", "notification", "typing")


@dataclass(frozen=True)
class Folder:
    """The validation context of a user's document. With none, its references count as resolved already."""

    folder: Path
    confined_to: Sequence[Path] | None = field(default=None, kw_only=True)  # set for an HTTP request


@dataclass(frozen=True)
class Origin(Folder):
    """Of a scenario or a persona."""

    find_persona: Callable[[str], object]


def is_inside(path: Path, folders: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


def resolve_file(name: str, info: ValidationInfo) -> str:
    origin: Folder | None = info.context
    if origin is None:
        return name
    path = origin.folder / name
    # Checked first, so that a request cannot learn which files exist elsewhere.
    if origin.confined_to is not None and not is_inside(path, origin.confined_to):
        raise ValueError(f'"{name}" is outside the service\'s scenario folders')
    if not os.path.isfile(path):
        raise ValueError(f'there is no file "{name}". Paths are relative to the file that holds them.')
    return os.path.realpath(path)


def _name_or_file(kind: str, names: Sequence[str]) -> AfterValidator:
    def resolve(value: str, info: ValidationInfo) -> str:
        if value in names:
            return value
        if "." not in value and "/" not in value:
            raise ValueError(f"{unknown(kind, value, names)} An audio file's path works too.")
        return resolve_file(value, info)

    return AfterValidator(resolve)


AudioFile = Annotated[str, AfterValidator(resolve_file)]
BedName = Annotated[str, _name_or_file("bed", BEDS)]
SoundName = Annotated[str, _name_or_file("sound", (*SOUNDS, *LOOPS))]
