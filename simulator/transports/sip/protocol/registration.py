"""Requests outside any call: REGISTER (RFC 3261, section 10), and an OPTIONS that finds our public address."""

from sipmessage import Request, Response

from simulator.spec.targets.sip_uri import SipUri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.events import Accepted
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.transactions import Outcome, TransactionFailure
from simulator.transports.sip.protocol.usage import Snapshot, Usage

_WANTED_S, _SHORTEST_S, _LONGEST_S = 300, 2, 86_400


class _Standalone(Usage):
    def _build(self, method: str, server: SipUri, to: str) -> Request:
        self._sequence += 1
        return self._build_outside_a_dialog(method, server.with_user(None), to, tag=self.id[:16])


class OptionsProbe(_Standalone):
    def send(self, server: SipUri) -> None:
        self._options = self._build("OPTIONS", server, f"<{server}>")
        self._sending = self._transactions.send_request(self._options, self._flow, self._on_outcome)

    def give_up(self) -> None:
        """Repeats would go on during the call, and to a firewall they look like a scan."""
        self._sending.stopped = True
        self._transactions.give_up_later(self._options)

    def _on_outcome(self, outcome: Outcome) -> None:
        if isinstance(outcome, TransactionFailure):
            self._end(outcome.cause, outcome.why)
        elif outcome.code >= 200:
            self._emit(Accepted(self.id, messages.address_seen_by(outcome)))
            self._end("hung_up")


class Registration(_Standalone):
    """It is kept up until it is withdrawn, or a renewal fails."""

    def start(self, account_uri: SipUri) -> None:
        self._uri, self._wanted_s = account_uri, _WANTED_S
        self._renew()

    def withdraw(self) -> None:
        if self._wanted_s and not self.has_ended:
            self._wanted_s = 0
            self._request(self._build_register, self._on_outcome)

    def snapshot(self) -> Snapshot | None:
        return Snapshot(Registration, self.id, self._flow, self._account, request=self._last_register)

    def end_from(self, snapshot: Snapshot) -> None:
        last = messages.request_in(snapshot.request)
        assert isinstance(last.uri, SipUri)
        self._uri, self._sequence, self._wanted_s = last.uri, last.cseq.sequence, _WANTED_S
        self.withdraw()

    def on_unreachable(self, hop: Hop, why: str) -> None:
        if hop.is_stream and hop == self._flow:  # calls can no longer reach its Contact
            self._end("unreachable", why)

    def _renew(self) -> None:
        if self._wanted_s and not self.has_ended:
            self._request(self._build_register, self._on_outcome)

    def _build_register(self) -> tuple[Request, Hop]:
        request = self._build("REGISTER", self._uri, self._account.caller)
        headers = [("Contact", self._account.contact), ("Expires", str(self._wanted_s))]
        messages.add(request, [*headers, *messages.capability_headers()])
        self._last_register = bytes(request)
        return request, self._flow

    def _on_outcome(self, request: Request, outcome: Outcome) -> None:
        if isinstance(outcome, TransactionFailure):
            self._end(outcome.cause, outcome.why)
            return
        least_s = messages.number_in(outcome.headers.get("Min-Expires")) or 0
        if outcome.code < 200 or request.cseq.sequence != self._sequence:
            return
        if not self._wanted_s:
            self._end("hung_up", response=outcome)
        elif outcome.code < 300:
            self._emit(Accepted(self.id, messages.address_seen_by(outcome)))
            self._transactions.after(max(self._granted_s(outcome), _SHORTEST_S) / 2, self._renew)
        elif outcome.code == 423 and self._wanted_s < least_s <= _LONGEST_S:
            self._wanted_s = least_s
            self._renew()
        else:
            self._end("refused", response=outcome)

    def _granted_s(self, response: Response) -> int:
        """The response lists every device of the account, and a registrar may have rewritten our Contact."""
        contacts = messages.values_of(response, "Contact")
        ours = [each for each in contacts if messages.address_in(each) == messages.address_in(self._account.contact)]
        given = [messages.parameter_of(each, "expires") for each in ours or contacts]
        given.append(response.headers.get("Expires"))
        return min([self._wanted_s, *filter(None, map(messages.number_in, given))])
