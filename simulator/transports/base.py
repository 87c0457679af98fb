"""The interface between the engine and a transport.

A call has two halves. Its `Leg` does the signalling, on the control process's loop. Its `Wire` carries
the audio, inside a media process, and is built there from settings that the leg gives.
"""

import asyncio
import hashlib
import os
import socket
import ssl
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Pcm, Samples, Span, samples_since
from simulator.caller.playout import Playout
from simulator.spec.frameworks import Framework
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.tools import StandIn
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.inside import Inside, StageEvent
from simulator.tape.tape import Ending, LineReport, Note, Tape
from simulator.transports.dialect import Event, MoreOfNote, MoreWords, Progress, RevisedWords
from simulator.transports.shared import SharedResources
from simulator.transports.sip.protocol.ladder import Ladder
from simulator.transports.tool_log import ToolEvent, ToolLog
from simulator.transports.watchdog import HangUp

MAX_NOTES = 2000
CLOSE_WAIT_S = 3
CALL_HEADER, TRACE_HEADER = "X-Ringtest-Call", "traceparent"

_MAX_NOTE_CHARACTERS = 10_000  # it is cut shorter once credentials are masked
_WORD_GAP_NS = 2_000_000_000  # a piece of a transcript that comes later than this starts a word
_Result = TypeVar("_Result")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class EarlyMedia:
    """What the far end played before it answered."""

    began_ns: int
    pcm: Pcm
    rate: int


class CallFailed(Exception):
    """The call was never answered. The ending says why."""

    def __init__(self, ending: Ending, early_media: EarlyMedia | None = None) -> None:
        super().__init__(ending)
        self.ending = ending
        self.early_media = early_media


@dataclass(frozen=True)
class Dialling:
    """What a transport may know of the call that it places."""

    run_id: str
    call_id: str
    scenario: str
    history: tuple[Said, ...] = ()  # for a speech model to be told
    tools: Mapping[str, StandIn] = field(default_factory=dict)  # for a transport that answers tool calls itself
    checks_tools: bool = False  # these two say whether it is worth a wait or a fee to learn them
    checks_heard: bool = False
    # The engine fills in the rest, for each dial.
    time_limit_s: float = 0
    ladder: Ladder = field(default_factory=Ladder)  # the call's SIP messages are added to it
    shared: SharedResources = field(default_factory=SharedResources)

    @property
    def traceparent(self) -> str:
        """W3C Trace Context, with the sampled flag."""
        return "00-{}-{}-01".format(*trace_context_of(self.call_id))

    @property
    def headers(self) -> dict[str, str]:
        """What tells the agent which call this is."""
        return {CALL_HEADER: self.call_id, TRACE_HEADER: self.traceparent}

    def added_to(self, given: Mapping[str, _Value]) -> dict[str, _Value | str]:
        """The user's headers or parameters, with `headers` added.

        The user's own of the same name wins, in any letter case. If it is empty, neither is sent.
        """
        ours, taken = {name.lower() for name in self.headers}, {name.lower() for name in given}
        kept = {name: value for name, value in given.items() if name.lower() not in ours or value not in ("", None)}
        return {**{name: value for name, value in self.headers.items() if name.lower() not in taken}, **kept}


def trace_context_of(call_id: str) -> tuple[str, str]:
    """The ids of a call's trace and of its parent span. They follow from its id, so any process can work them out."""
    digest = hashlib.sha256(call_id.encode()).hexdigest()
    return _mark_for(digest[:24]) + digest[:24], digest[24:40]


def names_a_call(trace_id: str) -> bool:
    """Whether ringtest made this trace id. It tells a call that is not known here from an agent's own trace."""
    return trace_id[:8] == _mark_for(trace_id[8:])


def _mark_for(rest_of_id: str) -> str:
    return hashlib.sha256(f"ringtest {rest_of_id}".encode()).hexdigest()[:8]


class Encoder(Protocol):
    def encode(self, pcm: Pcm) -> NDArray[Any]:
        """Encodes many frames at once. It keeps no state, since a frame may be encoded again."""


class _Linear:
    def encode(self, pcm: Pcm) -> Pcm:
        return pcm.astype("<i2", copy=False)


class Wire(ABC):
    """Carries one call's audio inside a media process. The tick calls `send` and `receive` every 20 ms."""

    encoder: Encoder = _Linear()
    is_stream = False  # it carries linear PCM in order, with no timestamps
    is_opus = False
    is_held = False  # the far end wants no audio for now
    is_sip = False
    agent_is_busy = False  # by its own account, it is thinking or speaking
    lag: Samples = 0  # how long the wire's own codec or buffer delays the agent's audio
    uncertainty: Samples = 0  # how far off its placing of that audio may be
    caveat = ""  # what a reader of the figures must know about this line
    hang_up_doubt = ""  # why the agent's leaving may have been a crash
    transcript_advice = ""  # how to make the far end send its transcript of the caller
    transcript_gap = ""  # why some of that transcript may be missing
    framework: Framework | None = None  # that the far end has shown itself to be
    early_media: EarlyMedia | None = None
    answered_ns: int | None = None  # when the call began, if the wire could tell that only later
    end_request: HangUp | None = None  # made as it closes, or by the control process if this process dies

    def __init__(self, playout: Playout) -> None:
        self._playout = playout
        self.ending: Ending | None = None  # set once the far end has gone
        self.notes: list[tuple[int, Note]] = []  # with their moments on the monotonic clock
        self._revisable: dict[str, tuple[int, Note]] = {}  # some of them, by the caller's turn
        self.tools = ToolLog()
        self._stage_events: list[tuple[int, StageEvent]] = []
        self.presses: deque[Press] = deque()  # to be sent as events
        self.agent_keys: list[Press] = []  # that came as events
        self.late_frames: list[Span] = []  # that our own side held up after they were sent

    @property
    def playout(self) -> Playout:
        """The playout, holding all the audio that has been received so far."""
        return self._playout

    @property
    def sends_keys(self) -> bool:
        return False

    @property
    def report(self) -> LineReport:
        return LineReport(hang_up_doubt=self.hang_up_doubt)

    def change(self, update: object, position: Samples) -> None:  # noqa: B027
        """Applies an update that the leg has forwarded, such as a renegotiated codec."""

    def pack(self, payload: bytes) -> bytes:
        """For a codec with state. It gets every frame in order and a tick ahead, even one that is then lost."""
        return payload

    @abstractmethod
    def send(self, payload: bytes, position: Samples) -> None:
        """Never blocks."""

    @abstractmethod
    def receive(self, origin_ns: int) -> None:
        """Hands what has arrived to the playout. `origin_ns` is sample 0 on the monotonic clock."""

    def heard(self, position: Samples, length: Samples) -> Pcm:
        """The agent's audio for the live VAD, which accepts audio that is not yet placed exactly."""
        return self._playout.track.read(position, length)

    @abstractmethod
    def close(self) -> None:
        """Never blocks. It sets `ending` if the far end turns out to have gone already."""

    def end(self, ending: Ending) -> None:
        self.ending = self.ending or ending

    def note(self, note: Note, at_ns: int | None = None) -> None:
        if note.kind == "agent_state":
            self.agent_is_busy = note.text in ("thinking", "speaking")
        if len(self.notes) < MAX_NOTES:
            at_ns = time.monotonic_ns() if at_ns is None else at_ns
            self.notes.append((at_ns, Note(note.kind, note.text[:_MAX_NOTE_CHARACTERS])))
        elif note.kind == "caller_transcript":
            self.transcript_gap = f"the line sent over {MAX_NOTES:,} notes, and the rest were dropped"

    def _add_words(self, text: str, now_ns: int) -> None:
        for index in reversed(range(0 if text[:1].isspace() else len(self.notes))):
            then_ns, note = self.notes[index]
            if now_ns - then_ns > _WORD_GAP_NS:
                break
            if note.kind == "caller_transcript" and len(note.text + text) <= _MAX_NOTE_CHARACTERS:
                self.notes[index] = then_ns, Note(note.kind, note.text + text)
                return
        self.note(Note("caller_transcript", text), now_ns)

    def _revise_words(self, words: RevisedWords, now_ns: int) -> None:
        if earlier := self._revisable.pop(words.turn, None):
            self.notes.remove(earlier)
        count = len(self.notes)
        self.note(Note("caller_transcript", words.text), now_ns)
        if len(self.notes) > count:
            self._revisable[words.turn] = self.notes[-1]

    def _add_to_note(self, more: Note, now_ns: int) -> None:
        last = next((at for at in reversed(range(len(self.notes))) if self.notes[at][1].kind == more.kind), None)
        if last is None or len(self.notes) >= MAX_NOTES:  # then the note that it continues may have been dropped
            self.note(more, now_ns)
        else:
            then_ns, note = self.notes[last]
            self.notes[last] = then_ns, Note(note.kind, (note.text + more.text)[:_MAX_NOTE_CHARACTERS])

    def take(self, event: Event, at_ns: int | None = None) -> None:
        """Takes a note, an ending or news of a tool or a stage. `at_ns` is when it came, if that was before now."""
        at_ns = time.monotonic_ns() if at_ns is None else at_ns
        if isinstance(event, Note):
            self.note(event, at_ns)
        elif isinstance(event, MoreWords):
            self._add_words(event.text, at_ns)
        elif isinstance(event, RevisedWords):
            self._revise_words(event, at_ns)
        elif isinstance(event, MoreOfNote):
            self._add_to_note(event.note, at_ns)
        elif isinstance(event, Ending):
            self.end(event)
        elif isinstance(event, ToolEvent):
            self.tools.add(event, at_ns)
        elif isinstance(event, Progress) and len(self._stage_events) < MAX_NOTES:
            self._stage_events.append((at_ns - event.ago_ns, event.event))

    def inside(self, origin_ns: int, rate: int) -> Inside:
        inside = self.tools.inside(origin_ns, rate)
        inside.stage_events = [(samples_since(origin_ns, at_ns, rate), event) for at_ns, event in self._stage_events]
        speaks_rtvi = inside.stage_events or any(each.source == "rtvi" for each in inside.tool_sources)
        inside.framework = "pipecat" if speaks_rtvi else self.framework
        return replace(inside, transcript_advice=self.transcript_advice, transcript_gap=self.transcript_gap)

    def released_keys(self, position: Samples) -> Iterator[str]:
        """A phone network reports a key when it comes up."""
        while self.presses and self.presses[0].span.end <= position:
            yield self.presses.popleft().key


@dataclass(frozen=True)
class SocketWireSettings(ABC):
    """For a wire that polls its own socket on each tick, with no event loop."""

    answered_ns: int

    @abstractmethod
    def attach(self, sockets: Sequence[socket.socket]) -> Wire: ...


class AsyncWireSettings(ABC):
    """For a wire that needs an event loop. The call counts as answered once it is connected."""

    @abstractmethod
    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        """Raises CallFailed. `accepted` is the leg's socket, if the far end connected to us."""


class Leg:
    """A call's signalling. By default it does nothing, for a protocol whose connection is all the signalling."""

    rate: int | None = None  # the one of the target's `line_rates` that the far end chose
    media: MediaNeeds | None = None  # if the far end chose a wire that needs another kind of media process
    why_it_ended: Callable[[Ending], Awaitable[Ending | Note]] | None = None  # asks the agent's platform
    add_record: Callable[[Tape, asyncio.Future[Ending]], Awaitable[None]] | None = None  # the platform's, of the call
    end_request: HangUp | None = None  # to the agent's platform, for a call whose wire did not close in order

    def __init__(
        self,
        settings: SocketWireSettings | AsyncWireSettings,
        sockets: Sequence[socket.socket] = (),
        *,
        call_id: object = None,
        credentials: Iterable[str] = (),
    ) -> None:
        self.settings = settings
        self.sockets = sockets
        self.notes = [Note("call_id", str(call_id))] if call_id else []  # by which the far end knows the call
        self.credentials = list(credentials)  # those that were issued for this call
        self.ended: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

    def close_sockets(self) -> None:
        for each in self.sockets:
            each.close()

    def forward_changes(self, send: Callable[[object], None]) -> None:
        """Gives the leg a function, `send`, that passes an update to its wire's `change`."""

    async def explain_the_hang_up(self, tape: Tape) -> None:
        """For an agent that seems to have hung up. Its platform's failure looks the same, so the platform is asked."""
        said = await self.why_it_ended(tape.ending) if self.why_it_ended else tape.ending
        if isinstance(said, Note):
            self.notes.append(said)
            tape.line_report = replace(tape.line_report, hang_up_doubt=said.text.rstrip("."))
        else:
            tape.ending = said

    async def look_inside(self, tape: Tape, stop: asyncio.Future[Ending]) -> None:
        """Adds the tool calls and the transcript that the agent's platform has kept. It waits no longer than `stop`."""
        if self.add_record and tape.length:
            await self.add_record(tape, stop)

    async def hang_up(self, *, wire_closed_in_order: bool) -> Ending | None:
        """Returns an ending if the far end turns out to have gone already."""
        if self.end_request and not wire_closed_in_order:
            await self.end_request()
        return None


def cause_of(error: OSError) -> str:
    """A short cause for a message. asyncio's own text repeats the address, and is empty for a time-out."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message.rstrip('.')})"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return error.strerror or ("it did not respond" if isinstance(error, TimeoutError) else "it closed the connection")


async def first_of(*futures: asyncio.Future[Any], timeout_s: float | None = None) -> None:
    """Waits until one is done, and cancels none."""
    await asyncio.wait(futures, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)


async def unless_stopped(work: Callable[[], Coroutine[Any, Any, _Result]], *stops: asyncio.Future[Ending]) -> _Result:
    """Returns the result of `work`. If a stop comes first, cancels the work and raises CallFailed with that ending."""
    if not any(stop.done() for stop in stops):
        working = asyncio.create_task(work())
        await first_of(working, *stops)
        if working.done():
            return working.result()
        working.cancel()
        await asyncio.wait([working])
        if not working.cancelled():
            return working.result()
    raise CallFailed(next(stop.result() for stop in stops if stop.done()))
