"""Hosted platforms. Each starts a call through the vendor's API, and then uses one of the other wires."""

from typing import Any


def deep_merged(ours: dict[str, Any], users: dict[str, Any]) -> dict[str, Any]:
    """Our request with the target's `body` merged into it, at every depth. The user's values win."""
    both = {key for key in users if isinstance(users[key], dict) and isinstance(ours.get(key), dict)}
    return ours | users | {key: deep_merged(ours[key], users[key]) for key in both}


def as_websocket(url: str) -> str:
    return f"ws{url.removeprefix('http')}"
