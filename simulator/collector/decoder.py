"""Decodes and reads spans in a child process. In a thread, that would hold Python's lock, and delay live calls.

`WorkerPool` does not fit: it blocks the event loop while it sends a large job, and while it reads the result.
Here a job and its result each go as small pieces, which an empty one ends.
"""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from more_itertools import constrained_batches, sliced

from simulator.collector.kept_spans import KeptSpans, PackedSpan
from simulator.collector.otlp import BadExport, RejectedSpan, decode
from simulator.collector.reading import read_trace
from simulator.tape.trace import AgentTrace

_PIECE_BYTES = 100_000
_PIECE_SPANS = 200  # they take about a millisecond to sort
_LENGTH_BYTES = 4


class DecoderDied(Exception):
    pass


class PackedExport:
    """It can be gone through more than once, and lets the event loop run on the way."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._pieces = pieces

    async def __aiter__(self) -> AsyncIterator[PackedSpan | RejectedSpan]:
        for piece in self._pieces:
            if isinstance(spans := pickle.loads(piece), BadExport):
                raise spans
            for span in spans:
                yield span
            await asyncio.sleep(0)


class SpanDecoder:
    """Its methods raise DecoderDied."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def decode(self, body: bytes, media_type: str, received_ns: int) -> PackedExport:
        """A bad export raises BadExport when it is gone through."""
        return PackedExport(await self._run(("decode", media_type, received_ns), sliced(body, _PIECE_BYTES)))

    async def read(self, spans: KeptSpans, origin_ns: int, rate: int) -> AgentTrace:
        if not spans:
            return read_trace([], origin_ns, rate)
        trace: AgentTrace = pickle.loads((await self._run(("read", origin_ns, rate), spans.pickled.values()))[0])
        return trace

    async def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _run(self, job: tuple[object, ...], pieces: Iterable[bytes]) -> list[bytes]:
        async with self._turn:
            try:
                return await self._exchange(chain([pickle.dumps(job)], pieces, [b""]))
            except (OSError, asyncio.IncompleteReadError):
                await self.close()
                raise DecoderDied from None
            except asyncio.CancelledError:  # the rest of its result would be taken for the next one
                await self.close()
                raise

    async def _exchange(self, pieces: Iterable[bytes]) -> list[bytes]:
        if self._process is None or self._process.returncode is not None:
            pipe, environment = asyncio.subprocess.PIPE, os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True, env=environment
            )
        jobs, results, result = self._process.stdin, self._process.stdout, []
        assert jobs
        assert results
        for batch in constrained_batches(map(_framed, pieces), _PIECE_BYTES, strict=False):
            jobs.write(b"".join(batch))
            await jobs.drain()
            await asyncio.sleep(0)
        while length := int.from_bytes(await results.readexactly(_LENGTH_BYTES)):
            result.append(await results.readexactly(length))
        return result


def _framed(piece: bytes) -> bytes:
    return len(piece).to_bytes(_LENGTH_BYTES) + piece


def _decode(pieces: list[bytes], media_type: str, received_ns: int) -> Iterable[object]:
    try:
        spans = decode(b"".join(pieces), media_type, received_ns)
    except BadExport as error:
        return [error]
    return sliced([each if isinstance(each, RejectedSpan) else PackedSpan.of(each) for each in spans], _PIECE_SPANS)


def _read(pieces: list[bytes], origin_ns: int, rate: int) -> Iterable[object]:
    return [read_trace([pickle.loads(each) for each in pieces], origin_ns, rate)]


def _pieces_of_a_job() -> Iterator[bytes]:
    while length := int.from_bytes(sys.stdin.buffer.read(_LENGTH_BYTES)):
        yield sys.stdin.buffer.read(length)


def _serve() -> None:
    jobs: dict[str, Any] = {"decode": _decode, "read": _read}
    while pieces := list(_pieces_of_a_job()):
        name, *arguments = pickle.loads(pieces[0])
        for piece in chain(map(pickle.dumps, jobs[name](pieces[1:], *arguments)), [b""]):
            sys.stdout.buffer.write(_framed(piece))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a supervisor signals every process, and the parent drains
    os.nice(2)
    with suppress(BrokenPipeError):
        _serve()
