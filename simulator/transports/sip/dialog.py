"""What both ends agree on once a call is answered (RFC 3261, section 12)."""

from dataclasses import dataclass

from sipmessage import URI, Request, Response
from sipmessage import Address as NameAddress

from simulator.transports.sip.messages import build_request, hop_of, new_via
from simulator.transports.sip.sdp import Address


@dataclass
class Dialog:
    call_id: str
    local: str  # the From header of our requests
    remote: str
    remote_tag: str | None
    remote_target: URI
    routes: list[NameAddress]
    sequence: int

    @classmethod
    def as_caller(cls, invite: Request, answer: Response) -> "Dialog":
        return cls(
            invite.call_id,
            invite.headers["From"],
            answer.headers["To"],
            answer.to_address.parameters.get("tag"),
            answer.contact[0].uri if answer.contact else invite.uri,
            answer.record_route[::-1],
            invite.cseq.sequence,
        )

    @classmethod
    def as_callee(cls, invite: Request, answer: Response) -> "Dialog":
        return cls(
            invite.call_id,
            answer.headers["To"],
            invite.headers["From"],
            invite.from_address.parameters.get("tag"),
            (invite.contact or [invite.from_address])[0].uri,
            invite.record_route,
            0,
        )

    @property
    def next_hop(self) -> Address:
        return hop_of(self.routes[0].uri if self.routes else self.remote_target)

    def request(self, method: str, local_address: Address) -> Request:
        if method != "ACK":
            self.sequence += 1
        routes = [str(route) for route in self.routes]
        via = new_via(local_address)
        return build_request(
            method, self.remote_target, via, self.local, self.remote, self.call_id, self.sequence, routes
        )
