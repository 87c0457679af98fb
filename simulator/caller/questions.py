"""What the caller asks of the dialogue policy, which recognises speech and chooses lines off the media path."""

from dataclasses import dataclass
from typing import Literal

from simulator.audio.samples import Span
from simulator.caller.script import Sound
from simulator.tape.actions import Action, SayAction, SpokenAction
from simulator.tape.tape import PlayedStep

# words: only recognise, since the turn may well go on. line: choose one too.
# last try: the turn is over and nothing matched. word: find the one that a cue counts from.
# last words: do they leave the turn open?
Need = Literal["words", "line", "last try", "word", "last words"]
LastWords = Literal["question", "sentence", "unfinished", "promise", "notice"]


@dataclass(frozen=True)
class PolicyRequest:
    """A new request replaces any earlier one that is still open."""

    number: int
    need: Need
    action: Action
    speech: tuple[Span, ...]
    lines: tuple[PlayedStep, ...] = ()  # the caller's so far


@dataclass(frozen=True)
class PolicyReply:
    number: int
    heard: str
    is_met: bool = False  # the step's `until`
    has_more_to_come: bool = False  # by the sound of it: "one moment"
    line: SayAction | None = None
    sounds_like: SpokenAction | None = None  # an earlier line, which this one repeats
    sound: Sound | None = None  # of a line that was not rendered beforehand
    word: Span | None = None
    last_words: LastWords | None = None
