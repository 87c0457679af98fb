"""Quantities that users write with their unit."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, WithJsonSchema

MAX_DURATION_MS = 2 * 3_600_000

_MS_PER_UNIT = {"ms": 1, "s": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_NUMBER = r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+"


def parse_duration_ms(value: object) -> float:
    text = "" if value is None else str(value).strip()
    if re.fullmatch(_NUMBER, text):
        raise ValueError(f'"{text}" has no unit. Write {text}s or {text}ms.')
    if re.match(r"[0-9]+,[0-9]", text):
        raise ValueError(f'"{text}" has a comma. Write a point for decimals, and nothing for thousands: 1.5s, 1500ms.')
    match = re.fullmatch(rf"({_NUMBER})\s*(ms|s|min|m|h)", text)
    if not match:
        raise ValueError(f'"{text}" is not a duration. Write it like 1.2s, 300ms or 2m.')
    duration_ms = round(float(match[1]) * _MS_PER_UNIT[match[2]], 3)
    if duration_ms > MAX_DURATION_MS:
        raise ValueError(f"{text} is over the limit of 2 hours")
    return duration_ms


def _parse_period_ms(value: object) -> float:
    match = re.fullmatch(rf"({_NUMBER})\s*(ms|s|min|m|h|d)", str(value).strip())
    if not match:
        raise ValueError(f'"{value}" is not a length of time. Write it like 30d, 12h or 15m.')
    period_ms = round(float(match[1]) * _MS_PER_UNIT[match[2]], 3)
    if period_ms > 36_500 * _MS_PER_UNIT["d"]:
        raise ValueError(f"{value} is over the limit of 100 years")
    return period_ms


def _parse_share(value: object) -> float:
    match = re.fullmatch(rf"({_NUMBER})\s*%", str(value).strip())
    if not match or float(match[1]) > 100:
        raise ValueError(f'"{value}" is not a share. Write it like 10%.')
    return float(match[1]) / 100


def at_least(minimum_ms: int) -> AfterValidator:
    def check(duration_ms: float) -> float:
        if duration_ms < minimum_ms:
            raise ValueError(f"must be at least {minimum_ms}ms")
        return duration_ms

    return AfterValidator(check)


def at_most(maximum_ms: int) -> AfterValidator:
    def check(duration_ms: float) -> float:
        if duration_ms > maximum_ms:
            raise ValueError(f"must be at most {maximum_ms}ms")
        return duration_ms

    return AfterValidator(check)


# All are written back with their unit, so that a stored model parses again.
Milliseconds = Annotated[
    float,
    BeforeValidator(parse_duration_ms),
    PlainSerializer(lambda ms: f"{ms:.3f}ms"),
    WithJsonSchema({"type": "string", "examples": ["1.5s", "300ms"]}),
]
Timeout = Annotated[Milliseconds, at_least(100)]
Period = Annotated[
    float,
    BeforeValidator(_parse_period_ms),
    PlainSerializer(lambda ms: f"{ms / 1000:.3f}s"),
    WithJsonSchema({"type": "string", "examples": ["30d", "1h"]}),
]
Share = Annotated[
    float,
    BeforeValidator(_parse_share),
    PlainSerializer(lambda share: f"{share * 100:.6f}%"),
    WithJsonSchema({"type": "string", "examples": ["10%"]}),
]
