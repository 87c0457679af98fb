"""Which of a request's optional parameters a server takes. Each process learns that from its refusals."""

import re
from collections import Counter, defaultdict
from itertools import product
from typing import Any, NamedTuple

_NAMED_BY = {
    "temperature": re.compile("temperature", re.IGNORECASE),
    "response_format": re.compile(r"response.?(format|mime)|schema|json.(object|mode)|structured.out", re.IGNORECASE),
}
_CERTAIN = 2  # a refusal that names no parameter may be a passing fault, so it takes two in a row


class ParameterChoice(NamedTuple):
    """None leaves that parameter out."""

    response_format: str | None
    temperature: int | None

    def in_request(self, schema: dict[str, Any] | None) -> dict[str, Any]:
        wanted: dict[str, Any] = {"type": self.response_format}
        if self.response_format == "json_schema":
            wanted["json_schema"] = {"name": "reply", "strict": True, "schema": schema}
        fields = {"temperature": self.temperature, "response_format": wanted if self.response_format else None}
        return {name: value for name, value in fields.items() if value is not None}


_BEST_FIRST = [ParameterChoice(*each) for each in product(("json_schema", "json_object", None), (0, None))]
_PLAIN = _BEST_FIRST[-1]
_refusals: defaultdict[tuple[str, str], Counter[ParameterChoice]] = defaultdict(Counter)


class ParameterNegotiation:
    """One request's way down from the best choice that this model is not known to refuse."""

    def __init__(self, url: str, model: str, *, wants_json: bool) -> None:
        self._known = _refusals[url, model]
        self._left = [each for each in _BEST_FIRST if self._known[each] < _CERTAIN] if wants_json else [_PLAIN]
        self._refused: Counter[ParameterChoice] = Counter()

    @property
    def choice(self) -> ParameterChoice:
        return self._left[0]

    def step_down(self, complaint: str) -> bool:
        """Gives up what the complaint names, or else only this combination. False if no choice is left."""
        sent = {name: value for name, value in self.choice._asdict().items() if value is not None}
        if named := [name for name in sent if _NAMED_BY[name].search(complaint)]:
            refused = [each for each in self._left if any(getattr(each, name) == sent[name] for name in named)]
        else:  # it may be about something else altogether, so JSON mode is not worth two more requests
            refused = [each for each in self._left if each == self.choice or each.response_format == "json_object"]
        self._refused.update(dict.fromkeys(refused, _CERTAIN if named else 1))
        self._left = [each for each in self._left if each not in refused]
        return bool(self._left)

    def on_accepted(self) -> None:
        """Only an answer shows that the parameters were at fault, and not the key or the text."""
        self._known.update(self._refused)
        self._known[self.choice] = 0
