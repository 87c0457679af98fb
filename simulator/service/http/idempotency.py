"""A request that comes again with the same Idempotency-Key gets its first reply, and makes nothing more."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from aiohttp import web

from simulator.service.context import ServiceContext
from simulator.service.http.problems import ProblemError
from simulator.service.store import receipts
from simulator.spec.errors import InputError

KEY = "Idempotency-Key"
KEY_HEADER = {KEY: "The same key and body give the first reply again, and make nothing more."}

_in_progress: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def key_of(request: web.Request) -> str | None:
    key = request.headers.get(KEY) or None
    if key and not (key.isascii() and key.isprintable() and len(key) <= 255):
        raise ProblemError(400, "must be at most 255 ASCII characters", KEY)
    return key


def key_is_taken() -> ProblemError:
    return ProblemError(409, "was already used for another request", KEY)


async def created_once(
    request: web.Request,
    context: ServiceContext,
    content: object,
    name: str,
    create: Callable[[str], Awaitable[web.Response]],
) -> web.Response:
    """`create` makes something of that name under the request's path, answers with JSON, and refuses a taken name.

    `content` is all that the request asks for, as plain data. A repeat gets the first request's name, if that was
    made up. So two processes that work on one request at once cannot make two things.
    """
    if (key := key_of(request)) is None:
        return await create(name)
    database, key_digest = context.database, hashlib.sha256(key.encode()).hexdigest()
    # Under the key, which is not stored, since a PIN could be found from a plain hash by trying them all.
    digest = hmac.digest(key.encode(), json.dumps([request.path, content], sort_keys=True).encode(), "sha256").hex()
    async with _in_progress.setdefault(key_digest, asyncio.Lock()):
        receipt = None
        while receipt is None:
            receipt = await database.write(receipts.claim, key_digest, digest, f"{request.path}/{name}")
        if receipt.request_digest != digest:
            raise key_is_taken()
        if (reply := receipt.reply) is None:
            try:
                reply = (await create(receipt.location.removeprefix(f"{request.path}/"))).text or ""
            except (ProblemError, InputError):
                if (reply := await database.write(receipts.give_up, key_digest)) is None:
                    raise
            else:
                await database.write(receipts.complete, key_digest, reply)
    return web.json_response(text=reply, status=201, headers={"Location": receipt.location})
