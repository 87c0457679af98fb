"""The loopback server through which the browser's microphone and its recorder reach the wire."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Literal

import numpy as np
from aiohttp import WSMsgType, web
from pydantic import BaseModel, Field, ValidationError

from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import Pcm, Signal, to_pcm
from simulator.transports.browser.timecode import RATE

_MAX_MESSAGE_BYTES = 1 << 16
_MAX_UNSENT_FRAMES = 100


class JitterBuffer(BaseModel, allow_inf_nan=False):
    """The totals that webrtc-stats gives for the track that the page plays."""

    track: str
    delay_s: float = Field(ge=0)
    emitted: int = Field(ge=0)
    made_up: int
    lost: int  # packets
    jitter_s: float = Field(ge=0)


class PageState(BaseModel, allow_inf_nan=False):
    """What scripts/page.js says of a document that has asked for the microphone."""

    listens: bool = False
    link: Literal["none", "connecting", "up", "closed", "broken"] = "none"  # the connection that carries the call
    link_kind: Literal["WebRTC", "a WebSocket"] | None = None
    link_age_ms: float = Field(0, ge=0)
    uses_own_voice: bool = False
    buffer: JitterBuffer | None = None


def script(name: str) -> str:
    return files(__package__).joinpath("scripts", f"{name}.js").read_text("utf-8")


class PageRelay:
    """Each address holds a secret of its own, so the page knows only the microphone's."""

    def __init__(self, on_played: Callable[[Pcm, int], None], on_state: Callable[[PageState], None]) -> None:
        self.port = 0
        self._on_played, self._on_state = on_played, on_state
        self._paths = {name: f"/{secrets.token_urlsafe()}" for name in ("microphone", "recorder")}
        self._microphones: list[asyncio.Queue[bytes]] = []  # one for each document, with the newest last
        app = web.Application()
        app.router.add_get("/", self._blank_page)
        app.router.add_get(self._paths["microphone"], self._microphone)
        app.router.add_get(self._paths["recorder"], self._recorder)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)

    async def start(self) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]

    async def close(self) -> None:
        await self._runner.cleanup()

    @property
    def has_microphone(self) -> bool:
        return bool(self._microphones)

    def address_of(self, socket: Literal["microphone", "recorder"]) -> str:
        return f"ws://127.0.0.1:{self.port}{self._paths[socket]}"

    def send(self, voice: Signal, code: Signal) -> None:
        """Only the newest document plays the timecode, since two would not be in step."""
        for unsent in self._microphones:
            with suppress(asyncio.QueueFull):
                unsent.put_nowait(np.concatenate([voice, code * (unsent is self._microphones[-1])]).tobytes())

    async def _blank_page(self, request: web.Request) -> web.Response:
        return web.Response(text="<!doctype html>", content_type="text/html")

    async def _microphone(self, request: web.Request) -> web.WebSocketResponse:
        socket, unsent = await _accept(request), asyncio.Queue[bytes](_MAX_UNSENT_FRAMES)

        async def write() -> None:
            with suppress(ConnectionError):
                while True:
                    await socket.send_bytes(await unsent.get())

        self._microphones.append(unsent)
        writing = asyncio.create_task(write())
        try:
            async for message in socket:
                if message.type is WSMsgType.TEXT and unsent is self._microphones[-1]:
                    with suppress(ValidationError):
                        self._on_state(PageState.model_validate_json(message.data))
        finally:
            writing.cancel()
            self._microphones.remove(unsent)
        return socket

    async def _recorder(self, request: web.Request) -> web.WebSocketResponse:
        socket, resampler = await _accept(request), LiveResampler(RATE, RATE)
        async for message in socket:
            if message.type is WSMsgType.TEXT:  # Chromium chooses the rate
                resampler = LiveResampler(int(message.data), RATE)
            elif message.type is WSMsgType.BINARY:
                self._on_played(resampler.convert(to_pcm(np.frombuffer(message.data, np.float32))), time.monotonic_ns())
        return socket


async def _accept(request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(compress=False, max_msg_size=_MAX_MESSAGE_BYTES)
    await socket.prepare(request)
    return socket
