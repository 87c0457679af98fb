"""When somebody else's model lets us down."""

import re
from collections.abc import Iterable

_QUOTED_CHARACTERS = 300


class ModelFailed(Exception):
    """A judge or a recogniser gave no usable answer. That is never the agent's fault."""


def without(secrets: Iterable[str], said: str) -> str:
    """A server's words as one short sentence, less secrets and the queries of URLs."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        said = said.replace(secret, "***")
    said = " ".join(re.sub(r"(://[^\s?]*)\?\S*", r"\1", said).split())
    return said[:_QUOTED_CHARACTERS].rstrip(".") + "."
