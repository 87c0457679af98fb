"""A SIP user agent that calls, answers and registers. Messages and the time go in; messages and events come out."""

from collections.abc import Callable
from typing import TypeVar

from sipmessage import Request, Response

from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.call import SipCall
from simulator.transports.sip.protocol.events import Ended, SipEvent
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.messages import Account, Headers
from simulator.transports.sip.protocol.transactions import LIFETIME, Transactions
from simulator.transports.sip.protocol.usage import Snapshot, Usage

Screening = Callable[[Request, Hop], int | None]  # the status with which to refuse an INVITE, if any

_Usage = TypeVar("_Usage", bound=Usage)
_UNDERSTOOD = (*messages.EXTENSIONS, "norefersub")


class UserAgent:
    def __init__(
        self, account_for: Callable[[Hop], Account | None] = lambda source: None, screen: Screening = lambda *_: None
    ) -> None:
        """`account_for` says who we are to a caller, or refuses it with None."""
        self._screen = screen
        self.events: list[SipEvent] = []
        self.transactions = Transactions(lambda data, hop: self._note(True, hop, data))
        self.usages: dict[str, Usage] = {}
        self.changed: dict[str, Usage] = {}  # those that may have a new snapshot. Its owner empties this.
        self._account_for = account_for

    def begin(self, kind: type[_Usage], flow: Hop, account: Account, call_id: str = "") -> _Usage:
        call_id = call_id or messages.new_call_id()

        def emit(event: SipEvent) -> None:
            self.events.append(event)
            self.changed[call_id] = usage
            if isinstance(event, Ended):  # kept for a while, since its ACK, or a BYE that crossed ours, may still come
                self.transactions.after(
                    LIFETIME, lambda: self.usages.get(call_id) is usage and self.usages.pop(call_id)
                )

        usage = self.usages[call_id] = kind(self.transactions, emit, call_id, flow, account)
        return usage

    def end_orphan(self, snapshot: Snapshot) -> Usage:
        usage = self.begin(snapshot.kind, snapshot.flow, snapshot.account, snapshot.call_id)
        usage.end_from(snapshot)
        return usage

    def on_message(self, data: bytes, source: Hop) -> None:
        self._note(False, source, data)
        message = messages.parse_message(data)
        if isinstance(message, Response):
            self.transactions.on_response(message)
        elif message and message.method == "ACK":
            if isinstance(call := self.usages.get(message.call_id), SipCall):
                call.on_ack(message)
        elif message:
            source = messages.response_hop(message, source)
            if not self.transactions.absorb_retransmission(message, source):
                self._on_request(message, source, data)
        elif isinstance(malformed := messages.split_message(data), Request) and malformed.method != "ACK":
            self._respond(malformed, messages.response_hop(malformed, source), 400)

    def on_unreachable(self, hop: Hop, why: str) -> None:
        for usage in list(self.usages.values()):
            usage.on_unreachable(hop, why)
        self.transactions.on_unreachable(hop, why)

    def _note(self, is_sent: bool, peer: Hop, data: bytes) -> None:
        if usage := self.usages.get(messages.call_id_in(data)):
            usage.ladder.add(self.transactions.now, is_sent, peer, data)
            self.changed[usage.id] = usage

    def _on_request(self, request: Request, source: Hop, data: bytes) -> None:
        call, is_new = self.usages.get(request.call_id), not messages.tag_of(request, "To")
        unknown = [each for each in messages.values_of(request, "Require") if each.lower() not in _UNDERSTOOD]
        if request.method not in messages.METHODS:
            self._respond(request, source, 501, messages.capability_headers())
        elif unknown and request.method not in ("CANCEL", "BYE"):
            self._respond(request, source, 420, [("Unsupported", ", ".join(unknown))])
        elif messages.has_unreadable_offer(request):
            self._respond(request, source, 415, [("Accept", "application/sdp"), ("Accept-Encoding", "identity")])
        elif is_new and request.method in ("OPTIONS", "NOTIFY"):  # a registrar checks on us, or tells of voicemail
            self._respond(request, source, 200, messages.capability_headers())
        elif is_new and request.method == "INVITE":
            if call and not call.has_ended:  # it has reached us by two paths
                self._respond(request, source, 482)
            elif status := self._screen(request, source):
                self._respond(request, source, status)
            elif account := self._account_for(source):
                incoming = self.begin(IncomingCall, source, account, request.call_id)
                incoming.ladder.add(self.transactions.now, False, source, data)
                incoming.ring(request)
            else:
                self._respond(request, source, 403)
        elif isinstance(call, SipCall):
            call.on_request(request, source)
        else:
            self._respond(request, source, 481)

    def _respond(self, request: Request, source: Hop, status: int, headers: Headers = ()) -> None:
        """Responds once and keeps no state, so that a scanner costs no memory."""
        response = messages.build_response(request, source, status, messages.new_token(), headers)
        self.transactions.send(messages.encode(response), source)
