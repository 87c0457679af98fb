"""How a request or a span says which call it belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from simulator.transports.base import CALL_HEADER

CALL_ATTRIBUTE = "ringtest.call_id"
HOW_TO_NAME_A_REQUEST = f"send the call's id in the header {CALL_HEADER}"
HOW_TO_NAME_SPANS = f"put the call's id in the span attribute {CALL_ATTRIBUTE}"

_MAX_ID_CHARACTERS = 200
# Alone, or as the end of a LiveKit room's name. Any other value is the agent's own, such as Pipecat's random id.
_CALL_ID = re.compile(r"(?:ringtest-[0-9a-f]+-)?([0-9]{8}-[0-9]{6}-[0-9a-f]{8}-[0-9]+(?:\.[0-9]+)?(?:-control)?)")
_LIKELIEST_KEYS = ("conversation.id", "gen_ai.conversation.id")
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


@dataclass(frozen=True)
class Sender:
    """What is known of a request before its body is read."""

    arrived_ns: int
    scope: str | None = None  # the digest of its collector token, which limits it to that target's calls
    call_id: str = ""
    trace_id: str = ""

    @classmethod
    def of(cls, headers: Mapping[str, str], arrived_ns: int, scope: str | None) -> "Sender":
        parent = _TRACEPARENT.match(headers.get("traceparent", "").strip().lower())
        call_id = headers.get(CALL_HEADER, "").strip()[:_MAX_ID_CHARACTERS].encode("ascii", "replace").decode()
        return cls(arrived_ns, scope, call_id, parent[1] if parent else "")


def call_named_in(attributes: Mapping[str, Any]) -> str:
    """Empty if they name none."""
    if isinstance(stated := attributes.get(CALL_ATTRIBUTE), str) and stated.strip():
        return stated.strip()[:_MAX_ID_CHARACTERS]
    for value in (*map(attributes.get, _LIKELIEST_KEYS), *attributes.values()):
        if isinstance(value, str) and len(value) < _MAX_ID_CHARACTERS and (found := _CALL_ID.fullmatch(value.strip())):
            return found[1]
    return ""
