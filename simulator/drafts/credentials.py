"""Masks the credentials that a prompt or a tool's description quotes, before a model or a draft gets them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from simulator.redaction.credentials import masker
from simulator.spec.config.models import is_secret_option
from simulator.spec.secrets import MASK

# Under "keywords" or "headers" there are plain words too, such as "Content-Type". A key has a digit, or is long.
_TOKEN = r"(?=[\w.+/=~-]{0,99}\d|[\w.+/=~-]{24})[\w.+/=~-]{8,}"
_LABEL = r"api[ _-]?key|secret|token|password|authorization"
# The first group of each is kept.
_BY_SHAPE = (
    re.compile(rf"""(?ia)((?:(?:{_LABEL})["'*`]{{0,3}} ?(?:[:=]| is)|\b(?:bearer|basic) )[ "'*`]{{0,4}}){_TOKEN}"""),
    re.compile(r"(?a)()\b(?:(?:sk|pk|rk|key|ghp|xox[a-z]|cal_live|whsec)[_-](?=[\w-]{0,99}\d)|AIza|AKIA)[\w-]{16,}"),
    re.compile(r"(://)[^\s/@:]{1,200}:[^\s/@]{1,200}(?=@)"),
    re.compile(r"""(://[^\s?]{1,500}\?)[^\s"')]+"""),
)


def credential_masker(export: Any) -> Callable[[str], str]:
    """For the values that the export holds under a key such as "headers" or "secret", and whatever looks like one."""
    by_value = masker({token for value in _secret_values(export) for token in re.findall(_TOKEN, value, re.ASCII)})

    def masked(text: str) -> str:
        for shape in _BY_SHAPE:
            text = shape.sub(rf"\g<1>{MASK}", text)
        return by_value(text)

    return masked


def _secret_values(export: Any) -> Iterator[str]:
    waiting = [(export, False)]
    while waiting:
        value, is_secret = waiting.pop()
        if isinstance(value, dict):
            waiting += [(item, is_secret or is_secret_option(key)) for key, item in value.items()]
        elif isinstance(value, list):
            waiting += [(item, is_secret) for item in value]
        elif is_secret and isinstance(value, str):
            yield value
