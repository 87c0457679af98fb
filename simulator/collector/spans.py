"""An OpenTelemetry span, as the agent sent it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class SpanEvent(NamedTuple):
    name: str
    at_ns: int  # on the agent's clock
    attributes: Mapping[str, Any]


@dataclass(frozen=True)
class AgentSpan:
    trace_id: str  # these three are in lower-case hex
    span_id: str
    parent_id: str  # empty for a root
    name: str
    scope: str  # the name of its tracer
    start_ns: int  # these two are Unix time, on the agent's clock
    end_ns: int
    attributes: Mapping[str, Any]  # plain JSON values
    events: tuple[SpanEvent, ...]
    resource: Mapping[str, Any]
    is_error: bool
    received_ns: int  # on our monotonic clock: when the request that held it began to arrive
