"""G.711 by table look-up, so that one numpy call codes many frames."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from simulator.audio.samples import Pcm

RATE = 8000


@dataclass(frozen=True, eq=False)
class Codec:
    clock_rate: ClassVar[int] = RATE

    name: str
    payload_type: int  # RFC 3551, table 4
    _levels: Pcm
    _codes: NDArray[np.uint8]

    def encode(self, pcm: Pcm) -> NDArray[np.uint8]:
        return self._codes.take(pcm.view(np.uint16))

    def decode(self, payload: bytes | bytearray) -> Pcm:
        return self._levels.take(np.frombuffer(payload, np.uint8))


def _codec(name: str, payload_type: int, magnitudes: NDArray[np.int64]) -> Codec:
    """Both laws put the sign in the top bit. Encoding picks the nearest level."""
    levels = np.concatenate([-magnitudes, magnitudes]).astype(np.int16)
    ascending = np.argsort(magnitudes)
    midpoints = (magnitudes[ascending][:-1] + magnitudes[ascending][1:]) / 2
    every_sample = np.arange(65_536, dtype=np.uint16).view(np.int16).astype(np.int32)
    nearest = ascending[np.searchsorted(midpoints, np.abs(every_sample), side="right")]
    return Codec(name, payload_type, levels, (nearest + 128 * (every_sample >= 0)).astype(np.uint8))


def _mu_law_magnitudes() -> NDArray[np.int64]:
    segment, step = np.divmod(np.arange(128) ^ 0x7F, 16)
    return np.asarray(((8 * step + 132) << segment) - 132)


def _a_law_magnitudes() -> NDArray[np.int64]:
    segment, step = np.divmod(np.arange(128) ^ 0x55, 16)
    return np.asarray(np.where(segment == 0, 16 * step + 8, ((16 * step + 264) << segment) >> 1))


PCMU = _codec("PCMU", 0, _mu_law_magnitudes())
PCMA = _codec("PCMA", 8, _a_law_magnitudes())
CODECS = {codec.name: codec for codec in (PCMU, PCMA)}
