"""Finds a SIP server by its name (RFC 3263, without NAPTR)."""

import asyncio
import socket
from contextlib import suppress

from simulator.transports.sip.protocol.hops import DEFAULT_PORTS, Address, Hop, Transport, is_numeric

_SERVICES: dict[Transport, str] = {"udp": "_sip._udp", "tcp": "_sip._tcp", "tls": "_sips._tcp"}
_SRV_WAIT_S = 3
_MAX_SERVERS = 4


async def locate(hop: Hop, *, may_use_tcp: bool = False) -> list[Hop]:
    """The servers to try, best first. Raises OSError."""
    if is_numeric(hop.host):
        return [hop]
    servers: list[Hop] = []
    if not hop.port and "." in hop.host:
        servers = await _from_srv(hop) or (await _from_srv(hop._replace(transport="tcp")) if may_use_tcp else [])
    servers = servers[:_MAX_SERVERS] or [hop._replace(port=hop.port or DEFAULT_PORTS[hop.transport])]
    found = await asyncio.gather(*map(_addresses_of, servers), return_exceptions=True)
    # Each server's first address comes before any server's second.
    ranked = [
        (rank, server._replace(host=host, name=hop.host))
        for server, hosts in zip(servers, found, strict=True)
        for rank, host in enumerate(hosts if isinstance(hosts, list) else [])
    ]
    if not ranked:
        raise found[0] if isinstance(found[0], OSError) else OSError(0, "it is not a host's name")
    return [server for _, server in sorted(ranked, key=lambda each: each[0])][:_MAX_SERVERS]


def family_of(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def local_host_towards(address: Address) -> str:
    """The address of the interface that leads there. Connecting a UDP socket sends nothing."""
    with socket.socket(family_of(address[0]), socket.SOCK_DGRAM) as probe:
        probe.connect(address)
        return str(probe.getsockname()[0])


async def _from_srv(hop: Hop) -> list[Hop]:
    import dns.asyncresolver
    import dns.exception

    with suppress(dns.exception.DNSException, OSError):
        name = f"{_SERVICES[hop.transport]}.{hop.host}"
        answer = await dns.asyncresolver.resolve(name, "SRV", lifetime=_SRV_WAIT_S)
        records = answer.rrset.processing_order() if answer.rrset else []
        return [hop._replace(host=str(each.target).rstrip("."), port=each.port) for each in records if each.port]  # type: ignore[attr-defined]
    return []


async def _addresses_of(server: Hop) -> list[str]:
    """IPv4 first, since that is what a trunk's list of allowed callers holds."""
    found = await asyncio.get_running_loop().getaddrinfo(*server.address, type=socket.SOCK_DGRAM)
    return sorted(dict.fromkeys(str(each[4][0]) for each in found), key=lambda host: ":" in host)
