"""How a request's headers say which call it belongs to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from simulator.collector.naming import stated_id
from simulator.transports.base import CALL_HEADER, TRACE_HEADER

HOW_TO_NAME_A_REQUEST = f"send the call's id in the header {CALL_HEADER}"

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
        parent = _TRACEPARENT.match(headers.get(TRACE_HEADER, "").strip().lower())
        call_id = stated_id(headers.get(CALL_HEADER, "")).encode("ascii", "replace").decode()
        return cls(arrived_ns, scope, call_id, parent[1] if parent else "")
