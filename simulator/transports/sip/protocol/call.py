"""A call once it has a dialog, whichever end began it.

It is `inviting`, then `up`, then `closing` while our CANCEL or BYE is in flight. A request of the far end's is
answered at once. One of ours that shows the far end to have gone, or to have forgotten the call, ends it as `lost`.
"""

import hashlib
import random
import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from sipmessage import Message, Request, Response

from simulator.audio.dsp.dtmf import EVENT_CODES
from simulator.spec.urls import without_sip_password
from simulator.transports.sip.protocol import digest, messages
from simulator.transports.sip.protocol.dialog import Dialog
from simulator.transports.sip.protocol.events import Answered, Cause, KeyPressed, Renegotiated, SipEvent, Transferred
from simulator.transports.sip.protocol.hops import Address, Hop
from simulator.transports.sip.protocol.messages import Account, Headers
from simulator.transports.sip.protocol.negotiation import AgreedMedia, Negotiation
from simulator.transports.sip.protocol.sdp import SdpError
from simulator.transports.sip.protocol.session_timer import SessionTimer
from simulator.transports.sip.protocol.transactions import Outcome, Retransmission, TransactionFailure, Transactions
from simulator.transports.sip.protocol.usage import Snapshot, Usage

_PROBE_REST_S = 5  # between two checks on a peer that closes every connection
# Causes by which a switch says that the network gave up, and not the person. 44 is Asterisk's for missing RTP.
_BROKEN_LINE = {"q.850": {27, 34, 38, 41, 42, 44, 47, 102}, "sip": {408, *range(500, 600)}}


class SipCall(Usage):
    def __init__(
        self, transactions: Transactions, emit: Callable[[SipEvent], None], call_id: str, flow: Hop, account: Account
    ) -> None:
        super().__init__(transactions, emit, call_id, flow, account)
        self._tag = messages.new_token()
        self._state: Literal["inviting", "up", "closing"] = "inviting"
        self._dialog: Dialog | None = None
        self._media = Negotiation(("", 0), ())  # until the call is placed or answered
        self._announced: AgreedMedia | None = None
        self._timer = SessionTimer(transactions, self._refresh, self._expire)
        self._allowed: set[str] = set()  # the methods that the far end allows
        self._unacknowledged: dict[int, Retransmission] = {}  # our final responses to INVITEs
        self._answer_due_in: int | None = None  # the ACK with this number
        self._is_reinviting = False
        self._last_refresh = 0  # the CSeq of the last refresh that has had its outcome
        self._is_probing = False
        self._resend_ack: Callable[[], None] | None = None

    @property
    def hop(self) -> Hop:
        return self._dialog.hop if self._dialog else self._flow

    @property
    def _is_up(self) -> bool:
        return self._state == "up" and not self.has_ended

    def hang_up(self) -> None:
        if self._is_up:
            self._state = "closing"
            self._send_bye()

    def snapshot(self) -> Snapshot | None:
        if self._dialog is None:
            return None
        return Snapshot(SipCall, self.id, self._flow, self._account, (self._dialog,), tag=self._tag)

    def end_from(self, snapshot: Snapshot) -> None:
        (self._dialog,), self._tag, self._state = snapshot.dialogs, snapshot.tag, "up"
        if self._flow.is_stream and not self._flow.owner:  # the far end opened it, from a port where nobody listens
            self._dialog.gives_up_on(self._flow)
        self.hang_up()

    def on_request(self, request: Request, source: Hop) -> None:
        dialog = self._dialog_of(request)
        if request.method == "BYE" and dialog:  # even after ours, which it may have crossed
            self._respond(request, source, 200)
            trouble = self._failure_behind(request)
            self._end("lost" if trouble else "remote_hung_up", trouble)
        elif request.method == "CANCEL" and self._transactions.knows_invite_of(request):  # RFC 3261, 9.2
            self._respond(request, source, 200)
        elif dialog is None or self.has_ended or request.method in ("CANCEL", "PRACK"):
            self._respond(request, source, 481)
        elif request.cseq.sequence < dialog.remote_sequence:
            self._respond(request, source, 500)
        else:
            dialog.remote_sequence = request.cseq.sequence
            self._learn_from(request)
            if request.method in ("INVITE", "UPDATE"):
                self._on_change(dialog, request, source)
            elif request.method == "REFER":
                self._on_refer(request, source)
            elif request.method == "OPTIONS":
                self._respond(request, source, 200, messages.capability_headers())
            else:
                self._respond(request, source, 200)
                self._on_info(request)

    def on_ack(self, ack: Request) -> None:
        if response := self._unacknowledged.pop(ack.cseq.sequence, None):
            response.stopped = True
            if self._answer_due_in == ack.cseq.sequence:
                self._answer_due_in = None
                self._take_answer(messages.sdp_in(ack))

    def on_unreachable(self, hop: Hop, why: str) -> None:
        if self._dialog is None or self.has_ended or not self.hop.is_same_way(hop):
            return
        has_another_way = self._dialog.gives_up_on(self.hop)
        if has_another_way and self._resend_ack:
            self._resend_ack()
        if has_another_way and self.hop == self._flow:
            return
        if self._is_up and not self._is_probing:  # a proxy may close a connection and keep the call
            self._is_probing = True
            self._transactions.after(0, lambda: self._send("OPTIONS", self._on_probed))

    def _failure_behind(self, bye: Request) -> str:
        for reason in messages.values_of(bye, "Reason"):
            causes = _BROKEN_LINE.get(reason.partition(";")[0].strip().lower(), set())
            cause = messages.number_in(messages.parameter_of(reason, "cause"))
            if cause in causes or re.search("(?i)(media|rtp).?timeout", reason):
                return f"ended the call with the reason {reason}"
        return "ended the session, since it took no refresh of ours" if self._timer.is_running_out else ""

    def _dialog_of(self, request: Request) -> Dialog | None:
        tags = messages.tag_of(request, "To"), messages.tag_of(request, "From")
        return self._dialog if self._dialog and tags == (self._tag, self._dialog.remote_tag) else None

    def _learn_from(self, message: Message) -> None:
        self._allowed |= {method.upper() for method in messages.values_of(message, "Allow")} & set(messages.METHODS)

    def _begin(self, seen_as: Address | None = None) -> None:
        assert self._media.agreed is not None
        self._state, self._announced = "up", self._media.agreed
        self._emit(Answered(self.id, self._announced, seen_as))

    def _announce(self) -> None:
        if self._is_up and self._media.agreed and self._media.agreed != self._announced:
            self._announced = self._media.agreed
            self._emit(Renegotiated(self.id, self._announced))

    def _take_answer(self, sdp: bytes) -> None:
        try:
            if sdp or not self._is_up:
                self._media.take_answer(sdp)
        except SdpError as error:
            self._abandon("unusable", str(error))
        self._announce()

    def _on_change(self, dialog: Dialog, request: Request, source: Hop) -> None:
        """A re-INVITE or an UPDATE. One that is refused leaves the call as it was."""
        offer, is_invite = messages.sdp_in(request), request.method == "INVITE"
        if (offer or is_invite) and (self._is_reinviting or self._answer_due_in is not None):
            self._respond(request, source, 491)
            return
        if is_invite and self._state == "closing":
            self._respond(request, source, 487)
            return
        try:
            self._accept(request, source, self._media.answer(offer) if offer else self._media.offer() * is_invite)
        except SdpError:
            self._respond(request, source, 488)
        else:
            dialog.follow(request)
            self._announce()

    def _accept(self, request: Request, source: Hop, sdp: bytes, headers: Headers = ()) -> Response:
        if request.method == "INVITE" and not messages.sdp_in(request):
            self._answer_due_in = request.cseq.sequence
        return self._respond(request, source, 200, [*self._own_headers, *self._timer.accept(request), *headers], sdp)

    def _on_refer(self, refer: Request, source: Hop) -> None:
        """We dial nobody, and tell the agent that the transfer went through."""
        to = messages.address_in(refer.headers.get("Refer-To") or "")
        if not to or not self._is_up:
            self._respond(refer, source, 480 if to else 400)
            return
        wants_notify = (refer.headers.get("Refer-Sub") or "").lower() != "false"  # RFC 4488
        contact = ("Contact", self._account.contact)
        self._respond(refer, source, 202, [contact] if wants_notify else [contact, ("Refer-Sub", "false")])
        self._state = "closing"
        self._emit(Transferred(self.id, without_sip_password(to.partition("?")[0])))

        def notify(then: Callable[[], None]) -> None:
            event = ("Event", f"refer;id={refer.cseq.sequence}")
            headers = [event, ("Subscription-State", "terminated;reason=noresource"), contact]
            self._send("NOTIFY", lambda *_: then(), headers, b"SIP/2.0 200 OK\r\n", "message/sipfrag;version=2.0")

        if not wants_notify:
            self._send_bye()
        elif "NOTIFY" in self._allowed:
            notify(self._send_bye)
        else:  # it may take one for an error, and the subscription outlives the call (RFC 5057)
            self._send_bye(then=partial(notify, lambda: None))

    def _on_info(self, request: Request) -> None:
        kind = (request.headers.get("Content-Type") or "").lower()
        signal = re.search(rb"(?im)^(?:signal\s*=\s*)?(1[0-5]|[0-9*#A-D])\s*$", request.body)
        if request.method == "INFO" and kind.startswith("application/dtmf") and signal:
            key = signal[1].decode().upper()
            self._emit(KeyPressed(self.id, EVENT_CODES[int(key)] if len(key) == 2 else key))

    def _refresh(self) -> None:
        if not self._is_up:
            return
        headers = [*self._own_headers, *self._timer.request_headers]
        if "UPDATE" in self._allowed:
            self._send("UPDATE", self._on_refreshed, headers)
        elif self._is_reinviting or self._unacknowledged:
            self._transactions.after(1, self._refresh)
        else:
            self._is_reinviting = True
            self._send("INVITE", self._on_refreshed, headers, self._media.description)

    def _on_refreshed(self, request: Request, outcome: Outcome) -> None:
        assert self._dialog is not None
        if isinstance(outcome, Response) and outcome.code < 300:
            self._dialog.follow(outcome)
            if request.method == "INVITE":
                self._acknowledge(self._dialog, request)
        if request.cseq.sequence <= self._last_refresh:  # a 2xx that came again
            return
        self._is_reinviting, self._last_refresh = False, request.cseq.sequence
        if self._shows_a_loss(outcome) or isinstance(outcome, TransactionFailure):
            return
        if outcome.code < 300:
            self._timer.on_success(outcome)
            self._take_answer(messages.sdp_in(outcome) if request.body else b"")
        elif outcome.code == 491:  # RFC 3261, 14.1
            wait_s = random.uniform(0, 2) if self._dialog.was_called else random.uniform(2.1, 4)
            self._transactions.after(wait_s, self._refresh)
        elif self._timer.lengthens_for(outcome):
            self._refresh()
        elif outcome.code in (405, 501) and request.method == "UPDATE":
            self._allowed.discard("UPDATE")
            self._refresh()
        else:
            self._timer.on_refusal(outcome)

    def _expire(self) -> None:
        if self._is_up:
            self._abandon("lost", "did not refresh the session in time")

    def _on_probed(self, _: Request, outcome: Outcome) -> None:
        self._shows_a_loss(outcome)
        self._transactions.after(_PROBE_REST_S, lambda: setattr(self, "_is_probing", False))

    def _shows_a_loss(self, outcome: Outcome) -> bool:
        if self._is_up and isinstance(outcome, TransactionFailure):
            self._abandon("lost", f"stopped answering ({outcome.why})" if outcome.why else "stopped answering")
        elif self._is_up and isinstance(outcome, Response) and outcome.code in (408, 481):
            self._abandon("lost", f"no longer knew the call ({outcome.code} {outcome.phrase})")
        return not self._is_up

    def _abandon(self, cause: Cause, why: str) -> None:
        if not self.has_ended:
            self._send_bye()
            self._end(cause, why)

    @property
    def _own_headers(self) -> Headers:
        return [("Contact", self._account.contact), *messages.capability_headers()]

    def _respond(self, request: Request, source: Hop, status: int, headers: Headers = (), sdp: bytes = b"") -> Response:
        response = messages.build_response(request, source, status, self._tag)
        messages.add(response, headers, sdp)
        if request.method == "INVITE" and status >= 200:
            on_timeout = partial(self._on_no_ack, request.cseq.sequence, status)
            self._stop_retransmitting(request.cseq.sequence)
            self._unacknowledged[request.cseq.sequence] = self._transactions.respond_until_acknowledged(
                request, response, source, on_timeout
            )
        else:
            self._transactions.respond(request, response, source)
        return response

    def _stop_retransmitting(self, up_to: int) -> None:
        """A new INVITE shows that the response to the last one arrived."""
        for number in [number for number in self._unacknowledged if number <= up_to and number != self._answer_due_in]:
            self._unacknowledged.pop(number).stopped = True

    def _on_no_ack(self, sequence: int, status: int) -> None:
        self._unacknowledged.pop(sequence, None)
        if status < 300:
            self._abandon("lost", "never acknowledged our answer")

    def _acknowledge(self, dialog: Dialog, invite: Request) -> None:
        branch = hashlib.sha256(f"{messages.branch_of(invite)} {dialog.remote}".encode()).hexdigest()[:16]
        ack = dialog.request("ACK", self._account, invite.cseq.sequence, branch)  # the same each time
        messages.add(ack, digest.credentials_in(invite))
        self._transactions.send(messages.encode(ack), dialog.hop)
        if dialog is self._dialog:
            self._resend_ack = partial(self._acknowledge, dialog, invite)

    def _send(
        self,
        method: str,
        on_final: Callable[[Request, Outcome], None],
        headers: Headers = (),
        body: bytes = b"",
        body_type: str = "application/sdp",
        dialog: Dialog | None = None,
    ) -> None:
        within = dialog or self._dialog
        assert within is not None
        hop = within.hop

        def build() -> tuple[Request, Hop]:
            request = within.request(method, self._account)
            messages.add(request, headers, body, body_type)
            if method == "INVITE":
                self._transactions.give_up_later(request)
            return request, within.hop

        def on_outcome(request: Request, outcome: Outcome) -> None:
            if isinstance(outcome, TransactionFailure) and outcome.cause == "unreachable" and within.gives_up_on(hop):
                self._send(method, on_final, headers, body, body_type, within)
            elif isinstance(outcome, TransactionFailure) or outcome.code >= 200:
                on_final(request, outcome)

        self._request(build, on_outcome)

    def _send_bye(self, then: Callable[[], None] = lambda: None) -> None:
        def on_final(_: Request, outcome: Outcome) -> None:
            if isinstance(outcome, TransactionFailure):
                self._end(outcome.cause, outcome.why)
            else:
                then()
                self._end("hung_up", response=outcome)

        if not self.has_ended:
            self._send("BYE", on_final)

    def _end(self, cause: Cause, why: str = "", response: Response | None = None) -> None:
        self._timer.stop()
        if self._dialog:
            self._answer_due_in = None
            self._stop_retransmitting(2**32)
        super()._end(cause, why, response)
