"""Who will read a message, so that its advice is of use to them.

At a command line, that advice names flags and paths. A program that calls the service knows routes and fields. Someone
at a page has neither: they have the page, and may not even have a login on the service's machine.

A message is worded where it arises. In a service and in its child processes, the reader is at a page, since whatever is
stored may be shown on one. Only the answer to a program's request is worded for that program.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import Literal, ParamSpec, TypeVar

Reader = Literal["command", "program", "page"]
_Given = ParamSpec("_Given")
_Made = TypeVar("_Made")

_IN_A_SERVICE = "RINGTEST_SERVES_PAGES"  # in the environment, which threads and child processes inherit
_chosen: ContextVar[Reader | None] = ContextVar("reader", default=None)


def current_reader() -> Reader:
    return _chosen.get() or ("page" if _IN_A_SERVICE in os.environ else "command")


@contextmanager
def serving_pages() -> Iterator[None]:
    os.environ[_IN_A_SERVICE] = "1"
    try:
        yield
    finally:
        del os.environ[_IN_A_SERVICE]


@contextmanager
def written_for(reader: Reader) -> Iterator[None]:
    token = _chosen.set(reader)
    try:
        yield
    finally:
        _chosen.reset(token)


def call_for(reader: Reader, function: Callable[_Given, _Made], *args: _Given.args, **kwargs: _Given.kwargs) -> _Made:
    """Takes a request's reader along to a child process."""
    with written_for(reader):
        return function(*args, **kwargs)


def worded(command: str, *, page: str, program: str | None = None) -> str:
    """A program gets the command's words unless it has its own, since it is often `ringtest run --server`."""
    return {"command": command, "program": command if program is None else program, "page": page}[current_reader()]


def named_option(flag: str) -> str:
    """An option of `ringtest replay`, which over HTTP is a field."""
    field = '"' + flag.removeprefix("--").replace("-", "_") + '"'
    return worded(flag, program=field, page=field)


def named_config() -> str:
    return worded("ringtest.yaml", page="the service's config file")


def named_file(path: str | PurePath) -> str:
    """A page gets the name alone."""
    return worded(str(path), page=PurePath(path).name)


def text_of_error(error: BaseException, *paths: str | PurePath) -> str:
    """For an error that is not ours. It may quote its own files, or the `paths` that it was given."""
    text, own = str(error), (getattr(error, name, None) for name in ("filename", "filename2", "path"))
    quoted = {str(each) for each in (*own, *paths) if isinstance(each, str | PurePath)}
    for path in sorted(quoted, key=len, reverse=True):
        text = text.replace(path, named_file(path))
    return text
