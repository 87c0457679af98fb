"""A SIP user agent that calls and answers. Datagrams and the time go in; datagrams and events come out.

A call is `calling` (we sent an INVITE) or `ringing` (we got one), then `up`, then `closing` while our CANCEL
or BYE is in flight. Every call produces exactly one `Ended`. An answer that comes after we gave up, or from
a second branch of a fork, is acknowledged and hung up at once, so that no line is left open at the far end.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sipmessage import URI, Request, Response

from simulator.transports.sip import messages
from simulator.transports.sip.dialog import Dialog
from simulator.transports.sip.sdp import Address
from simulator.transports.sip.transactions import LIFETIME, Repeating, Transactions

Cause = Literal["hung_up", "remote_hung_up", "refused", "timed_out", "unreachable"]


@dataclass(frozen=True)
class Incoming:
    call_id: str
    sdp: bytes


@dataclass(frozen=True)
class Ringing:
    call_id: str


@dataclass(frozen=True)
class Answered:
    call_id: str
    sdp: bytes


@dataclass(frozen=True)
class Ended:
    call_id: str
    cause: Cause
    status: int = 0
    phrase: str = ""


Event = Incoming | Ringing | Answered | Ended


@dataclass(eq=False)
class _Call:
    invite: Request
    peer: Address
    state: Literal["calling", "ringing", "up", "closing", "ended"]
    tag: str
    local_sdp: bytes = b""
    remote_sdp: bytes = b""
    dialog: Dialog | None = None
    sending: Repeating | None = None  # our request that has had no response
    unacknowledged: Repeating | None = None  # our final response to an INVITE
    got_provisional: bool = False


class UserAgent:
    def __init__(self, local: Address) -> None:
        self.local = local
        self.events: list[Event] = []
        self.transactions = Transactions()
        self._calls: dict[str, _Call] = {}

    def call(self, uri: URI, next_hop: Address, sdp: bytes, headers: Mapping[str, str]) -> str:
        tag, call_id = messages.new_token(), messages.new_token() + messages.new_token()
        caller = f'"ringtest" <sip:ringtest@{self.local[0]}>;tag={tag}'
        invite = messages.build_request("INVITE", uri, messages.new_via(self.local), caller, f"<{uri}>", call_id, 1)
        messages.add_session(invite, self.local, sdp)
        for name, value in headers.items():
            invite.headers.set(name, value)
        call = self._calls[call_id] = _Call(invite, next_hop, "calling", tag, local_sdp=sdp)
        on_response = partial(self._on_invite_response, call, {})
        call.sending = self.transactions.send_request(
            invite, next_hop, on_response, partial(self._end, call, "timed_out")
        )
        return call_id

    def answer(self, call_id: str, sdp: bytes) -> None:
        call = self._calls.get(call_id)
        if call and call.state == "ringing":
            call.state, call.local_sdp = "up", sdp
            call.dialog = Dialog.as_callee(call.invite, self._accept(call, call.invite, call.peer))

    def refuse(self, call_id: str, status: int) -> None:
        call = self._calls.get(call_id)
        if call and call.state == "ringing":
            self._refuse(call, call.invite, call.peer, status)
            self._end(call, "remote_hung_up" if status == 487 else "hung_up")

    def hang_up(self, call_id: str) -> None:
        call = self._calls.get(call_id)
        if call is None or call.state in ("closing", "ended"):
            return
        if call.state == "ringing":
            self.refuse(call_id, 503)
            return
        call.state = "closing"
        if call.dialog and not call.unacknowledged:  # RFC 3261, 15: the callee's BYE waits for the ACK
            self._send_bye(call, call.dialog)
        elif call.dialog is None and call.got_provisional:  # RFC 3261, 9.1: a CANCEL waits for a provisional
            self._send_cancel(call)
        elif call.dialog is None and call.sending:
            call.sending.stopped = True  # a repeat could only make the far end ring after we gave up
            self.transactions.after(LIFETIME, partial(self._give_up, call))

    def on_datagram(self, data: bytes, source: Address) -> None:
        message = messages.parse_message(data)
        if isinstance(message, Response):
            self.transactions.on_response(message)
        elif message is None:
            return
        elif message.method == "ACK":
            self._on_ack(message)
        elif not self.transactions.absorb_repeat(message, source):
            self._on_request(message, source)

    def on_unreachable(self, address: Address, why: str) -> None:
        """The network refused a datagram, so waiting for a response to it is pointless (RFC 3261, 18.4)."""
        for call in list(self._calls.values()):
            if call.sending and not call.sending.stopped and call.sending.address == address:
                call.sending.stopped = True
                self._end(call, "unreachable", phrase=why)
                self._give_up(call)

    def _on_invite_response(
        self, call: _Call, acks: dict[str | None, tuple[bytes, Address]], response: Response
    ) -> None:
        if response.code >= 300:
            self._end(call, "refused" if call.state == "calling" else "hung_up", response.code, response.phrase)
        elif response.code >= 200:
            tag = messages.to_tag_of(response)
            if tag in acks:
                self.transactions.outbox.append(acks[tag])
                return
            dialog = Dialog.as_caller(call.invite, response)
            acks[tag] = (messages.encode(dialog.request("ACK", self.local)), dialog.next_hop)
            self.transactions.outbox.append(acks[tag])
            self._on_answer(call, dialog, response.body)
        else:
            call.remote_sdp = response.body or call.remote_sdp
            if not call.got_provisional:
                call.got_provisional = True
                self.events.append(Ringing(call.invite.call_id))
                if call.state == "closing":
                    self._send_cancel(call)

    def _on_answer(self, call: _Call, dialog: Dialog, sdp: bytes) -> None:
        if call.dialog:
            bye = dialog.request("BYE", self.local)
            self.transactions.send_request(bye, dialog.next_hop, lambda _: None, lambda: None)
            return
        call.dialog = dialog
        if call.state == "calling":
            call.state, call.remote_sdp = "up", sdp or call.remote_sdp
            self.events.append(Answered(dialog.call_id, call.remote_sdp))
        else:
            self._send_bye(call, dialog)

    def _on_request(self, request: Request, source: Address) -> None:
        call = self._calls.get(request.call_id)
        to_tag = messages.to_tag_of(request)
        if request.method == "INVITE" and call is None and not to_tag:
            self._on_invite(request, source)
        elif request.method == "OPTIONS" and not to_tag:
            self._respond(request, source, 200)
        elif request.method == "CANCEL" and call and messages.branch_of(request) == messages.branch_of(call.invite):
            self._respond(request, source, 200, call.tag)
            self.refuse(request.call_id, 487)
        elif call is None or to_tag != call.tag or not _is_from_peer(call, request):
            self._respond(request, source, 481 if to_tag or request.method in ("CANCEL", "BYE") else 501)
        elif request.method == "BYE":
            self._respond(request, source, 200)
            self.refuse(request.call_id, 487)
            self._end(call, "remote_hung_up")
        elif request.method == "INVITE":
            self._on_reinvite(call, request, source)
        else:
            self._respond(request, source, 200 if request.method == "OPTIONS" else 501)

    def _on_invite(self, invite: Request, source: Address) -> None:
        call = _Call(invite, source, "ringing", messages.new_token(), remote_sdp=invite.body)
        self._calls[invite.call_id] = call
        self._respond(invite, source, 180, call.tag)
        self.events.append(Incoming(invite.call_id, invite.body))

    def _on_reinvite(self, call: _Call, invite: Request, source: Address) -> None:
        """A refresh of the session is accepted. A change is refused, which leaves the call as it was."""
        if call.state == "up" and (not invite.body or _media_of(invite.body) == _media_of(call.remote_sdp)):
            self._accept(call, invite, source)
        else:
            self._refuse(call, invite, source, 488)

    def _on_ack(self, ack: Request) -> None:
        call = self._calls.get(ack.call_id)
        if call and call.unacknowledged:
            self._stop_waiting_for_ack(call)

    def _stop_waiting_for_ack(self, call: _Call) -> None:
        if call.unacknowledged:
            call.unacknowledged.stopped, call.unacknowledged = True, None
        if call.state == "closing" and call.dialog and not (call.sending and not call.sending.stopped):
            self._send_bye(call, call.dialog)

    def _accept(self, call: _Call, invite: Request, source: Address) -> Response:
        def never_acknowledged() -> None:
            if call.state == "up":
                call.state = "closing"
            self._stop_waiting_for_ack(call)

        response = messages.build_response(invite, 200, call.tag)
        messages.add_session(response, self.local, call.local_sdp)
        self._await_ack(
            call, self.transactions.respond_until_acknowledged(invite, response, source, never_acknowledged)
        )
        return response

    def _refuse(self, call: _Call, invite: Request, source: Address, status: int) -> None:
        response = messages.build_response(invite, status, call.tag)
        give_up = partial(self._stop_waiting_for_ack, call)
        self._await_ack(call, self.transactions.respond_until_acknowledged(invite, response, source, give_up))

    def _await_ack(self, call: _Call, response: Repeating) -> None:
        if call.unacknowledged:  # a new INVITE shows that the last one's response arrived
            call.unacknowledged.stopped = True
        call.unacknowledged = response

    def _respond(self, request: Request, source: Address, status: int, tag: str = "") -> None:
        response = messages.build_response(request, status, tag or messages.new_token())
        self.transactions.respond(request, response, source)

    def _send_cancel(self, call: _Call) -> None:
        cancel = messages.request_in_transaction("CANCEL", call.invite, call.invite.headers["To"])
        call.sending = self.transactions.send_request(cancel, call.peer, lambda _: None, lambda: None)
        self.transactions.after(LIFETIME, partial(self._give_up, call))

    def _send_bye(self, call: _Call, dialog: Dialog) -> None:
        def on_response(response: Response) -> None:
            if response.code >= 200:
                self._end(call, "hung_up", response.code, response.phrase)

        bye = dialog.request("BYE", self.local)
        call.sending = self.transactions.send_request(
            bye, dialog.next_hop, on_response, partial(self._end, call, "timed_out")
        )

    def _give_up(self, call: _Call) -> None:
        self.transactions.abandon(call.invite)
        self._end(call, "timed_out")

    def _end(self, call: _Call, cause: Cause, status: int = 0, phrase: str = "") -> None:
        if call.state == "ended":
            return
        call.state = "ended"
        if call.dialog and call.unacknowledged:
            call.unacknowledged.stopped = True
        self.events.append(Ended(call.invite.call_id, cause, status, phrase))
        # Kept for a while, since its ACK, or a BYE that crossed ours, may still come.
        self.transactions.after(LIFETIME, lambda: self._calls.pop(call.invite.call_id, None))


def _is_from_peer(call: _Call, request: Request) -> bool:
    return call.dialog is None or call.dialog.remote_tag == request.from_address.parameters.get("tag")


def _media_of(sdp: bytes) -> set[bytes]:
    """The lines that say where audio goes, and in which direction."""
    wanted = (b"c=", b"m=", b"a=sendonly", b"a=recvonly", b"a=inactive")
    return {line.strip() for line in sdp.splitlines() if line.startswith(wanted)}
