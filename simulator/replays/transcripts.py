"""Reads who said what, and perhaps when: lines like "Caller: Hello.", or a platform's JSON."""

import html
import json
import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from simulator.spec.errors import InputError, Problem

SUFFIXES = (".txt", ".json")

_MAX_BYTES = 5_000_000
_CALLER = ("caller", "user", "customer", "human", "client", "patient")
_AGENT = ("agent", "assistant", "bot", "ai")
_NO_SPEAKER = ("system", "tool", "function", "node")
_LISTS = ("artifact", "transcript_object", "messages", "segments", "turns", "transcript")
_TIME = r"[\d:.]+|\d+:[\d:]+,\d+"  # in a bare number, a comma may part thousands
_SPAN = rf"\[\s*({_TIME})s?\s*[-\u2013\u2014]+>?\s*({_TIME})s?\s*\]"
_START_ALONE = r"[\[(][\d:.]+s?[\])]|\d+(?::\d\d)+(?:\.\d+)?\s"  # with no end, it cannot show an overlap
_COLON = r"(?:(?<!\d):|:(?!\d)|\uff1a)"  # but not that of 7:30
_LINE = re.compile(rf"(?:{_SPAN}|{_START_ALONE})?\s*(\w[\w ]{{0,20}}?)\s*{_COLON}\s*(.*)")
_MARKS = r"(?:[\[(][^\])]{0,40}[\])]|[\W\d_]){0,60}+"
_ROLE_IN_ANOTHER_FORM = re.compile(
    rf"(?i){_MARKS}(?:{'|'.join((*_CALLER, *_AGENT))})(?![^\W\d_])[\W\d_]{{0,40}}{_COLON}"
)
_NOT_SPOKEN = re.compile(r"\[[^\]]*\]|<[^>]*>|[\[\]{}]")


class Entry(NamedTuple):
    is_agent: bool
    text: str
    start_ms: float | None = None
    end_ms: float | None = None


def read_entries(path: Path) -> list[Entry]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("is larger than the limit of 5 MB")
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        is_json = re.match(r'\s*(\{|\[\s*[{\]"])', text)
        entries = entries_in(json.loads(text)) if is_json else list(_written_lines(text))
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(path))) from None
    except UnicodeDecodeError:
        raise InputError(Problem("is no transcript: it is not text in UTF-8", str(path))) from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(Problem(f"is not valid JSON: {error}", str(path))) from None
    except ValueError as error:
        raise InputError(Problem(str(error), str(path))) from None
    spoken = (
        entry._replace(text=" ".join(_NOT_SPOKEN.sub(" ", html.unescape(entry.text)).split())) for entry in entries
    )
    if entries := [entry for entry in spoken if any(map(str.isalnum, entry.text))]:
        return entries
    raise InputError(Problem("holds no spoken turn", str(path)))


def entries_in(data: Any) -> list[Entry]:
    """Raises ValueError."""
    while isinstance(data, dict) and (key := next((key for key in _LISTS if data.get(key)), None)):
        data = data[key]
    if isinstance(data, str):
        return list(_written_lines(data))
    if not isinstance(data, list) or not all(isinstance(item, dict) for item in data):
        raise ValueError(
            'holds no list of turns, like [{"speaker": "caller", "text": "Hello.", "start_ms": 0, "end_ms": 600}]'
        )
    entries = []
    for number, item in enumerate(data, start=1):
        speaker = str(item.get("speaker", item.get("role", "")))
        if not speaker.lower().startswith(_NO_SPEAKER):
            text = next((item[key] or "" for key in ("text", "content", "message") if key in item), None)
            if not isinstance(text, str):
                raise ValueError(f'turn {number} has no "text"')
            entries.append(_entry(speaker, text, *_times_of(item), f"turn {number}"))
    return entries


def _times_of(item: dict[str, Any]) -> tuple[Any, Any]:
    words = item.get("words")
    try:
        if "start_ms" in item or "end_ms" in item:
            return float(item["start_ms"]), float(item["end_ms"])
        if "secondsFromStart" in item and {"time", "endTime"} <= item.keys():  # Vapi's
            start = float(item["secondsFromStart"]) * 1000
            return start, start + float(item["endTime"]) - float(item["time"])
        first, last = (
            (words[0], words[-1]) if isinstance(words, list) and words and "start" not in item else (item, item)
        )
        return (float(first["start"]) * 1000, float(last["end"]) * 1000) if "start" in first else (None, None)
    except (KeyError, TypeError, ValueError, OverflowError):
        return math.nan, math.nan


def _written_lines(text: str) -> Iterator[Entry]:
    """A line that names no speaker goes on from the one before."""
    entry = None
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        found = _LINE.fullmatch(line)
        if found and (
            found[1]
            or entry is None
            or found[3].lower() in (*_CALLER, *_AGENT)
            or re.fullmatch(r"\w+( \d+)?", found[3])
        ):
            yield from [entry] if entry else []
            times = [_clock_ms(each) for each in found.group(1, 2)] if found[1] else [None, None]
            entry = _entry(found[3], found[4], times[0], times[1], f"line {number}")
        elif _ROLE_IN_ANOTHER_FORM.match(line):
            raise ValueError(
                f'line {number} gives its speaker or its times in an unknown form. Write it like "Caller: Hello." '
                'or "[0:01.5 - 0:03] Caller: Hello."'
            )
        elif line and entry:
            entry = entry._replace(text=f"{entry.text} {line}")
        elif line:
            raise ValueError(f'line {number} names no speaker. Write it like "Caller: Hello." or "Agent: Hello."')
    yield from [entry] if entry else []


def _clock_ms(text: str) -> float:
    try:
        return 1000 * sum(
            float(part) * 60.0**place for place, part in enumerate(reversed(text.replace(",", ".").split(":")))
        )
    except (ValueError, OverflowError):
        return math.nan


def _entry(speaker: str, text: str, start_ms: float | None, end_ms: float | None, where: str) -> Entry:
    role = unicodedata.normalize("NFKC", speaker).strip(" .").lower()
    if role not in (*_CALLER, *_AGENT):
        raise ValueError(f'{where} is spoken by "{speaker[:30]}". Name each speaker "caller" or "agent".')
    if start_ms is not None and not 0 <= start_ms <= (end_ms or 0) <= 2 * 3_600_000:
        raise ValueError(f"{where} needs a start and a later end, within 2 hours")
    return Entry(role in _AGENT, text, start_ms, end_ms)
