"""Clears the agent's own reports. It may have misheard a secret as anything, and passed that on to a tool."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from simulator.redaction.clearing import Clearance
from simulator.redaction.composition import could_hold_keys
from simulator.redaction.languages import WORD, plain, words_in
from simulator.redaction.mentions import masked_lines, masked_together, without_words
from simulator.tape.inside import Arguments, Inside, ToolCall

_NAME = re.compile(r"[^\s\d]+\d?")  # such as "check-in" or "line2"


def our_own_words(pieces: Sequence[str], clearance: Clearance) -> list[str]:
    """Once the caller has said a secret, only words that the caller said beside it are kept."""
    secrets, language = clearance.secrets, clearance.tape.language
    masked = masked_together(pieces, secrets, language)
    if not clearance.secret_lines:
        return masked
    lines = [played.action.text for played in clearance.tape.spoken]
    said = set(words_in(" ".join(masked_lines(lines, secrets, language))))

    def is_hidden(word: str) -> bool:
        return word not in said or (word.isdecimal() and could_hold_keys(secrets))

    return [without_words(each, [(w, is_hidden(plain(w[0]))) for w in WORD.finditer(each)]) for each in masked]


def cleared_arguments(args: Arguments | None, clearance: Clearance) -> Arguments | None:
    """The values are cleared together, since a secret may be spread over several. A number becomes text if masked."""
    if args is None:
        return None
    cleared = iter(our_own_words([_text_of(each) for each in _values_in(args)], clearance))

    def rebuilt_key(key: str) -> str:
        return clearance.secrets.masked(key) if _is_a_name(key) else next(cleared)

    def rebuilt(value: Any) -> Any:
        if isinstance(value, dict):
            return {rebuilt_key(key): rebuilt(item) for key, item in value.items()}
        if isinstance(value, list):
            return [rebuilt(item) for item in value]
        return value if not _is_telling(value) or (shown := next(cleared)) == _text_of(value) else shown

    return dict(rebuilt(args))


def cleared_inside(inside: Inside, clearance: Clearance) -> Inside:
    texts = our_own_words([each.text for each in inside.transcripts], clearance)
    return replace(
        inside,
        tool_calls=[_cleared_call(each, clearance) for each in inside.tool_calls],
        transcripts=[replace(each, text=text) for each, text in zip(inside.transcripts, texts, strict=True)],
    )


def _cleared_call(call: ToolCall, clearance: Clearance) -> ToolCall:
    delegation = call.delegation and call.delegation.with_words(lambda text: our_own_words([text], clearance)[0])
    return replace(call, args=cleared_arguments(call.args, clearance), delegation=delegation)


def _values_in(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [] if _is_a_name(key) else [key]
            yield from _values_in(item)
    elif isinstance(value, list):
        for item in value:
            yield from _values_in(item)
    elif _is_telling(value):
        yield value


def _is_a_name(key: str) -> bool:
    """Any other key, such as "7396", is the caller's data as much as a value is."""
    return bool(_NAME.fullmatch(key))


def _is_telling(value: Any) -> bool:
    return not (value is None or isinstance(value, bool))


def _text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
