"""A target's secrets, and the forms in which ringtest itself writes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from simulator.spec.templates import Template

MASK = "***"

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
            in_patterns = [Template(name, True, in_digits).written(value, "matches") for in_digits in (True, False)]
            spread = _BETWEEN.join(map(re.escape, filter(str.isalnum, value)))
            form = "|".join([*map(re.escape, (*in_patterns, value)), spread])
            # A short word is inside many others.
            is_a_word = value.isascii() and value.isalpha()
            forms.append(rf"(?<![a-z])(?:{form})(?![a-z])" if is_a_word else form)
        return re.compile("|".join(forms) or r"(?!)", re.IGNORECASE)
