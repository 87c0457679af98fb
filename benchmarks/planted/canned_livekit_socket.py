"""The canned LiveKit worker's session on a plain WebSocket, which takes far less CPU for each call than a room does.

The session is livekit-agents' own. Only its audio input and output are ours, in place of the room's.
"""

import asyncio
import time

from aiohttp import WSMsgType, web
from livekit import rtc
from livekit.agents import inference
from livekit.agents.voice import io

from benchmarks.planted import canned
from benchmarks.planted import canned_livekit_agent as worker
from examples import livekit_agent as example

PORT = 7861
_RATE, _FRAME_S = 16_000, 0.02
_FRAME_BYTES = 2 * round(_RATE * _FRAME_S)
_LEAD_S = 0.08  # sent ahead of its time, so that a busy machine leaves no hole


class SocketInput(io.AudioInput):
    def __init__(self) -> None:
        super().__init__(label="socket")
        self.received: asyncio.Queue[bytes] = asyncio.Queue()

    async def __anext__(self) -> rtc.AudioFrame:
        pcm = await self.received.get()
        return rtc.AudioFrame(pcm, _RATE, 1, len(pcm) // 2)


class SocketOutput(io.AudioOutput):
    def __init__(self) -> None:
        super().__init__(label="socket", capabilities=io.AudioOutputCapabilities(pause=True), sample_rate=_RATE)
        self._unsent, self._sent_bytes, self._is_paused = bytearray(), 0, False
        self._is_open = self._is_flushed = self._is_cleared = False  # these three are of the segment that is playing

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        await super().capture_frame(frame)
        self._is_open = True
        self._unsent += frame.data.tobytes()

    def flush(self) -> None:
        super().flush()
        self._is_flushed = self._is_open

    def clear_buffer(self) -> None:
        self._is_cleared = self._is_open

    def pause(self) -> None:
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False

    async def play(self, socket: web.WebSocketResponse) -> None:
        plays_until = 0.0
        while not socket.closed:
            while self._unsent and not (self._is_paused or self._is_cleared) and plays_until < time.time() + _LEAD_S:
                if not self._sent_bytes:
                    self.on_playback_started(created_at=time.time())
                frame = bytes(self._unsent[:_FRAME_BYTES])
                del self._unsent[:_FRAME_BYTES]
                self._sent_bytes += len(frame)
                plays_until = max(plays_until, time.time()) + len(frame) / 2 / _RATE
                await socket.send_bytes(frame)
            if self._is_flushed and (self._is_cleared or (not self._unsent and plays_until <= time.time())):
                self.finish()
            await asyncio.sleep(_FRAME_S)

    def finish(self) -> None:
        position_s, was_open, was_cleared = self._sent_bytes / 2 / _RATE, self._is_open, self._is_cleared
        self._unsent, self._sent_bytes = bytearray(), 0
        self._is_open = self._is_flushed = self._is_cleared = False
        if was_open:
            self.on_playback_finished(playback_position=position_s, interrupted=was_cleared)


async def take_call(request: web.Request) -> web.WebSocketResponse:
    socket, heard, spoken = web.WebSocketResponse(), SocketInput(), SocketOutput()
    await socket.prepare(request)
    handling = {"turn_detection": "vad", "preemptive_generation": {"enabled": False}}  # as in the example
    session = worker.tuned_session(stt=example.Ears(), tts=example.Voice(), vad=inference.VAD(), turn_handling=handling)
    session.input.audio, session.output.audio = heard, spoken
    playing = asyncio.create_task(spoken.play(socket))
    await session.start(worker.FrontDesk(canned.Replies(request.headers)), record=False)
    async for message in socket:
        if message.type == WSMsgType.BINARY:
            heard.received.put_nowait(message.data)
    playing.cancel()
    spoken.finish()
    await session.aclose()
    return socket


if __name__ == "__main__":
    canned.plant()
    vars(example).update(Completion=worker.Thinking)
    application = web.Application()
    application.router.add_get("/", take_call)
    web.run_app(
        application, host="127.0.0.1", port=PORT, shutdown_timeout=1, print=lambda text: print(text, flush=True)
    )
