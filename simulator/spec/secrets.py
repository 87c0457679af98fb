"""A target's secrets, and the forms in which ringtest itself writes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from simulator.spec.templates import Template

MASK = "***"

_LONG_WORD = 6
_WAYS_TO_WRITE = ((True, "matches"), (False, "matches"), (False, "say"), (True, "dtmf"))
_BETWEEN = r"(?:[\s,_-]|\.\s){0,3}"


@dataclass(frozen=True)
class Secrets:
    values: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return bool(self.values)

    def are_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def masked(self, text: str) -> str:
        return self._pattern.sub(MASK, text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        forms = []
        for name, value in sorted(self.values.items(), key=lambda secret: -len(secret[1])):
            written = [Template(name, True, digits).written(value, key) for digits, key in _WAYS_TO_WRITE]
            spread = _BETWEEN.join(map(re.escape, filter(str.isalnum, value)))
            cut_short = (rf"{re.escape(value[:length])}(?=\.\.\.)" for length in range(len(value) - 1, 2, -1))
            form = "|".join([*map(re.escape, written), spread, *cut_short])
            is_inside_other_words = value.isascii() and value.isalpha() and len(value) < _LONG_WORD
            forms.append(rf"(?<![a-z])(?:{form})(?=s?(?![a-z]))" if is_inside_other_words else form)
        return re.compile("|".join(forms) or r"(?!)", re.IGNORECASE)
