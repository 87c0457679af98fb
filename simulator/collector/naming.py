"""How a span's attributes say which call it belongs to."""

import re
from collections.abc import Mapping
from typing import Any

CALL_ATTRIBUTE = "ringtest.call_id"
HOW_TO_NAME_SPANS = f"put the call's id in the span attribute {CALL_ATTRIBUTE}"

_MAX_ID_CHARACTERS = 200
# Alone, or as the end of a LiveKit room's name. Any other value is the agent's own, such as Pipecat's random id.
_CALL_ID = re.compile(r"(?:ringtest-[0-9a-f]+-)?([0-9]{8}-[0-9]{6}-[0-9a-f]{8}-[0-9]+(?:\.[0-9]+)?(?:-control)?)")
_NO_ID = ("none", "null", "undefined")
_LIKELIEST_KEYS = ("conversation.id", "gen_ai.conversation.id")


def stated_id(text: str) -> str:
    """From a place that is meant for a call's id. Empty if the agent had none to put there."""
    text = text.strip()[:_MAX_ID_CHARACTERS]
    return found[1] if (found := _CALL_ID.fullmatch(text)) else "" if text.lower() in _NO_ID else text


def call_named_in(attributes: Mapping[str, Any]) -> str:
    """Empty if they name none."""
    if isinstance(stated := attributes.get(CALL_ATTRIBUTE), str) and (call_id := stated_id(stated)):
        return call_id
    for value in (*map(attributes.get, _LIKELIEST_KEYS), *attributes.values()):
        if isinstance(value, str) and len(value) < _MAX_ID_CHARACTERS and (found := _CALL_ID.fullmatch(value.strip())):
            return found[1]
    return ""
