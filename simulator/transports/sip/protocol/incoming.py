"""A call that comes to us, up to the ACK of our answer."""

import random
from dataclasses import replace

from sipmessage import Request

from simulator.spec.targets.sip_uri import SipUri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.call import SipCall
from simulator.transports.sip.protocol.dialog import Dialog
from simulator.transports.sip.protocol.events import Incoming
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.messages import Headers
from simulator.transports.sip.protocol.negotiation import Negotiation
from simulator.transports.sip.protocol.sdp import SdpError
from simulator.transports.sip.protocol.usage import Snapshot


class IncomingCall(SipCall):
    _is_confirmed = False

    def ring(self, invite: Request) -> None:
        self.invite = invite
        self._learn_from(invite)
        if self._flow.transport == "tls" and _needs_sips_contact(invite):
            contact = self._account.contact.replace("<sip:", "<sips:").replace(";transport=tls", "")
            self._account = replace(self._account, contact=contact)
        status = 100 if messages.lists(invite, "Require", "100rel") else 180  # a 100 is never sent reliably
        self._respond(invite, self._flow, status, [("Contact", self._account.contact)])
        self._emit(Incoming(self.id))

    @property
    def is_ringing(self) -> bool:
        return self._dialog is None and not self.has_ended

    def answer(self, media: Negotiation, headers: Headers = ()) -> None:
        if not self.is_ringing:
            return
        self._media, offer = media, messages.sdp_in(self.invite)
        try:
            sdp = media.answer(offer) if offer else media.offer()
        except SdpError as error:
            self._respond(self.invite, self._flow, 488)
            self._end("unusable", str(error))
        else:
            response = self._accept(self.invite, self._flow, sdp, headers)
            self._dialog = Dialog.as_callee(self.invite, response, self._flow)

    def refuse(self, status: int) -> None:
        if self.is_ringing:
            self._respond(self.invite, self._flow, status)
            self._end("remote_hung_up" if status == 487 else "hung_up")

    def hang_up(self) -> None:
        if self.is_ringing:
            self.refuse(503)
        elif self._state == "inviting":
            self._state = "closing"  # RFC 3261, 15: the BYE waits for the ACK
        else:
            super().hang_up()

    def snapshot(self) -> Snapshot | None:
        if self._dialog:
            return super().snapshot()
        return Snapshot(IncomingCall, self.id, self._flow, self._account, (), bytes(self.invite), self._tag)

    def end_from(self, snapshot: Snapshot) -> None:
        self.invite, self._tag = messages.request_in(snapshot.request), snapshot.tag
        self.hang_up()

    def on_request(self, request: Request, source: Hop) -> None:
        is_cancel = request.method == "CANCEL" and messages.branch_of(request) == messages.branch_of(self.invite)
        is_early = self.is_ringing and messages.tag_of(request, "To") == self._tag
        if is_cancel or (is_early and request.method == "BYE"):
            self._respond(request, source, 200)
            self.refuse(487)
            return
        if is_early and request.method in ("INVITE", "UPDATE", "INFO", "NOTIFY", "OPTIONS"):
            self._on_early(request, source)
            return
        if request.method != "BYE" and self._dialog_of(request) and self._answer_due_in != self.invite.cseq.sequence:
            self._stop_retransmitting(self.invite.cseq.sequence)  # it has overtaken the ACK, and proves as much
            self._on_confirmed()
        super().on_request(request, source)

    def on_ack(self, ack: Request) -> None:
        if messages.tag_of(ack, "To") != self._tag:  # whoever only forged an address has not seen our answer
            return
        super().on_ack(ack)
        if self._dialog and ack.cseq.sequence == self.invite.cseq.sequence:
            self._on_confirmed()

    def on_unreachable(self, hop: Hop, why: str) -> None:
        if self.is_ringing and hop.is_stream and hop == self._flow:
            self._transactions.after(0, lambda: self.refuse(487))
        super().on_unreachable(hop, why)

    def _on_early(self, request: Request, source: Hop) -> None:
        """A new offer must wait for our answer (RFC 3261, 14.2, and RFC 3311, 5.2). A 481 would end the call."""
        if request.method == "INVITE" or (request.method == "UPDATE" and messages.sdp_in(request)):
            self._respond(request, source, 500, [("Retry-After", str(random.randint(0, 10)))])
        else:
            self._respond(request, source, 200, self._own_headers)

    def _on_confirmed(self) -> None:
        if self._is_confirmed or self.has_ended:
            return
        self._is_confirmed = True
        if self._state == "closing":
            self._send_bye()
        else:
            dialled = self.invite.uri  # not our own address, if a NAT forwarded the call
            self._begin((dialled.host, dialled.port or 0) if isinstance(dialled, SipUri) else None)


def _needs_sips_contact(invite: Request) -> bool:
    """RFC 3261, 12.1.1."""
    hops = messages.values_of(invite, "Record-Route") or messages.values_of(invite, "Contact")
    return any(uri and uri.scheme == "sips" for uri in (invite.uri, *map(messages.uri_in, hops[:1])))
