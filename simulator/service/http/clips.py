"""Audio that a scenario names by its hash."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web
from pydantic import BaseModel

from simulator.audio.codecs.decoding import decoded
from simulator.service.context import ServiceContext
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import reply_with
from simulator.service.http.routes import Routes
from simulator.service.http.uploads import DECODERS, Upload
from simulator.service.store import clips
from simulator.spec.errors import InputError
from simulator.spec.loading.references import CLIP_PREFIX
from simulator.spec.scenario.audio_files import digest_of

route = Routes()


class Clip(BaseModel):
    audio: str


def _checked(digest: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise ProblemError(400, "must be 64 hex digits in lower case", "sha256")
    return digest


@route("PUT", "/v1/clips/{sha256}", body="application/octet-stream", reply=Clip, status=201)
async def put_clip(request: web.Request, context: ServiceContext, sha256: str) -> web.Response:
    """Store an audio file, which a scenario then names as `sha256:...`. One that was there gets a 200."""
    digest, upload = _checked(sha256), Upload(request, context.disk)
    with TemporaryDirectory(dir=context.scratch) as folder:
        await upload.save(request.content.read, path := Path(folder, "clip"))
        if (found := await asyncio.to_thread(digest_of, path)) != digest:
            raise ProblemError(422, f"is not the hash of the body, which is {found}", "sha256")
        try:
            await request.app[DECODERS].for_clips.run(_decode, path)
        except InputError as error:
            raise ProblemError(422, f"The body {error.problems[0].message}") from None
        # First, or retention might take the new file with the old row.
        was_there = await context.database.write(clips.use, digest)
        await asyncio.to_thread(context.storage.put, f"clips/{digest}", path)
    await context.database.write(clips.add, digest)
    return reply_with(Clip(audio=CLIP_PREFIX + digest), 200 if was_there else 201)


@route("GET", "/v1/clips/{sha256}")
async def find_clip(context: ServiceContext, sha256: str) -> Clip:
    """Whether a clip is stored. If so, this counts as a use of it."""
    if not await context.database.write(clips.use, _checked(sha256)):
        raise ProblemError(404, "There is no such clip.")
    return Clip(audio=CLIP_PREFIX + sha256)


def _decode(path: Path) -> None:
    """Decodes the whole file, since it need not state its length."""
    for _ in decoded(path, lambda rate: rate):
        pass
