"""The marks that end a sentence or a clause, in every script."""

import re

_QUESTION_MARKS = "?\uff1f\u061f"
_WIDE_STOPS = "\u3002\uff1f\uff01"  # no space follows these
STOPS = f".!\u0964\u0965\u06d4{_QUESTION_MARKS}{_WIDE_STOPS}"  # with the danda, and Urdu's full stop
COMMAS = ",\u3001\uff0c\u060c"

SENTENCE_BREAK = rf"(?<=[{STOPS}])\s+|(?<=[{_WIDE_STOPS}])(?![{STOPS}\u300d])(?=.)"
_CLAUSE_BREAK = re.compile(rf"[{STOPS}{COMMAS};:](?:\s|$)|[{_WIDE_STOPS}\u3001\uff0c]|(?<=[\u3040-\u9fff])[?!,]")


def has_a_question_mark(text: str | None) -> bool:
    return any(mark in (text or "") for mark in _QUESTION_MARKS)


def ends_in_a_question_mark(text: str | None) -> bool:
    return (text or "").rstrip().endswith(tuple(_QUESTION_MARKS))


def ends_in_a_stop(text: str | None) -> bool:
    """A full stop, a question mark or an exclamation mark."""
    return (text or "").endswith(tuple(STOPS))


def clauses_of(text: str) -> list[str]:
    return _CLAUSE_BREAK.split(text)
