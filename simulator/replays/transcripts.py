"""Reads who said what, and perhaps when: lines like "Caller: Hello.", or a platform's JSON."""

import html
import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from simulator.audio.floor import Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, samples_in
from simulator.replays.listening import phrases_in
from simulator.replays.original import Original, ReplayOptions
from simulator.replays.pieces import in_order, lines_of
from simulator.scoring.vocabulary import is_murmur
from simulator.spec.errors import InputError, Problem

SUFFIXES = (".txt", ".json")

_MAX_BYTES = 5_000_000
_CALLER = ("caller", "user", "customer", "human", "client", "patient")
_AGENT = ("agent", "assistant", "bot", "ai")
_NO_SPEAKER = ("system", "tool", "function", "node")
_LISTS = ("artifact", "transcript_object", "messages", "segments", "turns", "transcript")
_SPAN = r"\[\s*([\d:.]+)s?\s*-+>?\s*([\d:.]+)s?\s*\]"
_START_ALONE = r"[\[(][\d:.]+s?[\])]|\d+(?::\d\d)+(?:\.\d+)?\s"  # with no end, it cannot show an overlap
_LINE = re.compile(rf"(?:{_SPAN}|{_START_ALONE})?\s*(\w[\w ]{{0,20}}?)\s*:\s*(.*)")
_NOT_SPOKEN = re.compile(r"\[[^\]]*\]|<[^>]*>|[\[\]{}]")
_RATE = 8000
_MS_PER_WORD, _GAP_MS = 350, 800
_SNAP_MS = 300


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
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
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
    return [entry for entry in spoken if any(map(str.isalnum, entry.text))]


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
            return (start := float(item["secondsFromStart"]) * 1000), start + float(item["endTime"]) - float(
                item["time"]
            )
        first, last = (
            (words[0], words[-1]) if isinstance(words, list) and words and "start" not in item else (item, item)
        )
        return (float(first["start"]) * 1000, float(last["end"]) * 1000) if "start" in first else (None, None)
    except (KeyError, TypeError, ValueError):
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
        elif line and entry:
            entry = entry._replace(text=f"{entry.text} {line}")
        elif line:
            raise ValueError(f'line {number} names no speaker. Write it like "Caller: Hello." or "Agent: Hello."')
    yield from [entry] if entry else []


def _clock_ms(text: str) -> float:
    try:
        return 1000 * sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))
    except ValueError:
        return math.nan


def _entry(speaker: str, text: str, start_ms: float | None, end_ms: float | None, where: str) -> Entry:
    role = unicodedata.normalize("NFKC", speaker).strip(" .").lower()
    if role not in (*_CALLER, *_AGENT):
        raise ValueError(f'{where} is spoken by "{speaker[:30]}". Name each speaker "caller" or "agent".')
    if start_ms is not None and not 0 <= start_ms <= (end_ms or 0) <= 2 * 3_600_000:
        raise ValueError(f"{where} needs a start and a later end, within 2 hours")
    return Entry(role in _AGENT, text, start_ms, end_ms)


def from_transcript(entries: Sequence[Entry], source: str, options: ReplayOptions) -> Original:
    is_timed = all(entry.start_ms is not None for entry in entries)
    if not is_timed and (options.start_ms or options.end_ms or options.original_clock):
        raise InputError(Problem("has no times, which --start, --end and --original-clock need", source))
    caller, agent = _floors(entries if is_timed else list(_with_likely_times(entries)), _RATE, options)
    length = max((phrase.end for phrase in caller.phrases + agent.phrases), default=0) + _RATE
    deeds = in_order(lines_of(caller.phrases, agent, length), agent, length)
    return Original("times" if is_timed else "words", length, deeds, caller, agent, options.language)


def from_mix(entries: Sequence[Entry], mix: Signal, rate: int, source: str, options: ReplayOptions) -> Original:
    if any(entry.start_ms is None for entry in entries):
        message = (
            "lacks times, which tell the two apart in a mix. Give it in place of the recording, for a persona to say."
        )
        raise InputError(Problem(message, source))
    heard = phrases_in(mix, rate)
    caller, agent = (
        Floor(rate, [_snapped(p, heard, rate) for p in side.phrases]) for side in _floors(entries, rate, options)
    )
    if late := next((phrase for phrase in caller.phrases if phrase.start >= len(mix)), None):
        message = f"has a turn at {late.start / rate:.1f} s, and the recording is {len(mix) / rate:.1f} s long"
        raise InputError(Problem(message, source))
    deeds = in_order(lines_of(caller.phrases, agent, len(mix)), agent, len(mix))
    return Original("mix", len(mix), deeds, caller, agent, options.language, mix)


def _floors(entries: Sequence[Entry], rate: int, options: ReplayOptions) -> tuple[Floor, Floor]:
    span = options.span(rate, sys.maxsize)
    sides: tuple[list[Phrase], list[Phrase]] = ([], [])
    for entry in sorted(entries, key=lambda entry: entry.start_ms or 0):
        start, end = (samples_in(moment or 0, rate) - span.start for moment in (entry.start_ms, entry.end_ms))
        side = sides[entry.is_agent]
        if start < span.length and (end > 0 if entry.is_agent else start >= 0):
            start = max(start, side[-1].end if side else 0)
            side.append(Phrase(start, max(start + rate // 10, min(end, span.length)), 0, text=entry.text))
    return Floor(rate, sides[0]), Floor(rate, sides[1])


def _with_likely_times(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Each waits its turn, but for a murmur between two parts of the agent's, and a line after one that broke off."""
    now = 0.0
    for at, entry in enumerate(entries):
        before, after = entries[at - 1] if at else None, entries[at + 1] if at + 1 < len(entries) else None
        length = _MS_PER_WORD * len(entry.text.split())
        is_over_the_agent = bool(before and before.is_agent and not entry.is_agent and len(before.text.split()) > 3)
        if (
            is_over_the_agent
            and before
            and after
            and after.is_agent
            and is_murmur(entry.text)
            and before.text[-1] != "?"
        ):
            yield entry._replace(start_ms=now - 2 * _MS_PER_WORD, end_ms=now - _MS_PER_WORD)
            now -= _GAP_MS
            continue
        breaks_in = is_over_the_agent and before and before.text.endswith(("-", "\u2014", "\u2013"))
        start = now - _MS_PER_WORD if breaks_in else now + _GAP_MS
        yield entry._replace(start_ms=start, end_ms=(now := start + length))


def _snapped(phrase: Phrase, heard: Sequence[Phrase], rate: int) -> Phrase:
    """A transcript's times are rough, so each edge moves to one in the audio, if that is near."""

    def nearest(moment: int, edges: Iterator[int]) -> int:
        edge = min(edges, key=lambda edge: abs(edge - moment), default=moment)
        return edge if abs(edge - moment) <= samples_in(_SNAP_MS, rate) else moment

    start, end = (
        nearest(phrase.start, (each.start for each in heard)),
        nearest(phrase.end, (each.end for each in heard)),
    )
    return replace(phrase, start=start, end=end) if end - start > rate // 10 else phrase
