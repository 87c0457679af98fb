"""An agent's AudioSocket server. A URL has no path there, so each case has a port."""

import asyncio
import socket
import struct
from functools import partial
from uuid import UUID

from simulator.agent.audiosocket_server import converse, read_frame
from tests.far_ends.line import Line

CASES = ("healthy", "tones", "hangs-up", "cancelled", "refused", "dropped", "garbled", "killed", "media-killed")
_FIRST_PORT = 70  # after the far ends' own


def target(case, port):
    return {"url": f"audiosocket://127.0.0.1:{port + _FIRST_PORT + CASES.index(case)}"}


async def _take_call(case, reader, writer):
    def reset():
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.transport.abort()

    line = Line("audiosocket", case)
    try:
        kind, payload = await read_frame(reader)
        line.seen["uuid"] = str(UUID(bytes=payload)) if kind == b"\x01" else None
        if case != "refused":
            line.make_trouble(dropped=reset, garbled=lambda: writer.write(b"{not a frame"))
            await converse(reader, writer, line.answer(8000))
    except asyncio.IncompleteReadError as end:
        line.seen["hung_up"] = not end.partial
    except ConnectionError:
        pass
    finally:
        line.seen["closed"] = True
        writer.close()


async def serve(port):
    ports = enumerate(CASES, port + _FIRST_PORT)
    return [await asyncio.start_server(partial(_take_call, case), "127.0.0.1", own) for own, case in ports]
