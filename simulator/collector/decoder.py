"""Decodes exports in a child process, since a parser holds Python's lock and would delay stand-ins and signalling.

`WorkerPool` does not fit: it blocks the event loop while it sends a large job, and while it reads the result.
"""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

from simulator.collector.otlp import BadExport, DecodedExport, decode

_PIECE_BYTES = 100_000  # of spans, which take about a millisecond to unpickle
_PIECE_REJECTIONS = 500
_LENGTH_BYTES = 4


class DecoderDied(Exception):
    pass


class SpanDecoder:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def decode(self, body: bytes, media_type: str, received_ns: int) -> list[DecodedExport]:
        """The export in small pieces. Raises BadExport or DecoderDied."""
        async with self._turn:
            try:
                pieces = await self._ask(body, media_type, received_ns)
            except (OSError, asyncio.IncompleteReadError):
                await self.close()
                raise DecoderDied from None
            except asyncio.CancelledError:  # the rest of its reply would be taken for the next one
                await self.close()
                raise
        if isinstance(pieces, BadExport):
            raise pieces
        return pieces

    async def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _ask(self, body: bytes, media_type: str, received_ns: int) -> list[DecodedExport] | BadExport:
        if self._process is None or self._process.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
            )
        requests, replies, pieces = self._process.stdin, self._process.stdout, []
        assert requests
        assert replies
        requests.write(f"{len(body)} {received_ns} {media_type}\n".encode())
        for start in range(0, len(body), _PIECE_BYTES):
            requests.write(body[start : start + _PIECE_BYTES])
            await requests.drain()
        while length := int.from_bytes(await replies.readexactly(_LENGTH_BYTES)):
            if isinstance(piece := pickle.loads(await replies.readexactly(length)), BadExport):
                return piece
            pieces.append(piece)
            await asyncio.sleep(0)
        return pieces


def _pieces_of(export: DecodedExport) -> Iterator[DecodedExport]:
    piece, size = DecodedExport(), 0
    for each in export.spans:
        piece.spans.append(each)
        if (size := size + each.size) > _PIECE_BYTES:
            yield piece
            piece, size = DecodedExport(), 0
    yield piece
    for start in range(0, len(export.rejected), _PIECE_REJECTIONS):
        yield DecodedExport(rejected=export.rejected[start : start + _PIECE_REJECTIONS])


def _serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer

    def reply(piece: DecodedExport | BadExport) -> None:
        data = pickle.dumps(piece)
        replies.write(len(data).to_bytes(_LENGTH_BYTES) + data)

    while head := requests.readline().decode():
        length, received_ns, media_type = head.split()
        try:
            export = decode(requests.read(int(length)), media_type, int(received_ns))
        except BadExport as error:
            reply(error)
        else:
            for piece in _pieces_of(export):
                reply(piece)
            replies.write(bytes(_LENGTH_BYTES))
        replies.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a supervisor signals every process, and the parent drains
    os.nice(2)
    with suppress(BrokenPipeError):
        _serve()
