"""SIP addresses (RFC 3261, section 19.1), kept as they were written.

sipmessage's own class escapes parameters anew, which breaks a proxy's route, and refuses a host such as my_agent.
"""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import unquote

from sipmessage import URI, Parameters

_SIP = re.compile(
    r"(?P<text>(?P<scheme>sips?):(?:(?P<user>[^@:]+)(?::(?P<password>[^@]*))?@)?"
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>[0-9]{1,6}))?(?P<parameters>;[^?]*)?)(?:\?.*)?",
    re.ASCII | re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:tel:)?(\+?[().-]*+[0-9][0-9().-]*+)(?:;.*)?", re.IGNORECASE)
_KEPT_PARAMETERS = ("transport", "lr")


@dataclass(frozen=True)
class SipUri(URI):
    """Its `host` has no brackets."""

    text: str = ""

    def __str__(self) -> str:
        return self.text

    @property
    def named_transport(self) -> str | None:
        return "tls" if self.scheme == "sips" else self.parameters.get("transport")

    def with_user(self, user: str | None) -> "SipUri":
        server = self.text.partition(":")[2].rpartition("@")[2]
        return read_uri(f"{self.scheme}:{user}@{server}" if user else f"{self.scheme}:{server}")


def read_uri(text: str) -> SipUri:
    """Raises ValueError."""
    found = _SIP.fullmatch(text)
    if not found or not re.fullmatch(r'[^\x00-\x20\x7f<>"]+', text):
        raise ValueError("is not a SIP address. Write it like sip:agent@host:5060.")
    port = int(found["port"]) if found["port"] else None
    if port is not None and not 0 < port < 65_536:
        raise ValueError("a port is between 1 and 65535")
    pairs = (pair.partition("=") for pair in (found["parameters"] or "").lower().split(";"))
    return SipUri(
        found["scheme"].lower(),
        str(ipaddress.IPv6Address(found["ipv6"])) if found["ipv6"] else found["host"].lower(),
        unquote(found["user"]) if found["user"] else None,
        found["password"],
        port,
        Parameters(**{name: value for name, _, value in pairs if name in _KEPT_PARAMETERS}),
        found["text"],
    )


def phone_number_in(text: str) -> str | None:
    """The digits of a phone number or a tel: address, without punctuation."""
    found = _NUMBER.fullmatch(text.replace(" ", ""))
    return re.sub(r"[().-]", "", found[1]) if found else None


def is_same_destination(wanted: str, named: str) -> bool:
    """Parameters never count, and a port only if it is wanted. A number matches at any host."""
    try:
        uri = read_uri(named)
    except ValueError:
        uri = None
    if number := phone_number_in(wanted):
        return number == phone_number_in((uri.user or "") if uri else named)
    expected = read_uri(wanted)
    if uri is None or expected.port not in (None, uri.port or (5061 if uri.named_transport == "tls" else 5060)):
        return False
    return (expected.user, expected.host) == (uri.user, uri.host)
