"""Takes the calls of an agent that calls out.

One call is awaited at a time, since nothing in an INVITE need say which trigger it follows. The calls then overlap.
"""

import asyncio
import ipaddress
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlsplit

from sipmessage import Request

from simulator.spec.targets.sip import ListenTarget
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg, cause_of, first_of
from simulator.transports.sip.net.dns import family_of, local_host_towards, locate
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.flows import ServerFlow, own_headers
from simulator.transports.sip.net.leg import MediaPorts, SipLeg, SipSignalling
from simulator.transports.sip.net.orphans import watch
from simulator.transports.sip.net.registrant import Registrant
from simulator.transports.sip.net.screening import CallScreener, caller_of
from simulator.transports.sip.protocol.causes import ending_of
from simulator.transports.sip.protocol.hops import DEFAULT_PORTS, Address, Hop, hop_of, host_and_port
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.messages import Account
from simulator.transports.watchdog import Watchdog

_KEPT_RINGING_S = 10  # with no trigger, a call may come just before it is awaited
_MAX_RINGING = 100
_REFUSALS_NAMED = 3


async def dial(target: ListenTarget, dialling: Dialling) -> Leg:
    return await dialling.shared.get(SipListener, target).take_call(dialling)


class SipListener:
    def __init__(self, target: ListenTarget, watchdog: Watchdog) -> None:
        self._target, self._watchdog = target, watchdog
        hop = hop_of(target.uri)
        self._address = ("127.0.0.1" if hop.host == "localhost" else hop.host, hop.port or DEFAULT_PORTS[hop.transport])
        self._endpoint: SipEndpoint | None = None
        self._registrant = Registrant(target, lambda host: self._open_endpoint) if target.register_as else None
        self._turn = asyncio.Lock()
        self._screen = CallScreener(target)
        self._ringing: asyncio.Queue[IncomingCall] = asyncio.Queue()
        self._triggers: set[asyncio.Task[None]] = set()
        self._refused: dict[str, str] = {}  # the last calls that were refused, by their host

    async def take_call(self, dialling: Dialling) -> Leg:
        async with self._turn:
            await self._listen()
            if self._registrant:
                await self._registrant.register(dialling.ladder)
            token = self._screen.await_call(dialling.call_id)
            try:
                call = await self._await_invite(dialling, token)
            finally:
                self._screen.stop_waiting()
                self._refused.clear()
                while self._target.trigger and not self._ringing.empty():  # it rang twice for one trigger
                    self._refuse(self._ringing.get_nowait(), 486)
        dialling.ladder.take_over(call.ladder)
        call.ladder = dialling.ladder
        return await self._answer(call, dialling)

    async def close(self) -> None:
        for trigger in self._triggers:
            trigger.cancel()
        if self._registrant:
            await self._registrant.close()
        if self._endpoint:
            self._endpoint.close()

    @property
    def _registered(self) -> ServerFlow | None:
        return self._registrant.line if self._registrant else None

    @property
    def _open_endpoint(self) -> SipEndpoint:
        assert self._endpoint is not None
        return self._endpoint

    async def _listen(self) -> None:
        target, transport = self._target, self._target.uri.named_transport
        if self._endpoint:
            return
        endpoint = None
        try:
            make_tls = partial(target.tls_context, is_server=False)
            endpoint = SipEndpoint(self._address, make_tls, self._account_for, self._on_incoming, self._screen_call)
            watch(endpoint, self._watchdog)
            if transport == "tls":
                await endpoint.streams.listen("tls", self._address, target.tls_context(is_server=True))
            elif transport != "udp":
                await endpoint.streams.listen("tcp", self._address, None)
            self._endpoint = endpoint
        except OSError as error:
            detail = f"Cannot listen on {host_and_port(self._address)}: {cause_of(error)}."
            raise CallFailed(Ending("simulator_error", detail)) from None
        finally:
            if endpoint and not self._endpoint:
                endpoint.close()

    async def _await_invite(self, dialling: Dialling, token: str) -> IncomingCall:
        """The hook may not return until the call is answered, so the two run together."""
        timeout_s = self._target.ring_timeout_s
        invite = asyncio.create_task(self._next_ringing())
        trigger = asyncio.create_task(self._trigger(dialling, token))
        self._triggers.add(trigger)
        trigger.add_done_callback(self._forget_trigger)
        try:
            await first_of(invite, trigger)
            if not invite.done():
                trigger.result()
                await first_of(invite, timeout_s=timeout_s)
            if invite.done():
                return invite.result()
        except asyncio.CancelledError:
            if invite.done():
                self._refuse(invite.result(), 503)
            raise
        finally:
            if not invite.done():
                invite.cancel()
                trigger.cancel()
        after = " of the trigger" if self._target.trigger else ""
        refusals = " ".join(reversed(self._refused.values()))
        hint = refusals or "Check where the agent dials, and that a firewall lets SIP in."
        detail = f"No call came to {self._target.address} within {timeout_s:g} s{after}. {hint}"
        raise CallFailed(Ending("no_answer", detail))

    async def _next_ringing(self) -> IncomingCall:
        while not (found := await self._ringing.get()).is_ringing:
            pass
        return found

    async def _trigger(self, dialling: Dialling, token: str) -> None:
        if (hook := self._target.trigger) is None:
            return
        from simulator.transports.hooks import post_hook

        host = self._target.public_host or self._address[0]
        if not self._target.register_as and ipaddress.ip_address(host).is_unspecified:
            # The agent is likely to be where its hook is.
            with suppress(OSError):
                servers = await locate(Hop("tcp", urlsplit(hook.url).hostname or "", 80))
                if reachable := [each for each in servers if family_of(each.host) == family_of(host)]:
                    host = local_host_towards(reachable[0].address)
        uri = self._target.uri
        parameters = f";transport={uri.parameters['transport']}" if "transport" in uri.parameters else ""
        user = quote(self._screen.user_for(token), safe="+")
        ours = f"{uri.scheme}:{user}@{host_and_port((host, self._address[1]))}{parameters}"
        about = {"run_id": dialling.run_id, "call_id": dialling.call_id, "scenario": dialling.scenario, "token": token}
        about |= {"traceparent": dialling.traceparent, "sip_uri": self._target.register_as or ours}
        await post_hook(hook, "The trigger hook", "call.trigger", about)

    def _forget_trigger(self, trigger: asyncio.Task[None]) -> None:
        self._triggers.discard(trigger)
        if not trigger.cancelled():
            trigger.exception()  # it no longer matters once a call has come

    def _is_registrar(self, source: Hop) -> bool:
        return self._registered is not None and source[:3] == self._registered.flow[:3]

    def _line_from(self, source: Hop) -> ServerFlow:
        """Raises OSError."""
        if self._registered and self._is_registrar(source):
            return replace(self._registered, flow=source)
        is_anywhere = ipaddress.ip_address(self._address[0]).is_unspecified
        local: Address = (local_host_towards(source.address), self._address[1]) if is_anywhere else self._address
        target, registered = self._target, self._registered
        is_learnt = registered and target.public_address == "auto" and registered.public
        host = registered.own.audio_host if registered and is_learnt else target.public_host
        return ServerFlow(self._open_endpoint, source, local, stays_on_udp=target.uri.named_transport == "udp").at(host)

    def _account_for(self, source: Hop) -> Account | None:
        uri = self._target.uri
        with suppress(OSError):
            return self._line_from(source).account(self._target, uri.user or "ringtest", is_sips=uri.scheme == "sips")
        return None

    def _screen_call(self, invite: Request, source: Hop) -> int | None:
        refusal = self._screen.refusal_of(invite, source, self._registered.flow if self._registered else None)
        if refusal is None:
            return None
        self._refused.pop(source.host, None)  # one for each host, so that a scanner's do not crowd the agent's out
        self._refused[source.host] = f"One from {caller_of(invite)} at {source} was refused, since {refusal.why}."
        if len(self._refused) > _REFUSALS_NAMED:
            del self._refused[next(iter(self._refused))]
        return refusal.status

    def _on_incoming(self, call: IncomingCall) -> None:
        if self._target.trigger and not self._screen.is_awaiting:  # the wait has ended since it was screened
            self._refuse(call, 486)
        elif self._ringing.qsize() < _MAX_RINGING:
            self._ringing.put_nowait(call)
            asyncio.get_running_loop().call_later(_KEPT_RINGING_S, self._refuse, call, 480)
        else:
            self._refuse(call, 486)

    def _refuse(self, call: IncomingCall, status: int) -> None:
        with self._open_endpoint.user_agent():
            call.refuse(status)

    async def _answer(self, call: IncomingCall, dialling: Dialling) -> Leg:
        source = call.hop
        target, line = self._target, self._line_from(source)
        try:
            if not call.is_ringing:
                raise CallFailed(Ending("no_answer", f"{source} gave its call up before it was answered."))
            ports = MediaPorts(target, line, offers_srtp=target.offers_srtp_first(source.transport))
        except CallFailed:
            self._refuse(call, 503)
            raise
        signalling = SipSignalling(line.endpoint, call, source, ports)
        with line.endpoint.user_agent():
            call.answer(ports.negotiation, own_headers(target, dialling))
        try:
            await first_of(signalling.answered, signalling.ended, timeout_s=target.ring_timeout_s)
            if signalling.answered.done():
                return SipLeg(signalling, line, call.id)
            if signalling.ended.done() and signalling.ended.result().cause == "unusable":
                raise CallFailed(ending_of(signalling.ended.result(), source, target))
            detail = f'{source} called, and never acknowledged our answer. Behind a NAT, set "public_address".'
            raise CallFailed(Ending("connection_lost", detail))
        except BaseException:
            ports.close()
            await signalling.hang_up()
            raise
