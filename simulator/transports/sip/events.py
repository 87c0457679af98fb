"""What a user agent tells its owner, about a call or a registration."""

from dataclasses import dataclass
from typing import Literal

from sipmessage import Response

from simulator.transports.sip.hops import Address
from simulator.transports.sip.negotiation import Agreement

Cause = Literal["hung_up", "remote_hung_up", "refused", "unusable", "lost", "timed_out", "unreachable"]


@dataclass(frozen=True)
class Event:
    call_id: str


@dataclass(frozen=True)
class Incoming(Event):
    """A call that its owner is to answer or refuse."""


@dataclass(frozen=True)
class Ringing(Event):
    """The first sign of life from the far end."""


@dataclass(frozen=True)
class Answered(Event):
    agreement: Agreement
    seen_as: Address | None = None


@dataclass(frozen=True)
class Renegotiated(Event):
    agreement: Agreement


@dataclass(frozen=True)
class KeyPressed(Event):
    key: str


@dataclass(frozen=True)
class Transferred(Event):
    to: str


@dataclass(frozen=True)
class Accepted(Event):
    """A REGISTER, or an OPTIONS that has had any response."""

    seen_as: Address | None


@dataclass(frozen=True)
class Ended(Event):
    cause: Cause
    why: str = ""
    response: Response | None = None  # to our INVITE, BYE or REGISTER

    @property
    def status(self) -> int:
        return self.response.code if self.response else 0
