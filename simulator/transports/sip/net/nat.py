"""Behind a NAT: which address to give the far end, and what to tell the user if its audio still does not come.

Many far ends send audio only to the address in the SDP, and a BYE only to the Contact. Asterisk does by default
(rtp_symmetric=no, rewrite_contact=no). But they say in the Via where they saw a request come from (RFC 3581).
"""

import asyncio
import ipaddress
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from simulator.spec.urls import is_loopback
from simulator.transports.sip.protocol.hops import Address, host_and_port, is_behind_nat_from, is_numeric, is_private

_MAPPING_KEPT_S = 20  # many NATs forget a UDP path after 30 s
_NO_NAT_KEPT_S = 300
_OR_SYMMETRIC = "Or turn on symmetric RTP at the far end (in Asterisk, rtp_symmetric=yes)."


@dataclass(frozen=True)
class OwnAddresses:
    """Where the far end is told to find us."""

    contact: Address
    audio_host: str


def may_be_behind_nat(local_host: str, server_host: str) -> bool:
    """A private server can be beyond a NAT too, as the office's PBX is from a container."""
    return is_private(local_host) and not is_loopback(local_host) and local_host != server_host


def addresses_to_give(local: Address, seen: Address | None, *, has_rtp_ports: bool) -> OwnAddresses:
    """For a target with no `public_address`. `seen` is where the server saw a request from `local` come from.

    A NAT that kept SIP's port will keep RTP's, and our own audio opens it. If the port was changed, RTP's cannot be
    known, and a private address in the SDP is what tells many far ends to latch. A private `seen` with another port
    is as likely to be a load balancer before the server, which the audio does not cross.
    """
    if seen and seen[1] == local[1]:
        return OwnAddresses(seen, seen[0])
    if seen and not is_private(seen[0]):
        return OwnAddresses(seen, seen[0] if has_rtp_ports else local[0])
    return OwnAddresses(local, local[0])


@dataclass
class _Mapping:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    is_known: bool = False
    seen: Address | None = None


class NatMappings:
    """Remembers how servers see us, so that a rush of calls asks each only once.

    No response is not remembered: the server may have been starting, and its next call needs the address.
    """

    def __init__(self) -> None:
        self._mappings: dict[tuple[Address, Address], _Mapping] = {}
        self._last: dict[Address, tuple[Address, Address]] = {}  # by server: our address, and how it saw that
        self._without_nat: set[Address] = set()

    async def seen_by(
        self, server: Address, local: Address, ask: Callable[[], Awaitable[Address | None]]
    ) -> Address | None:
        """None if the server sees our own host, or has never said. `ask` returns None if it gets no response."""
        key = (server, local)
        if key not in self._mappings:
            self._mappings[key] = _Mapping()
            asyncio.get_running_loop().call_later(_MAPPING_KEPT_S, self._mappings.pop, key, None)
        mapping = self._mappings[key]
        async with mapping.lock:
            if not mapping.is_known and server not in self._without_nat:
                if seen := await ask():
                    self._last[server] = local, seen
                    self.note_response(server, local, seen)
                else:
                    self._mappings.pop(key, None)
                    was_local, was_seen = self._last.get(server, (None, None))
                    seen = was_seen if was_local == local else None
                mapping.is_known, mapping.seen = True, seen if seen and _differs(seen[0], local[0]) else None
        return mapping.seen

    def note_response(self, server: Address, local: Address, seen: Address | None) -> None:
        """A call's answer counts too, so that a server which ignores OPTIONS does not delay every call."""
        if not (seen and _differs(seen[0], local[0])) and server not in self._without_nat:
            self._without_nat.add(server)
            asyncio.get_running_loop().call_later(_NO_NAT_KEPT_S, self._without_nat.discard, server)


def no_audio_advice(local_host: str, asked: Address, their_host: str, seen: Address | None) -> tuple[str, bool]:
    """What to check if no audio comes where we `asked` for it, and whether a NAT is known to be in its way."""
    start, is_outside = f"ringtest asked for it at {host_and_port(asked)}", _differs(asked[0], local_host)
    other = seen[0] if seen and _differs(seen[0], asked[0]) else None
    if other and is_loopback(asked[0]) and not is_outside:
        why = f"The far end knows ringtest as {other}, so it may be in a container, which cannot reach that"
        return f"{start}. {why}. Call the container's own address, or put it on the host's network.", True
    if other and is_outside:
        return f'{start}, but the far end knows ringtest as {other}. Set "public_address" to that.', True
    if is_outside:
        remedy = f'Set "rtp_ports", and have the NAT forward those ports to {local_host}.'
        if is_private(asked[0]):  # a load balancer can keep ports too
            remedy += ' If the far end can reach that address directly, set "public_address" to off instead.'
        return f"{start}, the outer address of a NAT, which may not let it in. {remedy} {_OR_SYMMETRIC}", True
    if other or is_behind_nat_from(asked[0], their_host):
        which = f"{other}, as which the far end saw it" if other else "its public address, or to auto"
        remedy = f'Set "public_address" to {which}, and forward "rtp_ports".'
        return f"{start}, which is behind a NAT. {remedy} {_OR_SYMMETRIC}", True
    advice = 'Unless the agent is mute, check that a firewall lets UDP in there, and set "rtp_ports" to match.'
    return f"{start}. {advice}", False


def _differs(host: str, ours: str) -> bool:
    """`host` may be the far end's own text. A dual-stack server writes 192.0.2.1 as ::ffff:192.0.2.1."""
    if not is_numeric(host):
        return False
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address) != ipaddress.ip_address(ours)
