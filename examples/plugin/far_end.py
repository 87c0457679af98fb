"""An AudioSocket server for ringtest's conformance suite, with the reference agent behind it.

It shares no code with the transport, so that one mistake cannot hide on both sides.
"""

import asyncio
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

NAME = "example-audiosocket"
SENDS_KEYS = True
KNOWN_UUID, UNKNOWN_UUID = SECRETS = ("5ec2e7a1-0000-4000-8000-000000000001", "5ec2e7a1-0000-4000-8000-000000000002")
# What the transport's message must hold in each case. AudioSocket cannot say that it is busy, so "limited" is left out.
ERRORS = {
    "absent": "4 s",
    "refused": "ended at once",
    "dropped": "reset",
    "garbled": "malformed message",
}


def target(port: int, case: str) -> dict[str, str]:
    return {"url": f"{NAME}://127.0.0.1:{port}", "uuid": UNKNOWN_UUID if case == "refused" else KNOWN_UUID}


async def serve(port: int, case: str, answer: Callable[[int], Any]) -> object:
    if case == "absent":  # Linux ignores a new connection while the listener's queue is full
        return socket.create_server(("127.0.0.1", port), backlog=0), socket.create_connection(("127.0.0.1", port))
    return await asyncio.start_server(partial(take_call, answer), "127.0.0.1", port)


async def take_call(answer: Callable[[int], Any], reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    def reset() -> None:
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.transport.abort()

    if await reader.readexactly(19) == b"\x01\x00\x10" + UUID(KNOWN_UUID).bytes:
        agent = answer(8000)
        agent.make_trouble(dropped=reset, garbled=lambda: writer.write(b"HTTP/1.1 400 Bad Request\r\n"))
        try:
            await converse(agent, reader, writer)
        except (asyncio.IncompleteReadError, ConnectionError):  # a close is a reset, if audio was still unread
            agent.caller_hung_up()
            writer.close()
            return
    writer.write(b"\x00\x00\x00")
    with suppress(ConnectionError):
        await reader.read()
    writer.close()


async def converse(agent: Any, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while not agent.wants_to_hang_up:
        header = await reader.readexactly(3)
        payload = await reader.readexactly(int.from_bytes(header[1:], "big"))
        if header[0] == 0x03:
            agent.hear_key(payload.decode("ascii"))
        elif header[0] == 0x10:
            writer.write(header + agent.exchange(payload))
