"""Takes ids and scores from a reply's JSON, which may have any shape."""

from collections.abc import Iterable
from typing import Any

from simulator.backends.posting import Undelivered
from simulator.transports.http import found_in

_MAX_SCORES, _LONGEST_NAME = 500, 200


def records_in(reply: Any, *path: str) -> list[dict[str, Any]]:
    found = found_in(reply, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def id_in(reply: Any, *path: str) -> str:
    """It goes into later paths. A success without one may be a proxy's page, and is no proof of delivery."""
    found = str(found_in(reply, *path) or "")
    if not (found.isascii() and found.replace("-", "").replace("_", "").isalnum() and len(found) <= 100):
        raise Undelivered(f'the reply has no "{".".join(path)}"', may_retry=False)
    return found


def scores_among(pairs: Iterable[tuple[Any, Any]]) -> dict[str, float]:
    """Numbers, and true and false as 1 and 0."""
    scores = {
        name: float(value)
        for name, value in pairs
        if isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_NAME
        if isinstance(value, int | float) and abs(value) < 1e100
    }
    return dict(list(scores.items())[:_MAX_SCORES])
