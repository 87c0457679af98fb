"""What a voice and a recogniser must do, whether ours or a plugin's. docs/plugins.md describes both.

An instance is made for each use, in whichever process needs it. So keep a loaded model in a cached function.
Raise InputError for what the user can fix. Any other exception is reported as a failure of the plugin.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from simulator.audio.samples import Signal


class VoiceAudio(NamedTuple):
    sentences: Sequence[Signal]  # mono, from -1 to 1. One array may hold the whole text.
    rate: int


@dataclass(frozen=True)
class Voice(ABC):
    """Text to speech, for `voice: PLUGIN:NAME` in a persona."""

    plugin: str
    name: str
    language: str | None
    options: Mapping[str, Any] = field(repr=False)  # from `voices` in the config file, so they may hold a key

    # If False, `speed` is always 1: each text is asked for once, cached, and stretched to each persona's pace.
    sets_speed: ClassVar[bool] = False
    # If True, a run does not wait for its lines: those of later calls are rendered while the first are placed.
    is_slow: ClassVar[bool] = False

    @abstractmethod
    def say(self, text: str, speed: float) -> VoiceAudio:
        """At a speed of 2, the text takes half as long."""

    def fits(self, text: str) -> bool:
        """Whether `say` can take the whole text. One that does not fit is split."""
        return True

    def revision(self) -> str:
        """Part of the clip cache's key. It must change when the same name and options give another sound."""
        return ""

    def prepare(self) -> None:  # noqa: B027
        """Downloads and loads the model, for `ringtest fetch` and before a run dials."""


@dataclass(frozen=True)
class Recogniser(ABC):
    """Speech to text, for `recogniser: PLUGIN` in the config file."""

    plugin: str
    language: str | None
    options: Mapping[str, Any] = field(repr=False)

    rate: ClassVar[int] = 16_000

    @abstractmethod
    def transcribe(self, clips: Sequence[Signal]) -> Sequence[str]:
        """One text for each clip, in order. A clip is one phrase, mono, at `rate`. Raise if it cannot be heard."""

    def prepare(self) -> None:  # noqa: B027
        """Runs before any call is dialled. Raises InputError if there can be no transcript."""
