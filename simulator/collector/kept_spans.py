"""Spans as the control process keeps them: pickled, so that thousands do not slow its garbage collector."""

import pickle
import zlib
from typing import NamedTuple, Self

from simulator.collector import limits
from simulator.collector.otlp import ExportedSpan
from simulator.collector.reading import has_ended
from simulator.collector.reading.names import is_from_a_framework, role_of
from simulator.collector.spans import AgentSpan


class PackedSpan(NamedTuple):
    """With all that is needed to find its call."""

    trace_id: str
    span_id: str
    call_id: str  # that it names
    has_parent: bool
    has_meaning: bool  # unlike, say, an HTTP client's span
    kind: tuple[bool, bool]  # all that `has_ended` tells apart
    start_ns: int  # on the agent's clock
    lag_ns: int  # its arrival on our clock, less its end on the agent's
    agent: int  # tells apart the processes that may have different clocks, as far as their resources do
    size: int
    pickled: bytes

    @classmethod
    def of(cls, exported: ExportedSpan) -> Self:
        span, role = exported.span, role_of(exported.span)
        process = [span.resource.get(key) for key in ("service.name", "service.instance.id", "host.name")]
        return cls(
            span.trace_id,
            span.span_id,
            exported.call_id,
            bool(span.parent_id),
            role is not None,
            (role == "root", is_from_a_framework(span)),
            span.start_ns,
            span.received_ns - span.end_ns,
            zlib.crc32(ascii(process).encode()),
            exported.size,
            pickle.dumps(span),
        )


class KeptSpans:
    """Up to one call's allowance. A doubled span counts once."""

    def __init__(self) -> None:
        self.pickled: dict[str, bytes] = {}
        self.size = 0
        self.start_ns = 0  # of the earliest, on the agent's clock
        self.has_ended = False
        self._one_of_each_kind: dict[tuple[bool, bool], AgentSpan] = {}

    def __len__(self) -> int:
        return len(self.pickled)

    def add(self, span: PackedSpan) -> bool:
        """False if it does not fit."""
        if (key := span.trace_id + span.span_id) in self.pickled:
            return True
        if span.kind not in self._one_of_each_kind:
            self._note_kinds({span.kind: pickle.loads(span.pickled)})
        return self._take({key: span.pickled}, span.size, span.start_ns)

    def add_all(self, other: "KeptSpans") -> bool:
        """False if they do not all fit. Then none is taken."""
        self._note_kinds(other._one_of_each_kind)
        return not other or self._take(other.pickled, other.size, other.start_ns)

    def _note_kinds(self, spans: dict[tuple[bool, bool], AgentSpan]) -> None:
        self._one_of_each_kind |= spans
        self.has_ended = has_ended(list(self._one_of_each_kind.values()))

    def _take(self, pickled: dict[str, bytes], size: int, start_ns: int) -> bool:
        if len(self) + len(pickled) > limits.MAX_SPANS or self.size + size > limits.MAX_SPANS_BYTES:
            return False
        self.start_ns = min(self.start_ns or start_ns, start_ns)
        self.pickled |= pickled
        self.size += size
        return True
