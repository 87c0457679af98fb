"""What calls and registrations share: a Call-ID, a ladder, and requests that meet a challenge."""

from collections.abc import Callable
from dataclasses import dataclass

from sipmessage import Request, Response

from simulator.spec.targets.sip_uri import SipUri
from simulator.transports.sip.protocol.dialog import Dialog
from simulator.transports.sip.protocol.digest import DigestClient
from simulator.transports.sip.protocol.events import Cause, Ended, SipEvent
from simulator.transports.sip.protocol.hops import MOST_BYTES_OVER_UDP, Hop
from simulator.transports.sip.protocol.ladder import Ladder
from simulator.transports.sip.protocol.messages import KEEP_ALIVE, Account, build_request, encode, new_via
from simulator.transports.sip.protocol.transactions import Outcome, Retransmission, Transactions

_KEEP_ALIVE_S = 15  # many NATs forget a UDP path after 30 s, and the agent's BYE would then be lost


@dataclass(frozen=True)
class Snapshot:
    """All that another process needs to end a usage."""

    kind: type["Usage"]
    call_id: str
    flow: Hop
    account: Account
    dialogs: tuple[Dialog, ...] = ()  # a call's own, or the early ones of a call that rings
    request: bytes = b""  # the INVITE of a call that rings, or the last REGISTER
    tag: str = ""  # ours


class Usage:
    """A call or a registration (a "usage" in RFC 5057). It produces exactly one `Ended`."""

    def __init__(
        self, transactions: Transactions, emit: Callable[[SipEvent], None], call_id: str, flow: Hop, account: Account
    ) -> None:
        self.id = call_id
        self.ladder = Ladder()
        self.has_ended = False
        self._transactions = transactions
        self._emit = emit
        self._flow = flow
        self._account = account
        self._sequence = 0  # the CSeq of our last request outside a dialog
        self._connections: set[Hop] = set()  # that large requests have opened
        transactions.after(_KEEP_ALIVE_S, self._keep_alive)

    @property
    def hop(self) -> Hop:
        return self._flow

    def on_unreachable(self, hop: Hop, why: str) -> None:
        pass

    def snapshot(self) -> Snapshot | None:
        """None if it leaves nothing open at the far end."""
        return None

    def end_from(self, snapshot: Snapshot) -> None:
        """Takes the place of the usage that gave the snapshot, and ends it."""
        raise NotImplementedError

    def _build_outside_a_dialog(self, method: str, uri: SipUri, to: str, tag: str) -> Request:
        via, caller = new_via(self._account, self._flow), f"{self._account.caller};tag={tag}"
        return build_request(method, uri, via, caller, to, self.id, self._sequence, self._account.routes)

    def _request(
        self,
        build: Callable[[], tuple[Request, Hop]],
        on_outcome: Callable[[Request, Outcome], None],
        authoriser: DigestClient | None = None,
    ) -> None:
        """`build` is called again for each challenge that we can meet."""
        authoriser = authoriser or DigestClient(self._account.login)
        request, hop = build()
        authoriser.sign(request)

        def on_any(outcome: Outcome) -> None:
            if isinstance(outcome, Response) and self._is_wanted(request) and authoriser.accepts_challenge(outcome):
                self._request(build, on_outcome, authoriser)
            else:
                on_outcome(request, outcome)

        self._on_sent(request, self._start_transaction(request, hop, on_any))

    def _start_transaction(self, request: Request, hop: Hop, on_outcome: Callable[[Outcome], None]) -> Retransmission:
        if hop.is_stream or len(encode(request)) <= MOST_BYTES_OVER_UDP:
            return self._transactions.send_request(request, hop, on_outcome)
        tcp = None if self._account.stays_on_udp else hop._replace(transport="tcp", owner=self.id)
        if tcp:
            self._connections.add(tcp)
            # Our Contact still names UDP, where we listen. A NAT lets a BYE in there only once we have sent from it.
            self._transactions.outbox.append((KEEP_ALIVE, hop))
        return self._transactions.send_large_request(request, hop, tcp, self._account.spare_headers, on_outcome)

    def _is_wanted(self, request: Request) -> bool:
        return True

    def _on_sent(self, request: Request, sending: Retransmission) -> None:
        pass

    def _keep_alive(self) -> None:
        if not self.has_ended:
            # Our Contact names the first way, though our own requests may since take another.
            self._transactions.outbox += [(KEEP_ALIVE, hop) for hop in {self.hop, self._flow, *self._connections}]
            self._transactions.after(_KEEP_ALIVE_S, self._keep_alive)

    def _end(self, cause: Cause, why: str = "", response: Response | None = None) -> None:
        if not self.has_ended:
            self.has_ended = True
            self._emit(Ended(self.id, cause, why, response))
