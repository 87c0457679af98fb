"""What people type that YAML reads in another way than they meant, and how to mend it."""

import re
from typing import Any, NamedTuple

from simulator.spec.loading.document import KeyPath
from simulator.spec.loading.templates import is_text, key_of

_OPENING, _CLOSING = "\u201c\u201e\u2018", "\u201d\u201c\u2019"
_IN_CURLY_QUOTES = re.compile("[\u201c\u201e]([^\u201c\u201d]*)[\u201d\u201c]|\u2018([^\u2018]*)\u2019")
_STRAIGHT_QUOTES = 'Curly quotes do not hold text together. Use straight ones: "text".'
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_NEW_KEY_OR_ITEM = re.compile(r"\s*(- |[a-z_]+:)")
_MISTYPED = {
    re.compile(r"[ -]*+(\w++:)?[\xa0\u200b\u202f\ufeff]"): "holds a no-break or zero-width space. Type a plain one.",
    re.compile(r" *+[\u2013\u2014\u2022] +\w+:"): 'a list\'s item starts with a plain "-", and not a dash or a bullet',
    re.compile(r" *+-[a-z_]+: "): 'put a space after the "-"',
}


class Written(NamedTuple):
    """A scalar, with the lines that it stands on."""

    text: str
    quote: str
    lines: list[str]
    end: int  # in the last of them

    def is_followed_by(self, pattern: str) -> bool:
        return bool(re.compile(pattern).match(self.lines[-1], self.end))


def without_curly_quotes(text: str) -> str:
    """A word processor puts them in place of the straight ones that were typed around a value."""
    quoted = _IN_CURLY_QUOTES.fullmatch(text)
    return (quoted[1] or quoted[2] or "") if quoted else text


def mistyped_line(lines: list[str]) -> tuple[int, str] | None:
    found = ((index, why) for index, line in enumerate(lines) for slip, why in _MISTYPED.items() if slip.match(line))
    return next(found, None)


def trap_in(scalar: Written, path: KeyPath, before: Written | None) -> str | None:
    """`before` is the item before it, in a list in brackets."""
    if scalar.quote:
        is_backspace = scalar.quote == '"' and "\b" in scalar.text
        return 'in double quotes, "\\b" is a backspace. Put a pattern in single quotes.' if is_backspace else None
    if scalar.text.startswith(tuple(_OPENING)) and not any(quote in scalar.text[1:] for quote in _CLOSING):
        return f"a quote is not closed. {_STRAIGHT_QUOTES}"
    if is_text(path) and (swallowed := next(filter(_NEW_KEY_OR_ITEM.match, scalar.lines[1:]), None)):
        return f'YAML joins "{swallowed.strip()[:60]}" to this text. Indent that line less, or put the text in quotes.'
    if before and _splits_a_number(before, scalar, path):
        mend = "Put a space after it between two items, or write the number with no comma."
        return f'YAML splits "{before.text[-30:]},{scalar.text[:30]}" at the comma. {mend}'
    if scalar.is_followed_by(r"[ \t]+#") and _may_belong_to(scalar, path):
        mend = "Put the text in double quotes, and any comment after them."
        return f'YAML reads this "#" as the start of a comment, and would drop the rest of the line. {mend}'
    return None


def _splits_a_number(before: Written, scalar: Written, path: KeyPath) -> bool:
    is_tight = not before.quote and before.text[-1:].isdigit() and before.is_followed_by(",[0-9]")
    return is_tight and (is_text(path) or not (_NUMBER.fullmatch(before.text) and _NUMBER.fullmatch(scalar.text)))


def _may_belong_to(scalar: Written, path: KeyPath) -> bool:
    """Whether what follows a "#" may be more of the value. After a full stop or two spaces, words are a comment."""
    if key_of(path) == "dtmf":
        return scalar.is_followed_by(r"[ \t]+#[0-9*# \t]*$")
    is_spoken = is_text(path) or path[:1] == ("history",)
    if (is_spoken or path[:1] in (("vars",), ("matrix",))) and scalar.is_followed_by(r"[ \t]+#[0-9]"):
        return True
    return is_spoken and bool(scalar.text) and scalar.text[-1] not in ".?!" and scalar.is_followed_by(" #")


def mend_for_syntax(error: Any, lines: list[str]) -> tuple[int, str]:
    """For libyaml's error: the line to look at, counted from 0, and what to do there."""
    is_unclosed = error.context_mark is not None and re.search("quoted scalar|flow|simple key", error.context or "")
    index = min((error.context_mark if is_unclosed else error.problem_mark).line, len(lines) - 1)
    line = lines[index]
    if re.match(r" *\t", line):
        return index, "Indent with spaces, not tabs."
    if any(quote in line for quote in _OPENING):
        return index, _STRAIGHT_QUOTES
    if re.match(r"\s*(```|//)", line) or re.match(r"\s*//", lines[index - 1]):
        return index, 'Remove a Markdown fence, and begin a comment with "#".'
    if re.search("escape|hexdecimal", error.problem):
        return index, "Put text that holds a backslash in single quotes."
    if "mapping values are not allowed" in error.problem and len(re.findall(r":(\s|$)", line)) > 1:
        return index, "Put text that holds a colon in double quotes."
    if is_unclosed:
        return index, "Check this line's quotes, brackets and colon."
    return index, "Check the indentation, and put text that starts with a symbol or a quote in double quotes."
