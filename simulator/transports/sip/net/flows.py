"""What a target needs before a call: a flow (RFC 5626) to its server, and our address as the server sees it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from simulator.spec.targets.sip import SipLine
from simulator.spec.targets.sip_uri import SipUri, read_uri
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, cause_of, first_of
from simulator.transports.sip.net.dns import local_host_towards, locate
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.nat import OwnAddresses, addresses_to_give, may_be_behind_nat
from simulator.transports.sip.net.tcp import CONNECT_WAIT_S
from simulator.transports.sip.protocol.causes import connection_failure
from simulator.transports.sip.protocol.events import Accepted, SipEvent
from simulator.transports.sip.protocol.hops import Address, Hop, hop_of, host_and_port, is_numeric
from simulator.transports.sip.protocol.messages import Account, new_call_id
from simulator.transports.sip.protocol.registration import OptionsProbe
from simulator.transports.sip.protocol.usage import Usage

RUN_HEADER = "X-Ringtest-Run"

_PROBE_WAIT_S = 4
_UNASKED_PROBE_WAIT_S = 1.2  # two tries, since the call can go on without it

_Result = TypeVar("_Result")
EndpointFor = Callable[[str], SipEndpoint]  # by the address of the interface


@dataclass(frozen=True)
class ServerFlow:
    """A route to one server. The `owner` of its flow is the Call-ID that will use it."""

    endpoint: SipEndpoint
    flow: Hop
    local: Address
    public: OwnAddresses | None = None
    seen_as: Address | None = None  # by the server, if it was asked
    stays_on_udp: bool = False

    @property
    def own(self) -> OwnAddresses:
        return self.public or OwnAddresses(self.local, self.local[0])

    def at(self, public_host: str | None) -> "ServerFlow":
        """With a public address whose ports are forwarded to ours."""
        return replace(self, public=OwnAddresses((public_host, self.local[1]), public_host)) if public_host else self

    def account(self, target: SipLine, user: str, *, is_sips: bool = False) -> Account:
        flow, address = self.flow, host_and_port(self.own.contact)
        transport = f";transport={flow.transport}" if flow.is_stream and not is_sips else ""
        proxy = read_uri(target.proxy) if target.proxy else None
        return Account(
            Hop(flow.transport, *self.local),
            f"<{'sips' if is_sips else 'sip'}:{quote(user, safe='+')}@{address}{transport}>",
            f"<sip:ringtest@{host_and_port((self.local[0], 0))}>",
            (target.username, target.password.get_secret_value()) if target.username and target.password else None,
            (f"<{proxy}{'' if 'lr' in proxy.parameters else ';lr'}>",) if proxy else (),
            stays_on_udp=self.stays_on_udp,
        )

    async def first_event(self, usage: Usage, act: Callable[[], None], timeout_s: float) -> SipEvent | None:
        """The first event after the action, or None if none comes in time."""
        first: asyncio.Future[SipEvent] = asyncio.get_running_loop().create_future()
        self.endpoint.watchers[usage.id] = lambda event: None if first.done() else first.set_result(event)
        with self.endpoint.user_agent():
            act()
        await first_of(first, timeout_s=timeout_s)
        return first.result() if first.done() else None


def own_headers(target: SipLine, dialling: Dialling) -> tuple[tuple[str, str], ...]:
    headers = [(RUN_HEADER, dialling.run_id), *dialling.added_to(target.header_values).items()]
    return tuple({name.lower(): (name, value) for name, value in headers}.values())  # the last of each name wins


async def try_each_server(uri: SipUri, target: SipLine, attempt: Callable[[Hop, float], Awaitable[_Result]]) -> _Result:
    """RFC 3263, section 4.3. `attempt` is told how long to wait for a first response.

    The first failure is the one to report, if the others only could not be reached.
    """
    servers, failures = await _servers_of(uri, target), []
    for server in servers:
        try:
            return await attempt(server, target.ring_timeout_s if server is servers[-1] else CONNECT_WAIT_S)
        except CallFailed as failure:
            if failure.ending.reason != "unreachable" and failure.ending.status != 503:
                raise
            failures.append(failure)
    raise min(failures, key=lambda failure: failure.ending.reason == "unreachable")


def _named_transport(uri: SipUri, target: SipLine) -> str | None:
    return (read_uri(target.proxy).named_transport if target.proxy else None) or uri.named_transport


async def _servers_of(uri: SipUri, target: SipLine) -> list[Hop]:
    first = read_uri(target.proxy) if target.proxy else uri
    try:
        return await locate(hop_of(first, hop_of(uri).transport), may_use_tcp=not _named_transport(uri, target))
    except OSError as error:
        raise CallFailed(Ending("unreachable", f"Cannot find {first.host}: {cause_of(error)}.")) from None


async def open_flow(
    server: Hop, uri: SipUri, target: SipLine, endpoint_for: EndpointFor, timeout_s: float
) -> ServerFlow:
    flow = server._replace(owner=new_call_id())
    try:
        host = local_host_towards(flow.address)
    except OSError as error:
        raise CallFailed(connection_failure(error, flow)) from None
    endpoint = endpoint_for(host)
    try:
        local = await endpoint.streams.open(flow, timeout_s) if flow.is_stream else (host, endpoint.address[1])
        line = ServerFlow(endpoint, flow, local, stays_on_udp=_named_transport(uri, target) == "udp")
        return await _with_own_addresses(line, uri, target)
    except OSError as error:
        raise CallFailed(connection_failure(error, flow)) from None
    except BaseException:
        endpoint.release(flow.owner)
        raise


async def _with_own_addresses(line: ServerFlow, uri: SipUri, target: SipLine) -> ServerFlow:
    ask = partial(_address_seen_by_server, line, uri, target)
    if target.public_address == "auto":
        if not (seen := await ask(_PROBE_WAIT_S)):
            detail = f'{line.flow} did not answer the OPTIONS by which "public_address: auto" finds our address.'
            raise CallFailed(Ending("unreachable", detail))
        return line if seen == line.local else replace(line, public=OwnAddresses(seen, seen[0]), seen_as=seen)
    if target.public_address is None and may_be_behind_nat(line.local[0], line.flow.host):
        mappings = line.endpoint.nat_mappings
        seen = await mappings.seen_by(line.flow.address, line.local, partial(ask, _UNASKED_PROBE_WAIT_S))
        public = addresses_to_give(line.local, seen, has_rtp_ports=target.rtp_ports is not None)
        return replace(line, public=public, seen_as=seen)
    return line.at(target.public_host)


async def _address_seen_by_server(line: ServerFlow, uri: SipUri, target: SipLine, wait_s: float) -> Address | None:
    """None if it does not respond. A server names an address only if that differs from our Via, or it knows rport."""
    account = line.account(target, "ringtest")
    if target.username:  # Asterisk logs a request from an unknown user as an attack
        account = replace(account, caller=f"<sip:{quote(target.username, safe='+')}@{host_and_port((uri.host, 0))}>")
    with line.endpoint.user_agent() as user_agent:
        probe = user_agent.begin(OptionsProbe, line.flow, account)
    event = await line.first_event(probe, partial(probe.send, uri), wait_s)
    if not isinstance(event, Accepted):
        with line.endpoint.user_agent():
            probe.give_up()
        return None
    if event.seen_as and is_numeric(event.seen_as[0]) and (":" in event.seen_as[0]) == (":" in line.local[0]):
        return event.seen_as[0], event.seen_as[1] or line.local[1]
    return line.local
