"""OTLP over HTTP, as protobuf or JSON: bytes in, spans out. See https://opentelemetry.io/docs/specs/otlp/#otlphttp."""

import base64
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from simulator.collector.naming import call_named_in
from simulator.collector.spans import AgentSpan, SpanEvent

PROTOBUF, JSON = "application/x-protobuf", "application/json"

MAX_SPANS_IN_AN_EXPORT = 20_000
MAX_SPAN_BYTES = 1_000_000
MAX_VALUES_IN_A_SPAN = 10_000


class BadExport(Exception):
    pass


class _TooManyValues(Exception):
    pass


@dataclass(frozen=True)
class ExportedSpan:
    span: AgentSpan
    call_id: str  # that it or its resource names
    size: int  # about what it takes in memory


@dataclass(frozen=True)
class RejectedSpan:
    trace_id: str  # empty if that is what is wrong with it
    call_id: str
    why: str  # follows "a span"


def decode(body: bytes, media_type: str, received_ns: int) -> list[ExportedSpan | RejectedSpan]:
    """Raises BadExport."""
    export, request = list[ExportedSpan | RejectedSpan](), _parse(body, media_type)
    if (
        sum(len(scope.spans) for group in request.resource_spans for scope in group.scope_spans)
        > MAX_SPANS_IN_AN_EXPORT
    ):
        raise BadExport(f"It holds more than the limit of {MAX_SPANS_IN_AN_EXPORT:,} spans.")
    for group in request.resource_spans:
        try:
            resource = _Values().mapping(group.resource.attributes)
        except _TooManyValues:
            raise BadExport(f"A resource holds more than the limit of {MAX_VALUES_IN_A_SPAN:,} values.") from None
        named, resource_bytes = call_named_in(resource), group.resource.ByteSize()
        for scope in group.scope_spans:
            for span in scope.spans:
                export.append(_read(span, scope.scope.name, resource, named, resource_bytes, received_ns))
    return export


def success(media_type: str, rejected_spans: int = 0, message: str = "") -> bytes:
    response = ExportTraceServiceResponse()
    if message:
        response.partial_success.rejected_spans, response.partial_success.error_message = rejected_spans, message
    return _encoded(response, media_type)


def failure(media_type: str, message: str) -> bytes:
    return _encoded(Status(message=message.encode(errors="replace").decode()), media_type)


def _encoded(message: Message, media_type: str) -> bytes:
    if media_type == JSON:
        return json.dumps(json_format.MessageToDict(message)).encode()
    return message.SerializeToString()


def _parse(body: bytes, media_type: str) -> ExportTraceServiceRequest:
    try:
        if media_type != JSON:
            return ExportTraceServiceRequest.FromString(body)
        document = json.loads(body or b"{}")
        for group in document.get("resourceSpans") or ():
            for scope in group.get("scopeSpans") or ():
                for span in scope.get("spans") or ():
                    span.pop("links", None)
                    span.update({key: _as_base64(span.get(key)) for key in ("traceId", "spanId", "parentSpanId")})
        return json_format.ParseDict(document, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, ValueError, TypeError, AttributeError, RecursionError):
        # The parser's own message may quote the body.
        raise BadExport(f"The body is not an ExportTraceServiceRequest in {media_type}.") from None


def _as_base64(hex_id: Any) -> str:
    """OTLP's JSON has ids in hex, where protobuf's has base64. One that is not hex becomes one of a wrong length."""
    try:
        return base64.b64encode(bytes.fromhex(hex_id or "")).decode()
    except (ValueError, TypeError):
        return "AQ=="


def _read(
    span: trace_pb2.Span, scope: str, resource: dict[str, Any], call_id: str, resource_bytes: int, received_ns: int
) -> ExportedSpan | RejectedSpan:
    trace_id, values = span.trace_id.hex() if len(span.trace_id) == 16 and any(span.trace_id) else "", _Values()
    try:
        attributes = values.mapping(span.attributes)
        call_id = call_named_in(attributes) or call_id
        events = tuple(
            SpanEvent(each.name, each.time_unix_nano, values.mapping(each.attributes)) for each in span.events
        )
    except _TooManyValues:
        return RejectedSpan(trace_id, call_id, f"held over {MAX_VALUES_IN_A_SPAN:,} values")
    if not trace_id or len(span.span_id) != 8 or not any(span.span_id) or len(span.parent_span_id) not in (0, 8):
        return RejectedSpan(trace_id, call_id, "had an id that is not valid")
    if not 0 < span.start_time_unix_nano <= span.end_time_unix_nano:
        return RejectedSpan(trace_id, call_id, "had no start, or ended before it began")
    if (size := span.ByteSize() + resource_bytes + len(scope)) > MAX_SPAN_BYTES:
        return RejectedSpan(trace_id, call_id, f"was over {MAX_SPAN_BYTES // 1_000_000} MB")
    read = AgentSpan(
        trace_id,
        span.span_id.hex(),
        span.parent_span_id.hex() if any(span.parent_span_id) else "",
        span.name,
        scope,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        attributes,
        events,
        resource,
        span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        received_ns,
    )
    return ExportedSpan(read, call_id, size + 100 * (values.count + 5))


class _Values:
    """Turns attributes into JSON's values, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def mapping(self, pairs: Iterable[KeyValue]) -> dict[str, Any]:
        self._count_one()
        return {pair.key: self._value(pair.value) for pair in pairs}

    def _value(self, value: AnyValue) -> Any:
        self._count_one()
        match value.WhichOneof("value"):
            case "array_value":
                return [self._value(each) for each in value.array_value.values]
            case "kvlist_value":
                return self.mapping(value.kvlist_value.values)
            case "bytes_value":
                return base64.b64encode(value.bytes_value).decode()
            case "double_value":
                return value.double_value if math.isfinite(value.double_value) else None
            case kind:
                return getattr(value, kind) if kind else None

    def _count_one(self) -> None:
        self.count += 1
        if self.count > MAX_VALUES_IN_A_SPAN:
            raise _TooManyValues
