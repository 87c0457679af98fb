"""Finds the message in another party's error reply, which may have any shape."""

from typing import Any


def error_in(document: Any, depth: int = 3) -> str:
    if isinstance(document, list) and depth:
        return " ".join(error_in(item, depth - 1) for item in document[:5])
    if isinstance(document, dict) and depth:
        keys = ("error_message", "message", "msg", "error", "errors", "detail")
        return next((found for key in keys if (found := error_in(document.get(key), depth - 1))), "")
    return document if isinstance(document, str) else ""
