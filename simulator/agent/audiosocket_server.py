"""The reference agent as an AudioSocket server. It shares no code with the caller's side, so each checks the other."""

import asyncio
from contextlib import suppress
from uuid import UUID

import numpy as np
import structlog

from simulator.agent.behaviour import Behaviour
from simulator.agent.clips import AgentClips
from simulator.agent.outbound import behaviour_for
from simulator.agent.settings import AgentSettings, Fault

log = structlog.get_logger(__name__)

_HANG_UP, _UUID, _DTMF, _AUDIO = b"\x00", b"\x01", b"\x03", b"\x10"


async def read_frame(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    """Its kind and its payload."""
    header = await reader.readexactly(3)
    return header[:1], await reader.readexactly(int.from_bytes(header[1:]))


async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, behaviour: Behaviour) -> None:
    """At 8 kHz, until the agent hangs up. Raises EOFError or ConnectionError if the caller does."""
    while not behaviour.wants_to_hang_up:
        kind, payload = await read_frame(reader)
        if kind == _DTMF:
            behaviour.hear_key(payload.decode(errors="replace"))
        elif kind != _AUDIO:
            log.warning("only 8 kHz audio and DTMF are taken", kind=kind.hex())
            break
        elif len(heard := np.frombuffer(payload, "<i2", len(payload) // 2)):
            said = behaviour.exchange(heard).astype("<i2").tobytes()
            if behaviour.sends_audio:
                writer.write(_AUDIO + len(said).to_bytes(2) + said)
    writer.write(_HANG_UP + bytes(2))


class AudioSocketServer:
    def __init__(self, host: str, settings: AgentSettings, clips: AgentClips) -> None:
        self._host, self._settings, self._clips = host, settings, clips
        self._calls_so_far = 0
        self._callers: set[asyncio.StreamWriter] = set()

    async def start(self) -> str:
        """Returns its URL, on a free port."""
        self._server = await asyncio.start_server(self._take_call, self._host, 0)
        return f"audiosocket://{self._host}:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        self._server.close()
        for writer in self._callers:
            writer.close()

    async def _take_call(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._calls_so_far += 1
        settings = self._settings.for_call(self._calls_so_far)
        self._callers.add(writer)
        try:
            with suppress(EOFError, ConnectionError):
                kind, payload = await read_frame(reader)
                if (kind, len(payload)) != (_UUID, 16) or Fault.BUSY in settings.faults:
                    return
                log.info("audiosocket", uuid=str(UUID(bytes=payload)))
                while Fault.NEVER_ANSWERS in settings.faults:
                    await read_frame(reader)
                await converse(reader, writer, behaviour_for(settings, self._clips))
        finally:
            self._callers.discard(writer)
            writer.close()
