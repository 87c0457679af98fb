"""A call's SIP messages in order, as for a ladder diagram. Credentials and media keys are masked."""

import re
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from simulator.transports.sip.protocol.hops import Hop

_KEPT_FIRST, _KEPT_LAST = 150, 50
_MAX_MESSAGE_BYTES = 20_000  # it is cut shorter once credentials are masked

# A digest's response is as good as the password to anyone who can guess at it.
_SECRETS = [
    (r'(\bresponse\s*=\s*)("[^"]*"|\S+)', r'\1"***"'),
    (r"^((?:proxy-)?authorization[ \t]*:(?![ \t]*digest\b)).*", r"\1 ***"),
    (r"^((?=[\w-]*?(?:token|secret|password|key|signature|cookie|x-auth))[\w-]++[ \t]*:).*", r"\1 ***"),
    (r"(\binline:)[^\s|;]+", r"\1***"),
    (r"^(k=|a=ice-pwd:|a=key-mgmt:).*", r"\1***"),
    (r"(\bsips?:[^\s:@<>;\[]{1,200}+:)[^\s@<>;]{1,200}+@", r"\1***@"),
]


class LadderEntry(NamedTuple):
    at_s: float
    is_sent: bool
    peer: str
    text: str


class Ladder:
    def __init__(self, secret_headers: Iterable[str] = ()) -> None:
        self._secret_headers = list(secret_headers)
        self._first: list[tuple[float, bool, Hop, bytes]] = []
        self._last: deque[tuple[float, bool, Hop, bytes]] = deque(maxlen=_KEPT_LAST)

    def add(self, at_s: float, is_sent: bool, peer: Hop, data: bytes) -> None:
        kept = self._first if len(self._first) < _KEPT_FIRST else self._last
        kept.append((at_s, is_sent, peer, data[:_MAX_MESSAGE_BYTES]))

    def take_over(self, other: "Ladder") -> None:
        for entry in (*other._first, *other._last):
            self.add(*entry)

    def steps(self) -> list[LadderEntry]:
        return [
            LadderEntry(at_s, sent, str(peer), _masked(data, self._secret_headers))
            for at_s, sent, peer, data in (*self._first, *self._last)
        ]


def _masked(data: bytes, headers: list[str]) -> str:
    text = re.sub(r"\n[ \t]+", " ", data.decode(errors="replace").replace("\r\n", "\n")).strip()
    for pattern, replacement in (*_SECRETS, *((f"^({re.escape(name)}:).*", r"\1 ***") for name in headers)):
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE | re.MULTILINE)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)
