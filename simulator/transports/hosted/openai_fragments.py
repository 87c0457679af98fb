"""Joins GPT-Live's transcript, which comes as timed fragments of a word or less, with no turns."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from more_itertools import split_when

from simulator.tape.tape import Note
from simulator.transports.dialect import Event, MoreOfNote, text_in

# A longer pause starts another note. One of the caller's must not span two lines, since it is placed by its start.
_PAUSES_MS = {"caller_transcript": 200, "agent_transcript": 800}
_PAUSE_IN_A_WORD_MS = 800
_PAUSE_IN_A_REQUEST_MS = 1500
_MOST_LAG_MS = 2000  # between the arrivals of two fragments of one note
_FULL_NOTE_CHARACTERS = 1000
_MOST_FRAGMENTS = 300


class Fragment(NamedTuple):
    text: str
    start_ms: float  # these two are on the session's clock
    end_ms: float


class RunningTranscript:
    """Of one speaker."""

    def __init__(self, kind: Literal["caller_transcript", "agent_transcript"]) -> None:
        self._kind = kind
        self._fragments: deque[Fragment] = deque(maxlen=_MOST_FRAGMENTS)
        self._came_ms = -math.inf
        self._note_characters = 0

    def add(self, event: dict[str, Any], now_ms: float) -> Iterator[Event]:
        if not event["delta"]:
            return
        text = text_in(event, "delta")
        start_ms = moment_in(event, "start_ms", now_ms)
        pause_ms = start_ms - self._fragments[-1].end_ms if self._fragments else math.inf
        if text[0].isspace():
            follows_on = pause_ms <= _PAUSES_MS[self._kind] and self._note_characters < _FULL_NOTE_CHARACTERS
        else:
            follows_on = pause_ms <= _PAUSE_IN_A_WORD_MS
        if follows_on and now_ms - self._came_ms <= _MOST_LAG_MS:
            self._note_characters += len(text)
            yield MoreOfNote(Note(self._kind, text))
        else:
            self._note_characters = len(text)
            yield Note(self._kind, text.lstrip())
            text = f" {text.lstrip()}"
        self._fragments.append(Fragment(text, start_ms, moment_in(event, "end_ms", now_ms)))
        self._came_ms = now_ms

    def words_before(self, moment_ms: float) -> str:
        """The last that the speaker had said by then, back to a long pause."""
        said = (each for each in self._fragments if each.start_ms <= moment_ms)
        runs = list(split_when(said, lambda each, after: after.start_ms - each.end_ms > _PAUSE_IN_A_REQUEST_MS))
        return "".join(each.text for each in runs[-1]).strip() if runs else ""


def moment_in(event: dict[str, Any], key: str, default_ms: float) -> float:
    return moment if isinstance(moment := event.get(key), int | float) else default_ms
