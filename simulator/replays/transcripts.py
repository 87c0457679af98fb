"""Reads who said what, and perhaps when: lines like "Caller: Hello.", or a platform's JSON."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from simulator.replays.json_turns import calls_of, turns_of
from simulator.replays.speakers import are_the_agents
from simulator.replays.text_turns import NOT_SPOKEN
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.text_file import read_text

SUFFIXES = (".txt", ".json")

_MAX_BYTES = 5_000_000
_EXAMPLE = '[{"speaker": "caller", "text": "Hello.", "start_ms": 0, "end_ms": 600}]'


class TranscriptEntry(NamedTuple):
    is_agent: bool
    text: str
    start_ms: float | None = None
    end_ms: float | None = None


def count_calls(path: Path) -> int:
    with _blaming(path):
        return len(calls_of(_content_of(path)))


def read_entries(path: Path, number: int | None = None) -> list[TranscriptEntry]:
    """In a list of calls, `number` says which, counting from 1."""
    with _blaming(path, number):
        entries = entries_in(_content_of(path), number)
    spoken = (each._replace(text=" ".join(NOT_SPOKEN.sub(" ", html.unescape(each.text)).split())) for each in entries)
    if entries := [entry for entry in spoken if any(map(str.isalnum, entry.text))]:
        return entries
    raise InputError(Problem("holds no spoken turn", str(path), f"call {number}" if number else ""))


def entries_in(data: Any, number: int | None = None) -> list[TranscriptEntry]:
    """Raises ValueError."""
    if data in ("", []):
        return []
    if not (calls := calls_of(data)):
        raise ValueError(f"holds no list of turns, like {_EXAMPLE}")
    if number is None and len(calls) > 1:
        raise ValueError(f"holds {len(calls)} calls, and only one can be used here")
    turns = turns_of(calls[(number or 1) - 1])
    for turn in turns:
        if turn.start_ms is not None and not 0 <= turn.start_ms <= (turn.end_ms or 0) <= 2 * 3_600_000:
            raise ValueError(f"{turn.where} needs a start and a later end, within 2 hours")
    return [TranscriptEntry(is_agent, *turn[2:]) for is_agent, turn in zip(are_the_agents(turns), turns, strict=True)]


def _content_of(path: Path) -> Any:
    text = read_text(path, _MAX_BYTES)
    return json.loads(text) if re.match(r'\s*(\{|\[\s*[{\[\]"])', text) else text


@contextmanager
def _blaming(path: Path, number: int | None = None) -> Iterator[None]:
    try:
        yield
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(Problem(f"is not valid JSON: {error}", str(path))) from None
    except ValueError as error:
        raise InputError(Problem(str(error), str(path), f"call {number}" if number else "")) from None
