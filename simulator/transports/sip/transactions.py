"""SIP's transaction layer over UDP (RFC 3261, section 17, and RFC 6026): it repeats and it absorbs repeats.

Time is an input, in seconds on any clock. Nothing here reads one.
"""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from sipmessage import Request, Response

from simulator.transports.sip.messages import branch_of, encode, request_in_transaction
from simulator.transports.sip.sdp import Address

T1 = 0.5
T2 = 4.0
LIFETIME = 64 * T1


@dataclass(eq=False)
class Repeating:
    """A datagram that is sent again at doubling intervals until it is stopped, or gives up."""

    data: bytes
    address: Address
    on_timeout: Callable[[], None]
    longest_interval: float
    deadline: float
    interval: float = T1
    stopped: bool = False


@dataclass(eq=False)
class _Client:
    request: Request
    sending: Repeating
    on_response: Callable[[Response], None]
    finished: bool = False


@dataclass
class Transactions:
    now: float = 0.0
    outbox: list[tuple[bytes, Address]] = field(default_factory=list)
    _clients: dict[tuple[str, str], _Client] = field(default_factory=dict)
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

    def send_request(
        self,
        request: Request,
        address: Address,
        on_response: Callable[[Response], None],
        on_timeout: Callable[[], None],
    ) -> Repeating:
        key = (branch_of(request), request.method)

        def time_out() -> None:
            self._clients.pop(key, None)
            on_timeout()

        sending = self.repeat(encode(request), address, time_out, LIFETIME if request.method == "INVITE" else T2)
        self._clients[key] = _Client(request, sending, on_response)
        return sending

    def abandon(self, request: Request) -> None:
        if client := self._clients.pop((branch_of(request), request.method), None):
            client.sending.stopped = True

    def on_response(self, response: Response) -> None:
        client = self._clients.get((branch_of(response), response.cseq.method))
        if client is None:
            return
        is_invite = client.request.method == "INVITE"
        if is_invite and response.code >= 300:
            ack = request_in_transaction("ACK", client.request, response.headers["To"])
            self.outbox.append((encode(ack), client.sending.address))
        if client.finished and not (is_invite and 200 <= response.code < 300):  # each 2xx needs its own ACK
            return
        if is_invite or response.code >= 200:
            client.sending.stopped = True
        if response.code >= 200 and not client.finished:
            client.finished = True
            self.after(LIFETIME, lambda: self.abandon(client.request))
        client.on_response(response)

    def absorb_repeat(self, request: Request, source: Address) -> bool:
        """Answers a request that was seen before as it was answered then."""
        response = self._last_responses.get(_server_key(request))
        if response:
            self.outbox.append((response, source))
        return response is not None

    def respond(self, request: Request, response: Response, source: Address) -> None:
        """To where the request came from, which also works through NAT (RFC 3581)."""
        self.outbox.append((self._remember(request, response), source))

    def respond_until_acknowledged(
        self, invite: Request, response: Response, source: Address, on_timeout: Callable[[], None]
    ) -> Repeating:
        return self.repeat(self._remember(invite, response), source, on_timeout, T2)

    def repeat(
        self, data: bytes, address: Address, on_timeout: Callable[[], None], longest_interval: float
    ) -> Repeating:
        sending = Repeating(data, address, on_timeout, longest_interval, self.now + LIFETIME)
        self._send_again(sending)
        return sending

    def _send_again(self, sending: Repeating) -> None:
        if sending.stopped:
            return
        if self.now >= sending.deadline:
            sending.stopped = True
            sending.on_timeout()
            return
        self.outbox.append((sending.data, sending.address))
        self.after(min(sending.interval, sending.deadline - self.now), lambda: self._send_again(sending))
        sending.interval = min(2 * sending.interval, sending.longest_interval)

    def _remember(self, request: Request, response: Response) -> bytes:
        key = _server_key(request)
        self._last_responses[key] = encode(response)
        if response.code >= 200:
            self.after(LIFETIME, lambda: self._last_responses.pop(key, None))
        return self._last_responses[key]


def _server_key(request: Request) -> tuple[str, str, int, str]:
    return branch_of(request), request.call_id, request.cseq.sequence, request.method
