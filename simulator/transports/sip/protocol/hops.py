"""Where a SIP message goes next."""

import ipaddress
from typing import Literal, NamedTuple

from simulator.spec.targets.sip_uri import SipUri

Address = tuple[str, int]
Transport = Literal["udp", "tcp", "tls"]

DEFAULT_PORTS: dict[Transport, int] = {"udp": 5060, "tcp": 5060, "tls": 5061}
MOST_BYTES_OVER_UDP = 1300  # RFC 3261, 18.1.1

_PRIVATE = [
    ipaddress.ip_network(network)
    for network in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8", "fc00::/7", "::1")
]


class Hop(NamedTuple):
    """A transport, a host and a port."""

    transport: Transport
    host: str
    port: int = 0  # 0 leaves it to DNS
    name: str = ""  # the DNS name that led to the host, which its certificate must have
    owner: str = ""  # the Call-ID that owns the connection, so that a broken connection ends no other call

    def __str__(self) -> str:
        return host_and_port(self.address) + (f" ({self.transport.upper()})" if self.is_stream else "")

    @property
    def address(self) -> Address:
        return self.host, self.port

    @property
    def is_stream(self) -> bool:
        return self.transport != "udp"

    def is_same_way(self, other: "Hop") -> bool:
        """Every call shares the UDP socket, and no two share a connection."""
        return self == other if self.is_stream else self[:3] == other[:3]


def hop_of(uri: SipUri, by_default: Transport = "udp") -> Hop:
    transport = uri.named_transport if uri.named_transport in DEFAULT_PORTS else by_default
    return Hop(transport, uri.host, uri.port or (DEFAULT_PORTS[transport] if is_numeric(uri.host) else 0))


def host_and_port(address: Address) -> str:
    host, port = address
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def is_numeric(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_private(host: str) -> bool:
    return is_numeric(host) and any(ipaddress.ip_address(host) in network for network in _PRIVATE)


def is_behind_nat_from(host: str, other: str) -> bool:
    """Whether the first is behind a NAT, as seen from the second."""
    return is_private(host) and not is_private(other)
