"""Signed, expiring links to recordings, so that a backend can fetch one without the API's token."""

import hashlib
import hmac
import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

LINK_LIFETIME_S = 24 * 3600

_KEY_BYTES = 32


class RecordingLinks:
    def __init__(self, key_file: Path, public_url: str | None) -> None:
        if not key_file.exists() or key_file.stat().st_size < _KEY_BYTES:
            with open(key_file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(secrets.token_bytes(_KEY_BYTES))
        self._key = key_file.read_bytes()
        self._public_url = public_url

    def url(self, run_id: str, call_id: str) -> str | None:
        if self._public_url is None:
            return None
        path = f"/v1/runs/{run_id}/calls/{call_id}/recording.wav"
        expires = str(int(time.time()) + LINK_LIFETIME_S)
        return f"{self._public_url.rstrip('/')}{path}?expires={expires}&signature={self._signature(path, expires)}"

    def allows(self, path: str, query: Mapping[str, str]) -> bool:
        expires, signature = query.get("expires", ""), query.get("signature", "")
        is_ours = signature.isascii() and hmac.compare_digest(signature, self._signature(path, expires))
        return is_ours and int(expires) > time.time()

    def _signature(self, path: str, expires: str) -> str:
        return hmac.new(self._key, f"{path}\n{expires}".encode(errors="replace"), hashlib.sha256).hexdigest()
