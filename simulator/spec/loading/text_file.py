"""Reads a text file that a user has saved: UTF-8, or UTF-16 with its byte order mark."""

from pathlib import Path

import webencodings

from simulator.spec.errors import InputError, Problem

_NOT_UTF_8 = "is not UTF-8, or UTF-16 with a byte order mark. Save the file as UTF-8."


def decode(content: bytes) -> str:
    return str(webencodings.decode(content, "utf-8", errors="strict")[0])


def read_text(path: Path, max_bytes: int, name: str = "") -> str:
    """`name` is what an error calls the file, in place of its path."""
    name = name or str(path)
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", name)) from None
    if len(content) > max_bytes:
        raise InputError(Problem(f"is larger than the limit of {max_bytes // 10**6} MB", name))
    try:
        text = decode(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(Problem(_NOT_UTF_8, f"{name}:{line}")) from None
    if "\0" in text[:2]:  # UTF-16 with no mark
        raise InputError(Problem(_NOT_UTF_8, name))
    return text
