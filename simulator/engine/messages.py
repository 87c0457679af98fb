"""What the control process and a media process say to each other."""

from dataclasses import dataclass, field
from pathlib import Path

from simulator.audio.samples import Pcm, Samples
from simulator.caller.questions import PolicyReply, PolicyRequest
from simulator.caller.script import Script
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import AsyncWireSettings, SocketWireSettings
from simulator.transports.tool_log import LoggedTool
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
class ToolNews:
    """From the collector, so that the caller can count a cue from a stand-in tool, or wait for one."""

    call_id: str
    tool: LoggedTool


@dataclass(frozen=True)
class StopCall:
    call_id: str
    ending: Ending


@dataclass(frozen=True)
class Ready:
    pass


@dataclass(frozen=True)
class TickLoad:
    """How hard a media process worked in the last half second."""

    calls: float
    busy: float  # the share of the time that was not left over
    late: float  # the share of ticks whose last frame left late


@dataclass(frozen=True)
class SessionOpened:
    """A wire has opened a session that the far end keeps until it is asked to end it."""

    call_id: str
    end_request: HangUp = field(repr=False)


@dataclass(frozen=True)
class CallProgress:
    call_id: str
    step: int | None  # the line that has just begun, or None when the call is answered


@dataclass(frozen=True)
class Heard:
    """The agent's audio, for a call that acts on its words. A later stretch may overlap this one, and replaces it."""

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


Command = WireUpdate | Tell | ToolNews | StopCall  # to a media process, about a call that has started
Report = Ready | TickLoad | SessionOpened | CallProgress | Heard | Finished  # from a media process
