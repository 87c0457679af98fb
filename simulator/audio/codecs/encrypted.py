"""A recording that is yet to be redacted. Its key is only ever in memory, so a crash leaves nothing to be heard."""

import secrets
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from simulator.audio.samples import Pcm


def new_audio_key() -> bytes:
    return secrets.token_bytes(32)


def cipher(audio_key: bytes) -> Callable[[bytes], bytes]:
    """Both encrypts and decrypts. Each file has a key of its own, so the counter can start at zero."""
    return Cipher(algorithms.AES(audio_key), modes.CTR(bytes(16))).encryptor().update


def read_encrypted(path: Path, audio_key: bytes) -> Pcm:
    """Rows of (caller, agent)."""
    plain = cipher(audio_key)(path.read_bytes())
    return np.frombuffer(plain, "<i2", len(plain) // 4 * 2).reshape(-1, 2)
