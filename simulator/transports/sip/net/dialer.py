"""Places SIP calls from the control process: tries each server, follows redirects, and waits for the answer."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote

from simulator.spec.targets.sip import CalledTarget
from simulator.spec.targets.sip_uri import SipUri, read_uri
from simulator.tape.tape import Ending
from simulator.transports.base import TRACE_HEADER, CallFailed, Dialling, EarlyMedia, Leg, cause_of, first_of
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.flows import EndpointFor, ServerFlow, open_flow, own_headers, try_each_server
from simulator.transports.sip.net.leg import MediaPorts, SipLeg, SipSignalling
from simulator.transports.sip.net.orphans import watch
from simulator.transports.sip.net.registrant import Registrant
from simulator.transports.sip.protocol.causes import ending_of, too_large_for
from simulator.transports.sip.protocol.events import Ended
from simulator.transports.sip.protocol.hops import Hop, host_and_port
from simulator.transports.sip.protocol.messages import Account, contact_of, in_quotes
from simulator.transports.sip.protocol.outgoing import OutgoingCall
from simulator.transports.watchdog import Watchdog

_MAX_REDIRECTS = 5
_REFUSES_THE_MEDIA = (415, 488, 606)


class _NotAnswered(CallFailed):
    def __init__(self, ending: Ending, ended: Ended | None, early_media: EarlyMedia | None) -> None:
        super().__init__(ending, early_media)
        self.response = ended.response if ended else None
        self.is_unusable = ended is not None and ended.cause == "unusable"


async def dial(target: CalledTarget, dialling: Dialling) -> Leg:
    return await dialling.shared.get(SipDialer).dial(target, dialling)


class SipDialer:
    """Keeps the SIP ports and registrations that outgoing calls share."""

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._endpoints: dict[tuple[object, ...], SipEndpoint] = {}
        self._registrants: dict[tuple[object, ...], Registrant] = {}

    async def dial(self, target: CalledTarget, dialling: Dialling, call_id: str | None = None) -> Leg:
        """`call_id` is one that the agent's platform has issued. It is dialled as the user."""
        endpoint_for = partial(self._endpoint_for, target)
        if target.register_as:
            account = (target.register_as, target.username, target.password, target.proxy)
            await self._registrants.setdefault(account, Registrant(target, endpoint_for)).register(dialling.ladder)
        uri = target.uri.with_user(quote(call_id, safe="")) if call_id else target.uri
        return await _Dial(target, dialling, endpoint_for, uri, call_id).follow_redirects()

    async def close(self) -> None:
        await asyncio.gather(*(registrant.close() for registrant in self._registrants.values()))
        while self._endpoints:
            self._endpoints.popitem()[1].close()

    def _endpoint_for(self, target: CalledTarget, host: str) -> SipEndpoint:
        address = (host, target.sip_port)
        key = (address, target.ca_file, target.verify_tls, target.cert_file, target.key_file)
        if key not in self._endpoints:
            try:
                self._endpoints[key] = SipEndpoint(address, partial(target.tls_context, is_server=False))
            except OSError as error:
                detail = f"Cannot open {host_and_port(address)} for SIP: {cause_of(error)}."
                raise CallFailed(Ending("simulator_error", detail)) from None
            watch(self._endpoints[key], self._watchdog)
        return self._endpoints[key]


@dataclass(frozen=True)
class _Dial:
    """One outgoing call, through its redirects and retries, up to the answer."""

    _target: CalledTarget
    _dialling: Dialling
    _endpoint_for: EndpointFor
    _to: SipUri
    _known_as: str | None  # the id that the agent's platform gave the call

    async def follow_redirects(self) -> Leg:
        uri = self._to
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                return await try_each_server(uri, self._target, partial(self._with_or_without_srtp, uri))
            except _NotAnswered as failure:
                response = failure.response
                moved = contact_of(response) if response and 300 <= response.code <= 302 else None
                if moved is None:
                    raise
            if uri.named_transport and not moved.named_transport:
                moved = read_uri(f"{moved};transport={uri.named_transport}")
            if uri.named_transport == "tls" != moved.named_transport:
                raise CallFailed(Ending("rejected", f"It redirects to {moved}, which is not over TLS."))
            uri = moved
        raise CallFailed(Ending("rejected", f"It redirected over {_MAX_REDIRECTS} times, last to {uri}."))

    async def _with_or_without_srtp(self, uri: SipUri, server: Hop, first_response_s: float) -> Leg:
        """Twilio refuses SRTP on a plain trunk and plain RTP on a secure one, and either may be over TLS."""
        invite = partial(self._invite, uri, server, first_response_s)
        offers_srtp = self._target.offers_srtp_first(server.transport)
        try:
            return await invite(offers_srtp)
        except _NotAnswered as refusal:
            # Some refuse SRTP in a 200, by turning the stream down.
            refuses_the_media = refusal.ending.status in _REFUSES_THE_MEDIA or (offers_srtp and refusal.is_unusable)
            if self._target.srtp != "auto" or not refuses_the_media:
                raise
            try:
                return await invite(not offers_srtp)
            except CallFailed as failure:
                raise (refusal if failure.ending.reason == "unreachable" else failure) from None

    async def _invite(self, uri: SipUri, server: Hop, first_response_s: float, offers_srtp: bool) -> Leg:
        target = self._target
        line = await open_flow(server, uri, target, self._endpoint_for, first_response_s)
        try:
            ports = MediaPorts(target, line, offers_srtp=offers_srtp)
        except CallFailed:
            line.endpoint.release(line.flow.owner)
            raise
        with line.endpoint.user_agent() as user_agent:
            call = user_agent.begin(OutgoingCall, line.flow, self._account(line, uri), line.flow.owner)
            signalling, call.ladder = SipSignalling(line.endpoint, call, line.flow, ports), self._dialling.ladder
            call.place(uri, ports.negotiation, self._to)
        try:
            await first_of(signalling.rang, signalling.answered, signalling.ended, timeout_s=first_response_s)
            if signalling.rang.done():
                await first_of(signalling.answered, signalling.ended, timeout_s=target.ring_timeout_s)
            if signalling.answered.done():
                seen = line.seen_as or signalling.answered.result().seen_as
                line.endpoint.nat_mappings.note_response(server.address, line.local, seen)
                return SipLeg(signalling, line, self._known_as or call.id)
            ended = signalling.ended.result() if signalling.ended.done() else None
            ending = ending_of(ended, call.invite_hop, target)
            if signalling.rang.done() and not ended:
                ending = Ending("no_answer", f"{line.flow} rang for {target.ring_timeout_s:g} s with no answer.")
            early_media = ports.early_media()
            is_unanswered = ended is None or ended.cause == "timed_out"
            size = call.unanswered_bytes if is_unanswered else 0
            large = too_large_for(call.invite_hop, size, stays_on_udp=line.stays_on_udp)
            raise _NotAnswered(replace(ending, detail=ending.detail + large), ended, early_media)
        except BaseException:
            ports.close()
            await signalling.hang_up()
            raise

    def _account(self, line: ServerFlow, uri: SipUri) -> Account:
        target = self._target
        registered = read_uri(target.register_as) if target.register_as else None
        user = target.caller_id or (registered and registered.user) or target.username or "ringtest"
        if target.caller_id and ":" in target.caller_id:
            address, user = target.caller_id, read_uri(target.caller_id).user or "ringtest"
        else:  # a server that knows us by a login looks for its own domain there
            host = (registered or self._to).host if registered or target.username else line.own.contact[0]
            address = f"sip:{quote(user, safe='+')}@{host_and_port((host, 0))}"
        return replace(
            line.account(target, user, is_sips=uri.scheme == "sips"),
            caller=f"{in_quotes(target.caller_name or 'ringtest')} <{address}>",
            headers=own_headers(target, self._dialling),
            # Our traceparent follows from the call's id, so it can be spared. The user's own cannot.
            spare_headers=() if TRACE_HEADER in map(str.lower, target.headers) else (TRACE_HEADER,),
        )
