"""A recording on its way to being blanked. Its key is only ever in memory, so a crash leaves nothing to be heard."""

import secrets
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from simulator.audio.samples import Pcm


def new_seal() -> bytes:
    return secrets.token_bytes(32)


def sealer(seal: bytes) -> Callable[[bytes], bytes]:
    """It also unseals. Each file has a key of its own, so the counter can start at zero."""
    return Cipher(algorithms.AES(seal), modes.CTR(bytes(16))).encryptor().update


def read_sealed(path: Path, seal: bytes) -> Pcm:
    """Rows of (caller, agent)."""
    plain = sealer(seal)(path.read_bytes())
    return np.frombuffer(plain, "<i2", len(plain) // 4 * 2).reshape(-1, 2)
