"""Fields that point outside their file: audio files, and the names of built-in sounds."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from simulator.spec.errors import unknown
from simulator.spec.readers import worded

HANDS_FREE = "hands-free"  # no loop, but the agent's own voice
LOOPS = ("office", "cafe", "car", "street", "keyboard", "tv", "second-voice")
BEDS = ("none", *LOOPS, HANDS_FREE)
SOUNDS = ("cough", "ahem", "door", "dog", "notification", "typing")
CLIP_PREFIX = "sha256:"
CLIP = re.compile(r"sha256:(?P<digest>[0-9a-f]{64})(?:/(?P<name>\w[\w .()-]{0,59}))?")  # results show the name


@dataclass(frozen=True)
class Folder:
    """The validation context of a user's document. With none, its references count as resolved already."""

    folder: Path
    confined_to: Sequence[Path] | None = field(default=None, kw_only=True)  # set for an HTTP request


@dataclass(frozen=True)
class Origin(Folder):
    """The validation context of a scenario or a persona."""

    find_persona: Callable[[str], object]
    find_clip: Callable[[str], str] | None = None  # fetches one that a service has stored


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


def resolve_voice(name: str, info: ValidationInfo) -> str:
    """Links are followed only as far as the settings, since a cache such as Hugging Face's names its files by hash."""
    real = resolve_file(name, info)
    origin: Folder | None = info.context
    if origin is None:
        return real
    links = [origin.folder / name]
    while links[-1].is_symlink():
        links.append(links[-1].parent / links[-1].readlink())
    named = [os.path.join(os.path.realpath(link.parent), link.name) for link in links if link.name.endswith(".onnx")]
    voice = next((each for each in reversed(named) if os.path.isfile(f"{each}.json")), named[0])
    if origin.confined_to is not None and not is_inside(Path(f"{voice}.json"), origin.confined_to):
        raise ValueError(f'"{name}.json" is outside the service\'s scenario folders')
    return voice


def _resolve_audio(name: str, info: ValidationInfo) -> str:
    origin: Origin | None = info.context
    if origin is None or not name.startswith(CLIP_PREFIX):
        return resolve_file(name, info)
    if not CLIP.fullmatch(name):
        raise ValueError("a stored clip is sha256: and 64 hex digits in lower case, and then perhaps /NAME")
    if origin.find_clip is None:
        advice = worded("Name the file, and --server uploads it.", page="Name the file.")
        raise ValueError(f"only a service has stored clips. {advice}")
    return origin.find_clip(name)


def _name_or_file(kind: str, names: Sequence[str]) -> AfterValidator:
    def resolve(value: str, info: ValidationInfo) -> str:
        if value in names:
            return value
        if "." not in value and "/" not in value and not value.startswith(CLIP_PREFIX):
            raise ValueError(f"{unknown(kind, value, names)} An audio file's path works too.")
        return _resolve_audio(value, info)

    return AfterValidator(resolve)


AudioFile = Annotated[str, AfterValidator(_resolve_audio)]
BedName = Annotated[str, _name_or_file("bed", BEDS)]
SoundName = Annotated[str, _name_or_file("sound", (*SOUNDS, *LOOPS))]
