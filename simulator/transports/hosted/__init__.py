"""Hosted platforms. Each starts a call through the vendor's API, and then uses one of the other wires."""

from collections.abc import Mapping
from typing import Any

from simulator.transports.base import Dialling

PROMPT_TO_GREET = "A caller has just come on the line. Greet them."


def deep_merged(ours: dict[str, Any], users: dict[str, Any]) -> dict[str, Any]:
    """Our request with the target's `body` merged into it, at every depth. The user's values win."""
    both = {key for key in users if isinstance(users[key], dict) and isinstance(ours.get(key), dict)}
    return ours | users | {key: deep_merged(ours[key], users[key]) for key in both}


def variables_for(dialling: Dialling, users: Mapping[str, object]) -> dict[str, object]:
    """The user's variables, and ours that say which call this is. A name with a hyphen does not fit every template."""
    return {"ringtest_call": dialling.call_id, "traceparent": dialling.traceparent, **users}


def as_websocket(url: str) -> str:
    return f"ws{url.removeprefix('http')}"
