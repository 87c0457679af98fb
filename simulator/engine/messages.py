"""What the control process and a media process say to each other."""

from dataclasses import dataclass, field
from pathlib import Path

from simulator.audio.samples import Pcm, Samples
from simulator.caller.questions import PolicyReply, PolicyRequest
from simulator.caller.script import Script
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import AsyncWireSettings, SocketWireSettings
from simulator.transports.watchdog import HangUp


@dataclass(frozen=True)
class CallOrder:
    call_id: str
    script: Script
    seed: int
    folder: Path
    keys_as_tones: bool = False
    audio_key: bytes | None = field(default=None, repr=False)  # the key to a recording that may hold a secret


@dataclass(frozen=True)
class Start:
    order: CallOrder
    settings: SocketWireSettings | AsyncWireSettings
    sockets_following: int


@dataclass(frozen=True)
class WireUpdate:
    call_id: str
    update: object  # for its wire


@dataclass(frozen=True)
class Tell:
    call_id: str
    reply: PolicyReply


@dataclass(frozen=True)
class StopCall:
    call_id: str
    ending: Ending


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class TickLoad:
    """Of the last half second."""

    calls: float
    busy: float  # the share of the time that was not left over
    late: float  # the share of ticks whose last frame left late


@dataclass(frozen=True)
class SessionOpened:
    """By a wire, at a far end that keeps it until it is asked not to."""

    call_id: str
    end_request: HangUp = field(repr=False)


@dataclass(frozen=True)
class CallProgress:
    call_id: str
    step: int | None  # the line that has just begun, or None when the call is answered


@dataclass(frozen=True)
class Heard:
    """The agent's audio, of a call that goes by its words. A later stretch may overlap this one, and replaces it."""

    call_id: str
    rate: int
    start: Samples
    pcm: Pcm
    question: PolicyRequest | None = None


@dataclass(frozen=True)
class Finished:
    """Sent once the recording is whole on disk."""

    call_id: str
    tape: Tape
