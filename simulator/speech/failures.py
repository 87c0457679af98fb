"""Errors from a judge, a voice or a recogniser, worded so that they are safe to show."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from simulator.spec.config.models import is_secret_option

_QUOTED_CHARACTERS = 300


class ModelFailed(Exception):
    """A judge or a recogniser gave no usable answer. That is never the agent's fault."""


class UnusableReply(ModelFailed):
    """A language model answered, but its reply is empty or cut off. Asking in another way may help."""


def masked(secrets: Iterable[str], text: str) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


def without(secrets: Iterable[str], said: str) -> str:
    """A server's words as one short sentence, with no secrets and no URL queries."""
    said = " ".join(re.sub(r"(://[^\s?]*)\?\S*", r"\1", masked(secrets, said)).split())
    return said[:_QUOTED_CHARACTERS].rstrip(".") + "."


def keys_in(options: Mapping[str, Any]) -> list[str]:
    """A vendor may quote the key that it refuses, which came from a plugin's options or from the environment."""
    values = (value for name, value in (*options.items(), *os.environ.items()) if is_secret_option(name))
    return [key for value in values for key in re.findall(r"[^\s'\"{}\[\],]{6,}", str(value))]
