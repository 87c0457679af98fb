"""JSON and HTML replies, and pages of lists."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, Field

from simulator.spec.loading.document import Strict

_Item = TypeVar("_Item")


class PageQuery(Strict):
    limit: int = Field(50, ge=1, le=1000)
    cursor: int | None = Field(None, ge=0, le=2**31 - 1, description="The `next` of the page before")


def paged(
    found: Sequence[_Item], limit: int, cursor_of: Callable[[_Item], object]
) -> tuple[Sequence[_Item], str | None]:
    """Returns a page and its `next`. Fetch one more than the limit, which shows whether another page follows."""
    return found[:limit], str(cursor_of(found[limit - 1])) if len(found) > limit else None


def reply_with(model: BaseModel, status: int, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response(text=model.model_dump_json(), status=status, headers=headers)


def html_reply(page: str) -> web.Response:
    headers = {"Content-Security-Policy": "frame-ancestors 'none'", "Cache-Control": "no-store"}
    return web.Response(text=page, content_type="text/html", headers=headers)
