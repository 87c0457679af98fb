"""What is said on a WebSocket or a data channel. A dialect has no socket: messages in, events and messages out."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simulator.audio.codecs import g711
from simulator.audio.samples import Pcm
from simulator.spec.scenario.tools import StandIn
from simulator.tape.inside import Arguments, Source, StageEvent
from simulator.tape.tape import Ending, Note
from simulator.transports.tool_log import ToolEvent, ToolMissed

Message = bytes | str | dict[str, Any]  # a mapping is sent as JSON

NO_TOOLS = "The caller has no tools."


@dataclass(frozen=True)
class Audio:
    pcm: Pcm
    rate: int


@dataclass(frozen=True)
class Clear:
    """Drops the audio that has not been played yet."""


@dataclass(frozen=True)
class Mark:
    """A marker in the audio, which we acknowledge once the audio before it has played."""

    acknowledgement: Callable[[], Message]  # made only then, since a carrier numbers its messages
    outlives_a_clear: bool = True  # so it is acknowledged when the audio before it is dropped


@dataclass(frozen=True)
class Keys:
    """DTMF keys that the agent presses."""

    keys: str


@dataclass(frozen=True)
class Answer:
    """A message to send back at once."""

    message: Message


@dataclass(frozen=True)
class MoreWords:
    """A piece of the far end's transcript of the caller. With no space before it, it may be the rest of a word."""

    text: str


@dataclass(frozen=True)
class RevisedWords:
    """The far end's transcript of one of the caller's turns so far. It replaces any earlier one of that turn."""

    turn: str
    text: str


@dataclass(frozen=True)
class MoreOfNote:
    """Text that continues the last note of its kind."""

    note: Note


@dataclass(frozen=True)
class ToolResult:
    value: object
    is_error: bool

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, ensure_ascii=False)


@dataclass(frozen=True)
class ClientToolCall:
    """The agent wants its client to run a tool, and would wait for the result."""

    id: str
    name: str
    args: Arguments | None
    answer: Callable[[ToolResult], Iterable[Message]]
    lacking: str = NO_TOOLS  # the error that it gets if it has no stand-in


@dataclass(frozen=True)
class ClientToolCancelled:
    id: str


@dataclass(frozen=True)
class Progress:
    """A stage of the agent's work has begun or ended."""

    event: StageEvent
    ago_ns: int = 0  # before its message was sent


_ClientToolEvent = ClientToolCall | ClientToolCancelled
_Words = MoreWords | RevisedWords | MoreOfNote
Event = Audio | Clear | Mark | Keys | Answer | _Words | _ClientToolEvent | ToolEvent | Progress | Note | Ending


class Dialect:
    """Translates a protocol's messages. An instance is pickled to a media process, and serves one call there."""

    name = "The agent"  # the far end, as the first words of an error message
    is_ready = True  # while it is not, the call is still ringing
    sends_keys = False
    transcript_advice = ""  # how to make the far end send its transcript of the caller

    def opening(self) -> Iterable[Message]:
        return ()

    def read(self, message: bytes | str) -> Iterable[Event]:
        """May raise what `events_in` catches."""
        return ()

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        """The messages for DTMF keys. Without `sends_keys`, keys go as tones instead."""
        return ()


class AudioDialect(Dialect):
    """A dialect that carries the audio too, by default as binary frames of 16-bit little-endian PCM."""

    rate: int  # of the audio that it sends
    is_paused = False  # while it is, the caller's audio is not sent
    awaits_goodbye = False  # while it does, after `closing`, the socket is kept open for a moment
    hang_up_codes: tuple[int, ...] = (0, 1000, 1005)  # aiohttp gives 0 for a close frame with no code
    stand_ins: Mapping[str, StandIn] | None = None  # for a far end that asks its client to run tools
    transcript_gap = ""  # why some of its transcript of the caller may be missing
    limit_reached = ""  # a sentence, once the session has lasted as long as the far end allows
    excuse = ""  # why a fault may not be the agent's
    _half_sample = b""

    def audio(self, pcm: Pcm) -> Message:
        return pcm.astype("<i2", copy=False).tobytes()

    def tick(self, *, is_playing: bool) -> Iterable[Event]:
        """Called before each frame of the caller's. `is_playing`: some of the far end's audio is yet to be heard."""
        return ()

    def closed(self, ending: Ending, code: int) -> Ending:
        """The ending for a socket that the far end has closed, with that code of RFC 6455, or dropped (1006)."""
        return ending

    def cleared(self, unplayed_ms: float) -> Iterable[Message]:
        return ()

    def heartbeat(self) -> Message | None:
        """A message that the far end always answers. If there is one, it is sent every second in place of a ping."""
        return None

    def closing(self) -> Iterable[Message]:
        return ()

    def pcm_in(self, data: bytes, rate: int) -> Audio:
        """A sender may cut its stream in the middle of a sample."""
        data = self._half_sample + data
        self._half_sample = data[len(data) & ~1 :]
        return Audio(np.frombuffer(data, "<i2", len(data) // 2), rate)

    def base64_pcm_in(self, text: str, rate: int) -> Audio:
        return self.pcm_in(_from_base64(text), checked_rate(rate))

    def clear(self) -> Clear:
        self._half_sample = b""
        return Clear()


def events_in(dialect: Dialect, message: bytes | str) -> list[Event]:
    """A message that makes no sense ends the call. To skip it would be to score audio with a piece missing."""
    try:
        return list(dialect.read(message))
    except KeyError as error:
        why = f"it has no {error}"
    except json.JSONDecodeError:
        why = "it is not JSON"
    except ValueError as error:
        why = str(error)
    except (TypeError, AttributeError, RecursionError):
        why = "a field has the wrong type"
    return [Ending("connection_lost", f"{dialect.name} sent a malformed message: {why}.")]


def tool_events_in(source: Source, events: Iterable[Event]) -> list[Event]:
    """Runs a generator that reads a tool's message. No audio is lost with a malformed one, so the call goes on."""
    try:
        return list(events)
    except (LookupError, ValueError, TypeError, AttributeError):
        return [ToolMissed(source, "a report of a tool call was malformed")]


def text_in(document: dict[str, Any], key: str) -> str:
    """A field that must hold some text, such as an id."""
    if not isinstance(text := document[key], str) or not text:
        raise ValueError(f'its "{key}" is not text')
    return text.encode(errors="replace").decode()  # JSON can hold half a character


def object_in(message: bytes | str) -> dict[str, Any]:
    try:
        document = json.loads(message)
    except UnicodeDecodeError:
        raise ValueError("it is not JSON") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def as_text(message: Message) -> bytes | str:
    return json.dumps(message) if isinstance(message, dict) else message


def to_base64(pcm: Pcm, *, mu_law: bool = False) -> str:
    coded = g711.PCMU.encode(pcm) if mu_law else pcm.astype("<i2")
    return b64encode(coded.tobytes()).decode()


def mu_law_in(text: str) -> Audio:
    return Audio(g711.PCMU.decode(_from_base64(text)), g711.RATE)


def _from_base64(text: str) -> bytes:
    """Accepts the standard and the URL-safe alphabet, padded or not."""
    bare = "".join(text.split()).rstrip("=")
    try:
        return b64decode(bare + "=" * (-len(bare) % 4), b"-_", validate=True)
    except ValueError:
        raise ValueError("its audio is not base64") from None


def checked_rate(rate: int) -> int:
    if not 8000 <= rate <= 48_000:
        raise ValueError(f"its audio is at {rate} Hz")
    return rate
