"""What a user agent tells its owner, about a call or a registration."""

from dataclasses import dataclass
from typing import Literal

from sipmessage import Response

from simulator.transports.sip.protocol.hops import Address
from simulator.transports.sip.protocol.negotiation import AgreedMedia

Cause = Literal["hung_up", "remote_hung_up", "refused", "unusable", "lost", "timed_out", "unreachable"]


@dataclass(frozen=True)
class SipEvent:
    call_id: str


@dataclass(frozen=True)
class Incoming(SipEvent):
    """A call that its owner is to answer or refuse."""


@dataclass(frozen=True)
class Ringing(SipEvent):
    """The far end's first provisional response."""


@dataclass(frozen=True)
class Answered(SipEvent):
    agreement: AgreedMedia
    seen_as: Address | None = None


@dataclass(frozen=True)
class Renegotiated(SipEvent):
    agreement: AgreedMedia


@dataclass(frozen=True)
class KeyPressed(SipEvent):
    key: str


@dataclass(frozen=True)
class Transferred(SipEvent):
    to: str


@dataclass(frozen=True)
class Accepted(SipEvent):
    """A REGISTER succeeded, or an OPTIONS had any response."""

    seen_as: Address | None


@dataclass(frozen=True)
class Ended(SipEvent):
    cause: Cause
    why: str = ""
    response: Response | None = None  # to our INVITE, BYE or REGISTER

    @property
    def status(self) -> int:
        return self.response.code if self.response else 0
