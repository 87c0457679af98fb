"""The dashboard's sign-in. Its cookie holds no token, and is void once the token changes."""

import hmac
import time

from aiohttp import web

_LIFETIME_S = 7 * 86_400


class Sessions:
    def __init__(self, key: bytes, token: str | None) -> None:
        self.needs_a_token = token is not None
        self._token, self._key = token or "", key + (token or "").encode()
        self._cookie = f"ringtest-{self._signature('name')[:8]}"  # a cookie is shared by all the ports of a host

    def is_the_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(errors="replace"), self._token.encode())

    def begin(self, response: web.Response, *, is_secure: bool) -> None:
        expires = str(int(time.time()) + _LIFETIME_S)
        value = f"{expires}.{self._signature(expires)}"
        response.set_cookie(
            self._cookie, value, max_age=_LIFETIME_S, httponly=True, samesite="Strict", secure=is_secure
        )

    def end(self, response: web.Response) -> None:
        response.del_cookie(self._cookie)

    def is_signed_in(self, request: web.Request) -> bool:
        expires, _, signature = request.cookies.get(self._cookie, "").partition(".")
        is_ours = signature.isascii() and hmac.compare_digest(signature, self._signature(expires))
        return is_ours and expires.isdigit() and int(expires) > time.time()

    def _signature(self, text: str) -> str:
        return hmac.digest(self._key, f"session\n{text}".encode(errors="replace"), "sha256").hex()


SESSIONS = web.AppKey("sessions", Sessions)
