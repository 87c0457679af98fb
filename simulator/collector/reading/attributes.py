"""Reads a span's attributes, which may be of any type."""

from collections.abc import Mapping
from typing import Any

from simulator.collector.spans import AgentSpan

LONGEST_SPAN_S = 24 * 3600


def text_in(span: AgentSpan, *keys: str) -> str | None:
    values = (span.attributes.get(key) for key in keys)
    return next((value.encode(errors="replace").decode() for value in values if isinstance(value, str) and value), None)


def duration_in(attributes: Mapping[str, Any], *keys: str) -> int | None:
    """Nanoseconds, from a number of seconds."""
    for value in map(attributes.get, keys):
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= LONGEST_SPAN_S:
            return round(value * 1e9)
    return None
