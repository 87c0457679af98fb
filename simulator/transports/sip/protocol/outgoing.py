"""A call that we place, up to its answer.

An answer that comes after we gave up, or from a second fork, is acknowledged and hung up at once, so that
no line is left open at the far end.
"""

from dataclasses import dataclass
from functools import partial

from sipmessage import Request, Response

from simulator.spec.targets.sip_uri import SipUri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.call import SipCall
from simulator.transports.sip.protocol.dialog import Dialog
from simulator.transports.sip.protocol.events import Ringing
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.negotiation import Negotiation
from simulator.transports.sip.protocol.transactions import T1, T2, Outcome, Retransmission, TransactionFailure
from simulator.transports.sip.protocol.usage import Snapshot

_MAX_FORKS = 16
_MAX_OVERTAKING = 4


@dataclass
class _Fork:
    dialog: Dialog
    answer: bytes = b""
    last_reliable: int | None = None
    answers: int = 0
    last_answer_at: float = 0
    was_updated: bool = False  # so the answer in its 200 is out of date


class OutgoingCall(SipCall):
    _forks: dict[str | None, _Fork]

    def place(self, uri: SipUri, media: Negotiation, to: SipUri | None = None) -> None:
        self._uri, self._to, self._media = uri, to or uri, media
        self._expect_responses()
        self._request(self._build_invite, self._on_outcome)

    @property
    def invite_hop(self) -> Hop:
        """The flow, unless the last INVITE was too large for it. Its CANCEL and its dialog go the same way."""
        return self._sending.hop

    @property
    def unanswered_bytes(self) -> int:
        """The size of the last INVITE, which a challenge makes larger than the first. 0 once it has rung."""
        return 0 if self._can_cancel else len(self._sending.data)

    def hang_up(self) -> None:
        if self._state != "inviting" or self.has_ended:
            super().hang_up()
            return
        self._state = "closing"
        self._sending.stopped = True  # a repeat could only make the far end ring after we gave up
        self._transactions.give_up_later(self._invite)
        if self._can_cancel:
            self._cancel()

    def snapshot(self) -> Snapshot | None:
        if self._dialog:
            return super().snapshot()
        early = tuple(fork.dialog for tag, fork in self._forks.items() if tag)
        return Snapshot(OutgoingCall, self.id, self.invite_hop, self._account, early, self._sending.data, self._tag)

    def end_from(self, snapshot: Snapshot) -> None:
        """Responses were lost while nobody listened. So the CANCEL waits for none, and may come after the answer."""
        self._expect_responses()
        self._invite, self._tag, self._state = messages.request_in(snapshot.request), snapshot.tag, "closing"
        self._forks = {each.remote_tag: _Fork(each) for each in snapshot.dialogs}
        self._sending = self._transactions.resume(self._invite, self._flow, partial(self._on_outcome, self._invite))
        self._cancel()
        self._transactions.after(2 * T1, self._end_early_dialogs)

    def _end_early_dialogs(self) -> None:
        """A caller may send a BYE in an early dialog (RFC 3261, 15). That ends a call whose answer we missed."""
        if self._dialog is None and not self.has_ended:
            for fork in self._forks.values():
                self._send("BYE", lambda *_: None, dialog=fork.dialog)

    def _expect_responses(self) -> None:
        self._forks = {}
        self._has_rung = self._can_cancel = False
        self._overtaking: dict[int, tuple[Request, Hop]] = {}  # requests that came before the 200

    def _build_invite(self) -> tuple[Request, Hop]:
        self._sequence = max([self._sequence, *(fork.dialog.sequence for fork in self._forks.values())]) + 1
        self._forks, self._can_cancel = {}, False
        self._invite = self._build_outside_a_dialog("INVITE", self._uri, f"<{self._to}>", self._tag)
        messages.add(self._invite, [*self._own_headers, *self._timer.request_headers], self._media.offer())
        for name, value in self._account.headers:
            self._invite.headers.set(name, value)
        return self._invite, self._flow

    def _is_wanted(self, request: Request) -> bool:
        return request is not self._invite or self._state == "inviting"

    def _on_sent(self, request: Request, sending: Retransmission) -> None:
        if request is self._invite:
            self._sending = sending

    def _on_outcome(self, invite: Request, outcome: Outcome) -> None:
        if isinstance(outcome, TransactionFailure):
            self._end(outcome.cause, outcome.why)
        elif outcome.code < 200:
            self._on_provisional(invite, outcome)
        elif outcome.code < 300:
            self._on_success(invite, outcome)
        elif self._state == "inviting" and self._timer.lengthens_for(outcome):
            self._request(self._build_invite, self._on_outcome)
        else:
            self._end("refused" if self._state == "inviting" else "hung_up", response=outcome)

    def _fork_of(self, invite: Request, response: Response) -> _Fork:
        tag = messages.tag_of(response, "To")
        fork = self._forks.get(tag) or _Fork(Dialog.as_caller(invite, response, self.invite_hop))
        if len(self._forks) < _MAX_FORKS:
            self._forks[tag] = fork
        return fork

    def _on_provisional(self, invite: Request, response: Response) -> None:
        if not self._has_rung:
            self._has_rung = True
            self._emit(Ringing(self.id))
        if not self._can_cancel:  # RFC 3261, 9.1: a CANCEL waits for a provisional response
            self._can_cancel = True
            if self._state == "closing":
                self._cancel()
        if response.code == 100:
            return
        fork, number = self._fork_of(invite, response), messages.number_in(response.headers.get("RSeq"))
        if number is not None and messages.lists(response, "Require", "100rel"):  # RFC 3262, section 4
            if fork.last_reliable not in (None, number - 1):
                return
            if fork.last_reliable is None:  # an earlier 180 may have had no route or Contact
                fork.dialog.confirm(response)
            fork.last_reliable = number
            headers = [("RAck", f"{number} {invite.cseq.sequence} INVITE")]
            self._send("PRACK", lambda *_: None, headers, dialog=fork.dialog)
        fork.answer = messages.sdp_in(response) or fork.answer

    def _on_success(self, invite: Request, response: Response) -> None:
        fork = self._fork_of(invite, response)
        fork.answers, fork.last_answer_at = fork.answers + 1, self._transactions.now
        is_repeat = fork.answers > 1
        if fork.answers in (3, 5):  # our ACKs are not arriving
            fork.dialog.gives_up_on(fork.dialog.hop)
        is_first = self._dialog is None and not self.has_ended
        if not is_repeat:
            fork.dialog.confirm(response)
        if is_first:
            self._dialog = fork.dialog
        self._acknowledge(fork.dialog, invite)
        if is_repeat:
            return
        if not is_first:
            self._send("BYE", lambda *_: None, dialog=fork.dialog)
        elif self._state == "closing":
            self._send_bye()
        else:
            self._learn_from(response)
            self._timer.on_success(response)
            if not fork.was_updated:
                self._take_answer(messages.sdp_in(response) or fork.answer)
            if not self.has_ended:
                self._begin(messages.address_seen_by(response))
        while self._overtaking:
            self.on_request(*self._overtaking.pop(min(self._overtaking)))

    def on_request(self, request: Request, source: Hop) -> None:
        early = self._forks.get(messages.tag_of(request, "From"))
        if self._dialog or self.has_ended or messages.tag_of(request, "To") != self._tag:
            super().on_request(request, source)
        elif early and request.method == "UPDATE":  # RFC 3311
            before = self._media.agreed
            self._on_change(early.dialog, request, source)
            early.was_updated |= self._media.agreed is not before
        elif early and request.method in ("INFO", "NOTIFY", "OPTIONS"):
            self._respond(request, source, 200)
        elif len(self._overtaking) < _MAX_OVERTAKING:
            self._overtaking[request.cseq.sequence] = request, source

    def _failure_behind(self, bye: Request) -> str:
        fork = self._forks.get(messages.tag_of(bye, "From"))
        if fork and fork.answers > 5 and self._transactions.now - fork.last_answer_at <= 2 * T2:
            return "hung up, since our ACK never reached it"
        return super()._failure_behind(bye)

    def _cancel(self) -> None:
        cancel = messages.request_in_transaction("CANCEL", self._invite, self._invite.headers["To"])
        self._transactions.send_request(cancel, self.invite_hop, lambda _: None)
