"""SIP's transaction layer (RFC 3261, section 17, and RFC 6026): retransmits, and absorbs retransmissions.

Time is an input, in seconds on any clock. Nothing here reads one.
"""

import heapq
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from sipmessage import Request, Response

from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.hops import Address, Hop
from simulator.transports.sip.protocol.messages import branch_of, encode, request_in_transaction

T1 = 0.5
T2 = 4.0
LIFETIME = 64 * T1
TCP_WAIT = 3 * T1  # for a handshake and a response, before a large request goes over UDP after all
_WITHOUT_TCP_S = 300  # how long a server that took no TCP is not asked again


@dataclass(frozen=True)
class TransactionFailure:
    cause: Literal["timed_out", "unreachable"]
    why: str = ""


Outcome = Response | TransactionFailure
_TIMED_OUT = TransactionFailure("timed_out")


@dataclass(eq=False)
class Retransmission:
    """A message that is sent again at doubling intervals until it is stopped, or gives up."""

    data: bytes
    hop: Hop
    on_timeout: Callable[[], None]
    longest_interval: float
    deadline: float
    interval: float
    stopped: bool = False


@dataclass(eq=False)
class _ClientTransaction:
    request: Request
    sending: Retransmission
    on_outcome: Callable[[Outcome], None]
    finished: bool = False
    fall_back: Callable[[], None] | None = None  # for a request that was moved to TCP, until it has a response
    has_fallen_back: bool = False


@dataclass
class Transactions:
    on_send: Callable[[bytes, Hop], None]
    now: float = 0.0
    outbox: list[tuple[bytes, Hop]] = field(default_factory=list)
    _clients: dict[tuple[str, str], _ClientTransaction] = field(default_factory=dict)
    _without_tcp: set[Address] = field(default_factory=set)
    _last_responses: dict[tuple[str, str, int, str], bytes] = field(default_factory=dict)
    _timers: list[tuple[float, int, Callable[[], object]]] = field(default_factory=list)
    _order: "itertools.count[int]" = field(default_factory=itertools.count)

    @property
    def wake_at(self) -> float | None:
        return self._timers[0][0] if self._timers else None

    def advance(self, now: float) -> None:
        self.now = now
        while self._timers and self._timers[0][0] <= now:
            heapq.heappop(self._timers)[2]()

    def after(self, delay: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (self.now + delay, next(self._order), action))

    def send(self, data: bytes, hop: Hop) -> None:
        self.outbox.append((data, hop))
        self.on_send(data, hop)

    def send_request(self, request: Request, hop: Hop, on_outcome: Callable[[Outcome], None]) -> Retransmission:
        """An INVITE that has had a provisional response waits until it is abandoned."""
        longest_interval = LIFETIME if request.method == "INVITE" else T2
        on_timeout = partial(self._fail, request, _TIMED_OUT)
        sending = self._repeat(encode(request), hop, on_timeout, longest_interval, is_reliable=hop.is_stream)
        self._clients[_client_key(request)] = _ClientTransaction(request, sending, on_outcome)
        return sending

    def send_large_request(
        self, request: Request, udp: Hop, tcp: Hop | None, spare: Sequence[str], on_outcome: Callable[[Outcome], None]
    ) -> Retransmission:
        """Sends it over `tcp` if it can (section 18.1.1), and else over `udp`, less the `spare` headers.

        The RFC falls back only when TCP is refused. Firewalls drop it in silence, so no response counts too.
        Both copies have one branch, so a server that gets both takes one for a retransmission.
        """

        def fit_for_udp() -> None:
            messages.set_transport(request, udp)
            for name in spare:
                request.headers.remove(name)

        def fall_back() -> None:
            if client.fall_back and not sending.stopped:
                client.fall_back, client.has_fallen_back = None, True
                fit_for_udp()
                sending.data, sending.hop, sending.interval = encode(request), udp, T1
                self._send_again(sending)

        if tcp is None or udp.address in self._without_tcp:
            fit_for_udp()
            return self.send_request(request, udp, on_outcome)
        messages.set_transport(request, tcp)
        sending = self.send_request(request, tcp, on_outcome)
        client = self._clients[_client_key(request)]
        client.fall_back = fall_back
        self.after(TCP_WAIT, fall_back)
        return sending

    def resume(self, request: Request, hop: Hop, on_outcome: Callable[[Outcome], None]) -> Retransmission:
        """Takes the responses to a request that another process sent."""
        sent = Retransmission(b"", hop, lambda: None, 0, 0, 0, stopped=True)
        self._clients[_client_key(request)] = _ClientTransaction(request, sent, on_outcome)
        return sent

    def give_up_later(self, invite: Request) -> None:
        """Times an INVITE out after `LIFETIME`, even if it has had a provisional response."""
        self.after(LIFETIME, partial(self._fail, invite, _TIMED_OUT))

    def _fail(self, request: Request, failure: TransactionFailure) -> None:
        """Fails a transaction, unless it has had its final response."""
        client = self._clients.get(_client_key(request))
        if client and not client.finished:
            client.sending.stopped = True
            del self._clients[_client_key(request)]
            client.on_outcome(failure)

    def on_unreachable(self, hop: Hop, why: str) -> None:
        """Waiting for a response is then pointless (section 18.4)."""
        for client in list(self._clients.values()):
            if not client.sending.hop.is_same_way(hop):
                continue
            if client.fall_back and not client.sending.stopped:
                client.fall_back()
            elif hop.is_stream or not client.sending.stopped:
                self._fail(client.request, TransactionFailure("unreachable", why))

    def on_response(self, response: Response) -> None:
        key = _client_key(response)
        client = self._clients.get(key)
        if client is None:
            return
        client.fall_back, server = None, client.sending.hop.address
        if client.has_fallen_back and messages.came_over_udp(response) and server not in self._without_tcp:
            self._without_tcp.add(server)
            self.after(_WITHOUT_TCP_S, partial(self._without_tcp.discard, server))
        is_invite = client.request.method == "INVITE"
        if is_invite and response.code >= 300:
            self.send(encode(request_in_transaction("ACK", client.request, response.headers["To"])), client.sending.hop)
        if client.finished and not (is_invite and 200 <= response.code < 300):  # each 2xx needs its own ACK
            return
        if is_invite or response.code >= 200:
            client.sending.stopped = True
        if response.code >= 200 and not client.finished:
            client.finished = True
            self.after(LIFETIME, lambda: self._clients.pop(key, None))
        client.on_outcome(response)

    def absorb_retransmission(self, request: Request, source: Hop) -> bool:
        """Answers a request that was seen before as it was answered then."""
        response = self._last_responses.get(_server_key(request))
        if response:
            self.send(response, source)
        return response is not None

    def knows_invite_of(self, cancel: Request) -> bool:
        return (*_server_key(cancel)[:3], "INVITE") in self._last_responses

    def respond(self, request: Request, response: Response, source: Hop) -> None:
        self.send(self._remember(request, response), source)

    def respond_until_acknowledged(
        self, invite: Request, response: Response, source: Hop, on_timeout: Callable[[], None]
    ) -> Retransmission:
        """A 2xx is repeated even on a stream, since a later hop may be UDP."""
        is_reliable = source.is_stream and response.code >= 300
        return self._repeat(self._remember(invite, response), source, on_timeout, T2, is_reliable=is_reliable)

    def _repeat(
        self, data: bytes, hop: Hop, on_timeout: Callable[[], None], longest_interval: float, *, is_reliable: bool
    ) -> Retransmission:
        interval = LIFETIME if is_reliable else T1
        sending = Retransmission(data, hop, on_timeout, longest_interval, self.now + LIFETIME, interval)
        self._send_again(sending)
        return sending

    def _send_again(self, sending: Retransmission) -> None:
        if sending.stopped:
            return
        if self.now >= sending.deadline - 0.001:  # a timer's sum may fall a rounding short
            sending.stopped = True
            sending.on_timeout()
            return
        self.send(sending.data, sending.hop)
        self.after(min(sending.interval, sending.deadline - self.now), lambda: self._send_again(sending))
        sending.interval = min(2 * sending.interval, sending.longest_interval)

    def _remember(self, request: Request, response: Response) -> bytes:
        key = _server_key(request)
        self._last_responses[key] = encode(response)
        if response.code >= 200:
            self.after(LIFETIME, lambda: self._last_responses.pop(key, None))
        return self._last_responses[key]


def _client_key(message: Request | Response) -> tuple[str, str]:
    return branch_of(message), message.cseq.method


def _server_key(request: Request) -> tuple[str, str, int, str]:
    return branch_of(request), request.call_id, request.cseq.sequence, request.method
