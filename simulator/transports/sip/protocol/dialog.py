"""What both ends agree on once a call is answered (RFC 3261, section 12)."""

from dataclasses import dataclass, field

from sipmessage import Message, Request, Response

from simulator.spec.targets.sip_uri import SipUri, read_uri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.hops import Hop, hop_of, host_and_port, is_behind_nat_from, is_numeric
from simulator.transports.sip.protocol.messages import Account


@dataclass(eq=False)
class Dialog:
    call_id: str
    local: str  # the From header of our requests
    remote: str
    remote_target: SipUri
    routes: list[str]
    flow: Hop  # by which the INVITE went or came
    sequence: int = 0
    remote_sequence: int = -1
    was_called: bool = False
    _failed: set[Hop] = field(default_factory=set)

    @classmethod
    def as_caller(cls, invite: Request, response: Response, flow: Hop) -> "Dialog":
        assert isinstance(invite.uri, SipUri)
        target, routes = messages.contact_of(response) or invite.uri, _routes_in(response)[::-1]
        local, remote = invite.headers["From"], response.headers["To"]
        return cls(invite.call_id, local, remote, target, routes, flow, invite.cseq.sequence)

    @classmethod
    def as_callee(cls, invite: Request, answer: Response, flow: Hop) -> "Dialog":
        source = host_and_port((flow.host.partition("%")[0], flow.port))
        target = messages.contact_of(invite) or read_uri(f"sip:{source}")
        local, remote = answer.headers["To"], invite.headers["From"]
        return cls(invite.call_id, local, remote, target, _routes_in(invite), flow, 0, invite.cseq.sequence, True)

    @property
    def remote_tag(self) -> str | None:
        return messages.parameter_of(self.remote, "tag")

    @property
    def hop(self) -> Hop:
        ways = self._candidate_hops
        return next((way for way in ways if way not in self._failed), ways[0])

    def gives_up_on(self, hop: Hop) -> bool:
        """Returns whether another hop is left to try."""
        self._failed.add(hop)
        return self.hop not in self._failed

    def confirm(self, response: Response) -> None:
        """An early dialog's route gives way to that of the answer (section 13.2.2.4)."""
        self.routes = _routes_in(response)[::-1]
        self.follow(response)

    def follow(self, message: Message) -> None:
        self.remote_target = messages.contact_of(message) or self.remote_target

    def request(self, method: str, account: Account, sequence: int | None = None, branch: str = "") -> Request:
        if sequence is None:
            self.sequence = sequence = self.sequence + 1
        uri, routes = self.remote_target, self.routes
        if routes and "lr" not in (first := self._next_uri).parameters:  # a strict router: section 12.2.1.1
            uri, routes = first, [*routes[1:], f"<{uri}>"]
        via = messages.new_via(account, self.hop, branch)
        return messages.build_request(method, uri, via, self.local, self.remote, self.call_id, sequence, routes)

    @property
    def _next_uri(self) -> SipUri:
        return (messages.uri_in(self.routes[0]) if self.routes else None) or self.remote_target

    @property
    def _candidate_hops(self) -> list[Hop]:
        """The route or Contact is honoured, unless the hop that has already worked is clearly better."""
        uri, flow = self._next_uri, self.flow
        named = hop_of(uri, flow.transport)
        is_same_server = named.host in (flow.host, flow.name) and named.port in (0, flow.port)
        if (is_same_server and named.transport == flow.transport) or (
            flow.transport == "tls" and named.transport != "tls"
        ):
            return [flow]
        named = named._replace(name=flow.name if is_numeric(named.host) else "", owner=self.call_id)
        # OpenAI's Contact names no transport, and whoever connected to us may be behind a NAT.
        keeps_connection = flow.is_stream and (self.was_called or not uri.named_transport)
        return [flow, named] if keeps_connection or is_behind_nat_from(named.host, flow.host) else [named, flow]


def _routes_in(message: Message) -> list[str]:
    return messages.values_of(message, "Record-Route")
