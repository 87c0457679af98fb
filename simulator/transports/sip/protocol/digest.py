"""Digest authentication (RFC 3261, section 22, and RFC 8760)."""

import hashlib
import re
from dataclasses import dataclass

from sipmessage import Request, Response

from simulator.transports.sip.protocol.messages import in_quotes, new_token

_HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}
_REPLY_HEADERS = {"WWW-Authenticate": "Authorization", "Proxy-Authenticate": "Proxy-Authorization"}
_MAX_CHALLENGES = 4


@dataclass
class _Challenge:
    fields: dict[str, str]
    uses: int = 0

    @property
    def algorithm(self) -> str:
        return self.fields.get("algorithm", "MD5").upper()

    @property
    def qop(self) -> str | None:
        offered = re.findall(r"[\w-]+", self.fields.get("qop", "").lower())
        return next((qop for qop in ("auth", "auth-int") if qop in offered), None)

    @property
    def can_be_met(self) -> bool:
        hash_name = _HASHES.get(self.algorithm.removesuffix("-SESS"))
        return "nonce" in self.fields and hash_name in hashlib.algorithms_available


class DigestClient:
    """For one request and its retries. A realm gets a second try only if it says that its nonce was stale."""

    def __init__(self, login: tuple[str, str] | None) -> None:
        self._login = login
        self._challenges: dict[tuple[str, str], _Challenge] = {}
        self._rounds = 0

    def accepts_challenge(self, response: Response) -> bool:
        """Whether to send the request again. A wrong password is not repeated, since a PBX bans for that."""
        if self._login is None or response.code not in (401, 407) or self._rounds == _MAX_CHALLENGES:
            return False
        fresh: dict[tuple[str, str], _Challenge] = {}
        for name, reply_name in _REPLY_HEADERS.items():
            for challenge in map(_read_challenge, response.headers.getlist(name)):
                key = (reply_name, challenge.fields.get("realm", ""))
                is_stale = challenge.fields.get("stale", "").lower() == "true"
                if challenge.can_be_met and (key not in self._challenges or is_stale):
                    fresh.setdefault(key, challenge)  # they come best first
        self._challenges |= fresh
        self._rounds += 1
        return bool(fresh)

    def sign(self, request: Request) -> None:
        for (name, _), challenge in self._challenges.items():
            assert self._login is not None
            challenge.uses += 1
            request.headers.add(name, _reply(challenge, self._login, request, new_token()))


def credentials_in(request: Request) -> list[tuple[str, str]]:
    return [(name, value) for name in _REPLY_HEADERS.values() for value in request.headers.getlist(name)]


def _read_challenge(value: str) -> _Challenge:
    """sipmessage cannot read qop="auth,auth-int"."""
    scheme, _, rest = value.partition(" ")
    pairs = re.findall(r'(?<![\w-])([\w-]++)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"|([^\s,]*+))', rest)
    fields = {name.lower(): re.sub(r"\\(.)", r"\1", quoted) or bare for name, quoted, bare in pairs}
    return _Challenge(fields if scheme.lower() == "digest" else {})


def _reply(challenge: _Challenge, login: tuple[str, str], request: Request, cnonce: str) -> str:
    def digest(*parts: str | bytes) -> str:
        joined = b":".join(part.encode() if isinstance(part, str) else part for part in parts)
        return hashlib.new(_HASHES[challenge.algorithm.removesuffix("-SESS")], joined).hexdigest()

    (username, password), given, qop = login, challenge.fields, challenge.qop
    realm, nonce, uri, count = given.get("realm", ""), given["nonce"], str(request.uri), f"{challenge.uses:08x}"
    secret = digest(username, realm, password)
    if has_session := challenge.algorithm.endswith("-SESS"):
        secret = digest(secret, nonce, cnonce)
    about = digest(request.method, uri, *([digest(request.body)] if qop == "auth-int" else []))
    response = digest(secret, nonce, *([count, cnonce, qop] if qop else []), about)
    quoted = {"username": username, "realm": realm, "nonce": nonce, "uri": uri, "response": response}
    quoted |= {"cnonce": cnonce} if qop or has_session else {}
    quoted |= {"opaque": given["opaque"]} if "opaque" in given else {}
    bare = {"algorithm": given.get("algorithm", "MD5")} | ({"qop": qop, "nc": count} if qop else {})
    fields = {name: in_quotes(value) for name, value in quoted.items()} | bare
    return "Digest " + ", ".join(f"{name}={value}" for name, value in fields.items())
