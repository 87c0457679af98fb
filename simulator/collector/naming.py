"""How a span's attributes say which call it belongs to."""

import re
from collections.abc import Mapping
from typing import Any

CALL_ATTRIBUTE = "ringtest.call_id"
HOW_TO_NAME_SPANS = f"put the call's id in the span attribute {CALL_ATTRIBUTE}"

MAX_ID_CHARACTERS = 200
# Alone, or as the end of a LiveKit room's name. Any other value is the agent's own, such as Pipecat's random id.
_CALL_ID = re.compile(r"(?:ringtest-[0-9a-f]+-)?([0-9]{8}-[0-9]{6}-[0-9a-f]{8}-[0-9]+(?:\.[0-9]+)?(?:-control)?)")
_LIKELIEST_KEYS = ("conversation.id", "gen_ai.conversation.id")


def call_named_in(attributes: Mapping[str, Any]) -> str:
    """Empty if they name none."""
    if isinstance(stated := attributes.get(CALL_ATTRIBUTE), str) and stated.strip():
        return stated.strip()[:MAX_ID_CHARACTERS]
    for value in (*map(attributes.get, _LIKELIEST_KEYS), *attributes.values()):
        if isinstance(value, str) and len(value) < MAX_ID_CHARACTERS and (found := _CALL_ID.fullmatch(value.strip())):
            return found[1]
    return ""
