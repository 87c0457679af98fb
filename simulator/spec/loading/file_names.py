"""A file's name is bytes, which need not be UTF-8. JSON, YAML and XML can hold only text."""

import os


def as_text(name: str | os.PathLike[str]) -> str:
    r"""A byte that is not UTF-8 is spelt like \xe9, so that two names stay two."""
    return os.fsencode(name).decode(errors="backslashreplace")


def is_text(name: str) -> bool:
    return as_text(name) == name
