"""AudioSocket's frames: a byte for the kind, a 16-bit big-endian length, and the payload. There is no socket here."""

import struct
from collections.abc import Iterator
from uuid import UUID

import numpy as np

from simulator.tape.tape import Ending
from simulator.transports.dialect import Audio

HEADER = struct.Struct(">BH")
HANG_UP, ID, DTMF, ERROR = 0x00, 0x01, 0x03, 0xFF
RATES = dict(enumerate((8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000), 0x10))  # by kind

_KINDS = {rate: kind for kind, rate in RATES.items()}
_ONLY_FROM_ASTERISK = {ID: "a UUID frame", DTMF: "a DTMF frame"}


def id_frame(call: UUID) -> bytes:
    return _frame(ID, call.bytes)


def audio_frame(pcm: bytes, rate: int) -> bytes:
    return _frame(_KINDS[rate], pcm)


def dtmf_frame(key: str) -> bytes:
    return _frame(DTMF, key.encode("ascii"))


def _frame(kind: int, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


class FrameReader:
    """Reads what the server sends. Asterisk takes only audio and a hang-up, and ends the call on anything else."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._half_sample = b""

    @property
    def is_inside_a_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, data: bytes) -> Iterator[Audio | Ending]:
        """Nothing follows an ending."""
        self._buffer += data
        while len(self._buffer) >= HEADER.size:
            kind, length = HEADER.unpack_from(self._buffer)
            if kind not in RATES or not length:
                yield self._ending(kind, length)
                return
            if len(self._buffer) < HEADER.size + length:
                return
            pcm = self._half_sample + self._buffer[HEADER.size : HEADER.size + length]
            del self._buffer[: HEADER.size + length]
            self._half_sample = pcm[len(pcm) & ~1 :]
            yield Audio(np.frombuffer(pcm, "<i2", len(pcm) // 2), RATES[kind])

    def _ending(self, kind: int, length: int) -> Ending:
        if kind == HANG_UP:
            return Ending("agent_hung_up")
        if kind == ERROR:
            code = self._buffer[HEADER.size : HEADER.size + min(length, 8)].hex()
            return Ending(
                "connection_lost", f"The agent sent an error frame{f', with the code 0x{code}' if code else ''}."
            )
        if self._buffer.startswith(b"HTTP/"):
            return Ending("rejected", "It answered in HTTP, so that port is not an AudioSocket server's.")
        what = (
            "an empty audio frame" if kind in RATES else _ONLY_FROM_ASTERISK.get(kind, f"a frame of kind 0x{kind:02x}")
        )
        return Ending(
            "connection_lost", f"The agent sent a malformed message: {what}, on which Asterisk ends the call."
        )
