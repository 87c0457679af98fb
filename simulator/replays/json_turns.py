"""Finds the calls in a platform's JSON, and the turns of each."""

import math
from typing import Any

from simulator.replays.speakers import SpeakerTurn, is_no_speaker, sides_in, words_of
from simulator.replays.text_turns import turns_written_in

# Keys are compared in lower case and with no underscores. Of each list, the first that is there counts.
_TURNS = (
    *("artifact", "transcriptobject", "messages", "segments", "turns", "utterances", "transcripts", "conversation"),
    *("dialogue", "dialog", "history", "items", "transcript", "transcriptwithtoolcalls"),
)
_ENVELOPES = ("message", "call", "calls", "data", "body", "payload", "result", "results")
_SPEAKER = ("speaker", "role", "speakerrole", "speakername", "speakerlabel", "speakertype", "participantrole")
_OTHER_SPEAKER = ("who", "from", "sender", "author", "participant", "party", "source", "user", "name", "type")
_TEXT = ("text", "content", "message", "transcript", "utterance", "humantranscript", "sentence", "speech", "value")
_TIMES = (("ms", 1), ("timems", 1), ("", 1000), ("s", 1000), ("sec", 1000), ("seconds", 1000))
_MAX_DEPTH = 8


def calls_of(data: Any, depth: int = 0) -> list[Any]:
    """Returns one entry for each call: its turns, as a list or as a text."""
    if depth > _MAX_DEPTH or not data:
        return []
    if isinstance(data, dict):
        fields = _fields(data)
        inner = [fields.get(key) for key in _TURNS]
        inner += [fields[key] for key in _ENVELOPES if isinstance(fields.get(key), dict | list)]
        return next(filter(None, (calls_of(each, depth + 1) for each in inner)), [])
    if isinstance(data, str):
        return [data]
    if not isinstance(data, list):
        return []
    if all(isinstance(item, str) for item in data):
        return ["\n".join(data)]
    if any(map(_is_turn, data)):
        return [data]
    # A log of webhooks has several for one call, and the last knows the most.
    calls = {
        (_id_of(item) or place, number): turns
        for place, item in enumerate(data)
        for number, turns in enumerate(calls_of(item, depth + 1))
    }
    return list(calls.values())


def turns_of(call: Any) -> list[SpeakerTurn]:
    """Raises ValueError."""
    if isinstance(call, str):
        return turns_written_in(call)
    turns = []
    for number, item in enumerate(call, start=1):
        where, fields = f"turn {number}", _fields(item)
        if _is_keyed_by_side(fields):
            turns += [SpeakerTurn(where, speaker, text) for speaker, text in item.items()]
        elif not is_no_speaker(speaker := _speaker_of(fields, where)):
            turns.append(SpeakerTurn(where, speaker, _text_of(fields, where), *_times_of(fields)))
    return turns


def _fields(item: Any) -> dict[str, Any]:
    return {key.replace("_", "").lower(): value for key, value in item.items()} if isinstance(item, dict) else {}


def _id_of(item: Any) -> str | None:
    for key in ("body", "message", "call"):
        item = item[key] if isinstance(item, dict) and isinstance(item.get(key), dict) else item
    call_id = item.get("call_id") or item.get("id") if isinstance(item, dict) else None
    return str(call_id) if call_id else None


def _is_turn(item: Any) -> bool:
    """A call has a `type` and a `transcript` too, so those count only if the first names a side."""
    fields = _fields(item)
    if fields.keys() & {*_SPEAKER, "text", "content"} or _is_keyed_by_side(fields):
        return True
    names = (fields.get(key) for key in _OTHER_SPEAKER)
    has_text = any(isinstance(fields.get(key), str) for key in _TEXT)
    return has_text and any(isinstance(name, str) and sides_in(name) and len(words_of(name)) < 3 for name in names)


def _is_keyed_by_side(fields: dict[str, Any]) -> bool:
    """Like {"agent": "Hello.", "caller": "Hi."}."""
    return bool(fields) and all(sides_in(key) and isinstance(text, str) for key, text in fields.items())


def _speaker_of(fields: dict[str, Any], where: str) -> str:
    """A turn may have both a name and a role. This returns the one that shows which side spoke."""
    main, other = (
        [str(fields[key]) for key in keys if isinstance(fields.get(key), str | int)]
        for keys in (_SPEAKER, _OTHER_SPEAKER)
    )
    if not (main or other):
        raise ValueError(f'{where} has no "speaker"')
    for names in (main, other):
        if silent := next(filter(is_no_speaker, names), None):
            return silent
        telling = {side: name for name in reversed(names) if len(sides := sides_in(name)) == 1 for side in sides}
        if len(telling) == 2:
            raise ValueError(f'{where} is spoken by both "{telling[False][:30]}" and "{telling[True][:30]}"')
        if name := next(iter(telling.values()), None) or next(filter(sides_in, names), None):
            return name
    return (main or other)[0]


def _text_of(fields: dict[str, Any], where: str) -> str:
    texts = [fields[key] or "" for key in _TEXT if key in fields] or [""] * ("toolcalls" in fields)
    text = next(filter(None, texts), "") if texts else None
    if isinstance(text, list):  # in parts, as OpenAI's and LiveKit's are
        parts = [part.get("text") or part.get("transcript") or "" if isinstance(part, dict) else part for part in text]
        text = " ".join(parts) if all(isinstance(part, str) for part in parts) else None
    if not isinstance(text, str):
        raise ValueError(f'{where} has no "text"')
    return text


def _times_of(fields: dict[str, Any]) -> tuple[float, float] | tuple[()]:
    """Start and end in ms. A start with no end is dropped, since it cannot show an overlap."""
    try:
        if {"secondsfromstart", "time", "endtime"} <= fields.keys():  # Vapi's
            start = float(fields["secondsfromstart"]) * 1000
            return start, start + float(fields["endtime"]) - float(fields["time"])
        for unit, ms in _TIMES:
            at, end = fields.get(f"start{unit}"), fields.get(f"end{unit}")
            if at is not None and end is not None:
                return float(at) * ms, float(end) * ms
            if at is not None and (duration := fields.get(f"duration{unit}")) is not None:
                return float(at) * ms, (float(at) + float(duration)) * ms
        words = fields.get("words")
        if isinstance(words, list) and words and isinstance(words[0], dict) and words[0].get("start") is not None:
            return float(words[0]["start"]) * 1000, float(words[-1]["end"]) * 1000
    except (KeyError, TypeError, ValueError, OverflowError):
        return math.nan, math.nan
    return ()
