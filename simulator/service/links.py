"""Signed, expiring links to recordings, so that a backend can fetch one without the API's token."""

import hmac
import time
from collections.abc import Mapping

from simulator.spec.config.service import ServiceSettings


class RecordingLinks:
    def __init__(self, key: bytes, settings: ServiceSettings) -> None:
        self._key = key
        self._settings = settings

    def url(self, run_id: str, call_id: str) -> str | None:
        if self._settings.public_url is None:
            return None
        path = f"/v1/runs/{run_id}/calls/{call_id}/recording.wav"
        expires = str(int(time.time() + self._settings.link_lifetime / 1000))
        return f"{self._settings.public_url}{path}?expires={expires}&signature={self._signature(path, expires)}"

    def allows(self, path: str, query: Mapping[str, str]) -> bool:
        expires, signature = query.get("expires", ""), query.get("signature", "")
        is_ours = signature.isascii() and hmac.compare_digest(signature, self._signature(path, expires))
        return is_ours and int(expires) > time.time()

    def _signature(self, path: str, expires: str) -> str:
        return hmac.digest(self._key, f"{path}\n{expires}".encode(errors="replace"), "sha256").hex()
