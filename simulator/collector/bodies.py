"""Reads a request's body within a limit, and says why a request is refused."""

import asyncio

from aiohttp import web

_CHUNK_BYTES = 65_536
_ENCODINGS = ("", "identity", "gzip", "deflate")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {"Retry-After": "1"} if status in (429, 503) else {}


async def read_body(request: web.Request, limit: int) -> bytes:
    """aiohttp inflates it a chunk at a time, so the limit holds for the inflated size. Raises Refusal."""
    too_large = Refusal(413, f"The body is larger than the limit of {limit:,} bytes.")
    if request.headers.get("Content-Encoding", "").lower() not in _ENCODINGS:
        raise Refusal(415, "The Content-Encoding must be gzip or deflate, if there is one.")
    if (request.content_length or 0) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.content.iter_chunked(_CHUNK_BYTES):
            if len(body) + len(chunk) > limit:
                raise too_large
            body += chunk
            if len(body) > _CHUNK_BYTES:
                await asyncio.sleep(0)
    except (TimeoutError, ConnectionError):
        raise Refusal(408, "The body stopped before its end.") from None
    except web.RequestPayloadError:
        raise Refusal(400, "The body is not in the Content-Encoding or Transfer-Encoding that it states.") from None
    return bytes(body)
