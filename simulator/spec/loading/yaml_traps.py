"""Valid YAML that means something else than its writer did. It is refused, since a call would test the wrong thing."""

import re

from simulator.spec.loading.document import JSON_NUMBER, KeyPath, key_of
from simulator.spec.loading.templates import is_text

ODD_INDENT = re.compile(r"[ -]*+(\w++:)?[\xa0\u200b\u202f\ufeff]")  # YAML takes these spaces for letters

_IN_CURLY_QUOTES = re.compile("[\u201c\u201e]([^\u201c\u201d]*)[\u201d\u201c]|\u2018([^\u2018]*)\u2019")
_UNCLOSED_CURLY_QUOTE = re.compile("[\u201c\u201e\u2018][^\u201d\u201c\u2019]*")
_KEY_OR_ITEM = re.compile(r"\s*(- |[a-z_]+:)")


def without_curly_quotes(text: str) -> str:
    """A word processor puts them in place of the straight ones that were typed around a value."""
    quoted = _IN_CURLY_QUOTES.fullmatch(text)
    return (quoted[1] or quoted[2] or "") if quoted else text


def trap_in(text: str, quote: str, path: KeyPath, later_lines: list[str], after: str) -> str | None:
    """`later_lines` are those that the value runs on to, and `after` is what follows it on the last of them."""
    if quote:
        is_backspace = quote == '"' and "\b" in text
        return 'in double quotes, "\\b" is a backspace. Put a pattern in single quotes.' if is_backspace else None
    if _UNCLOSED_CURLY_QUOTE.fullmatch(text):
        return 'a quote is not closed. Curly quotes do not hold text together. Use straight ones: "text".'
    if is_text(path) and (joined := next(filter(_KEY_OR_ITEM.match, later_lines), None)):
        return f'YAML joins "{joined.strip()[:60]}" to this text. Indent that line less, or put the text in quotes.'
    if text[-1:].isdigit() and (rest := re.match(r",([0-9][^,\]}#]*)", after)):
        are_numbers = JSON_NUMBER.fullmatch(text) and JSON_NUMBER.fullmatch(rest[1].strip())
        if is_text(path) or not are_numbers:
            advice = "Put a space after it between two items, or write the number with no comma."
            return f'YAML splits "{text[-30:]},{rest[1][:30]}" at the comma. {advice}'
    if _comment_may_be_text(text, path, after):
        advice = "Put the text in double quotes, and any comment after them."
        return f'YAML reads this "#" as the start of a comment, and would drop the rest of the line. {advice}'
    return None


def _comment_may_be_text(text: str, path: KeyPath, after: str) -> bool:
    """After a full stop or two spaces, words are a comment."""
    if key_of(path) == "dtmf":
        return bool(re.fullmatch(r"[ \t]+#[0-9*# \t]*", after))
    is_spoken = is_text(path) or path[:1] == ("history",)
    if (is_spoken or path[:1] in (("vars",), ("matrix",))) and re.match(r"[ \t]+#[0-9]", after):
        return True
    return is_spoken and bool(text) and text[-1] not in ".?!" and after.startswith(" #")
