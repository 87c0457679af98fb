"""Nova Sonic's events. Each piece of content, either way, has a start, a body and an end."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any
from urllib.parse import quote

from more_itertools import constrained_batches
from yarl import URL

from simulator.audio.samples import Pcm
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.tools import StandIn, named_stand_ins
from simulator.spec.targets.nova_sonic import NovaSonicTarget
from simulator.tape.inside import Arguments, arguments_in
from simulator.tape.tape import Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import (
    AudioDialect,
    ClientToolCall,
    Event,
    Message,
    ToolResult,
    object_in,
    text_in,
    to_base64,
    tool_events_in,
)
from simulator.transports.hosted import PROMPT_TO_GREET, deep_merged
from simulator.transports.hosted.bedrock.signing import AwsIdentity
from simulator.transports.hosted.bedrock.stream import BedrockSettings
from simulator.transports.http import found_in, parsed
from simulator.transports.websocket.client import ProbingLeg

_RATE = 16_000
_DEFAULT_VOICE = "matthew"  # it needs one, and instructions too
_DEFAULT_INSTRUCTIONS = "You are a helpful assistant on a phone call."
_INFERENCE = {"maxTokens": 1024, "topP": 0.9, "temperature": 0.7}  # those of Amazon's samples
_PLAIN_TEXT = {"mediaType": "text/plain"}
_MAX_PAST_TEXT_BYTES = 1000  # in one event
_NEAR_THE_LIMIT_S = 470  # a stream lasts 8 minutes, and then ends as a time-out does
_MICROPHONE = "caller"
_FORMAT = {
    "mediaType": "audio/lpcm",
    "sampleRateHertz": _RATE,
    "sampleSizeBits": 16,
    "channelCount": 1,
    "audioType": "SPEECH",
    "encoding": "base64",
}


class NovaSonic(AudioDialect):
    name = "Nova Sonic"
    rate = _RATE
    transcript_advice = "Nova Sonic transcribes each turn that it hears."

    def __init__(
        self,
        starts: dict[str, Any],
        instructions: str,
        speaks_first: bool,
        history: Sequence[Said] = (),
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        """`starts` has the events "sessionStart" and "promptStart"."""
        self.stand_ins = stand_ins or {}
        self._starts = starts
        self._prompt = {"promptName": starts["promptStart"]["promptName"]}
        self._instructions = instructions
        self._speaks_first = speaks_first
        self._history = history
        self._contents_sent = 0
        self._samples_sent = 0
        self._open: dict[object, dict[str, Any]] = {}  # the starts of the model's contents, by id
        self._has_spoken = False  # since the last barge-in, which it reports twice

    def opening(self) -> Iterator[Message]:
        yield from ({"event": {name: self._starts[name]}} for name in ("sessionStart", "promptStart"))
        yield from self._text("SYSTEM", [self._instructions])
        for role, text in _alternating(self._history):
            pieces = constrained_batches(text, _MAX_PAST_TEXT_BYTES, get_len=lambda each: len(each.encode()))
            yield from self._text(role, ["".join(each) for each in pieces])
        start = {"type": "AUDIO", "role": "USER", "interactive": True, "audioInputConfiguration": _FORMAT}
        yield self._event("contentStart", _MICROPHONE, **start)
        if self._speaks_first:
            yield from self._text("USER", [PROMPT_TO_GREET], interactive=True)

    def audio(self, pcm: Pcm) -> Message:
        self._samples_sent += len(pcm)
        if self._samples_sent >= _NEAR_THE_LIMIT_S * self.rate:
            self.limit_reached = "The session reached Bedrock's limit of 8 minutes."
        return self._event("audioInput", _MICROPHONE, content=to_base64(pcm))

    def closing(self) -> Iterator[Message]:
        yield self._event("contentEnd", _MICROPHONE)
        yield {"event": {"promptEnd": self._prompt}}
        yield {"event": {"sessionEnd": {}}}

    def read(self, message: bytes | str) -> Iterator[Event]:
        for kind, body in object_in(message).get("event", {}).items():
            match kind:
                case "contentStart":
                    self._open[body.get("contentId")] = body
                case "audioOutput":
                    self._has_spoken = True
                    yield self.base64_pcm_in(body["content"], _RATE)
                case "textOutput":
                    yield from self._on_text(self._open.get(body.get("contentId"), {}) | body)
                case "toolUse":
                    yield from tool_events_in("events", self._tool_call(body))
                case "contentEnd":
                    self._open.pop(body.get("contentId"), None)
                    if body.get("stopReason") == "INTERRUPTED":
                        yield from self._on_barge_in()

    def _on_text(self, content: dict[str, Any]) -> Iterator[Event]:
        """A reply's text comes twice: as it is planned, and as it was said."""
        text, more = str(content["content"]), parsed(content.get("additionalModelFields") or "")
        if parsed(text) == {"interrupted": True}:
            yield from self._on_barge_in()
        elif text.strip() and found_in(more, "generationStage") != "SPECULATIVE":
            yield Note("caller_transcript" if content.get("role") == "USER" else "agent_transcript", text)

    def _on_barge_in(self) -> Iterator[Event]:
        if self._has_spoken:
            self._has_spoken = False
            yield self.clear()

    def _tool_call(self, use: dict[str, Any]) -> Iterator[Event]:
        use_id = text_in(use, "toolUseId")
        yield ClientToolCall(use_id, text_in(use, "toolName"), _arguments_of(use), partial(self._answer, use_id))

    def _answer(self, use_id: str, result: ToolResult) -> Iterator[Message]:
        """It ends the session on a result that is not a JSON object."""
        value = (
            result.value if isinstance(result.value, dict) else {"error" if result.is_error else "result": result.value}
        )
        about = {"toolUseId": use_id, "type": "TEXT", "textInputConfiguration": _PLAIN_TEXT}
        start = {"type": "TOOL", "role": "TOOL", "interactive": False, "toolResultInputConfiguration": about}
        return self._content(start, "toolResult", [json.dumps(value, ensure_ascii=False)])

    def _text(self, role: str, pieces: Sequence[str], *, interactive: bool = False) -> Iterator[Message]:
        start = {"type": "TEXT", "role": role, "interactive": interactive, "textInputConfiguration": _PLAIN_TEXT}
        return self._content(start, "textInput", pieces)

    def _content(self, start: Mapping[str, object], kind: str, pieces: Sequence[str]) -> Iterator[Message]:
        self._contents_sent += 1
        name = f"content-{self._contents_sent}"
        yield self._event("contentStart", name, **start)
        yield from (self._event(kind, name, content=piece) for piece in pieces)
        yield self._event("contentEnd", name)

    def _event(self, kind: str, content_name: str, /, **fields: object) -> Message:
        return {"event": {kind: {**self._prompt, "contentName": content_name, **fields}}}


def _arguments_of(use: dict[str, Any]) -> Arguments | None:
    """It sometimes encodes them twice."""
    content = use.get("content") or {}
    return arguments_in(inner if isinstance(content, str) and isinstance(inner := parsed(content), str) else content)


def _alternating(history: Sequence[Said]) -> Iterator[tuple[str, str]]:
    """It takes only a history that begins with the user, and in which the two take turns."""
    if history and history[0].speaker == "agent":
        yield "USER", PROMPT_TO_GREET
    for speaker, turns in groupby(history, lambda said: said.speaker):
        yield "USER" if speaker == "caller" else "ASSISTANT", "\n".join(said.text for said in turns)


def _tools_of(target: NovaSonicTarget, stand_ins: Mapping[str, StandIn]) -> list[dict[str, Any]]:
    """A tool that the target declares too keeps whatever its stand-in leaves out."""
    specs = {name: dict(spec) for name, spec in target.declared_tools.items()}
    for name, stand_in in named_stand_ins(stand_ins).items():
        spec = specs.setdefault(name, {"name": name, "description": name})
        if stand_in.description:
            spec["description"] = stand_in.description
        if stand_in.parameters is not None:
            spec["inputSchema"] = {"json": {"type": "object", "properties": {}} | stand_in.parameters}
    for spec in specs.values():
        if isinstance(schema := found_in(spec, "inputSchema", "json"), dict):  # unlike Converse, it takes only text
            spec["inputSchema"] = {"json": json.dumps(schema)}
    return [{"toolSpec": spec} for spec in specs.values()]


async def dial(target: NovaSonicTarget, dialling: Dialling) -> Leg:
    voice = {"voiceId": target.voice or _DEFAULT_VOICE}
    prompt = {"promptName": dialling.call_id, "textOutputConfiguration": _PLAIN_TEXT, "audioOutputConfiguration": voice}
    starts = deep_merged({"sessionStart": {"inferenceConfiguration": _INFERENCE}, "promptStart": prompt}, target.body)
    # Whatever the body says, the audio is of the format that is read here.
    fixed: dict[str, Any] = {"audioOutputConfiguration": _FORMAT}
    if tools := _tools_of(target, dialling.tools):
        fixed |= {
            "toolUseOutputConfiguration": {"mediaType": "application/json"},
            "toolConfiguration": {"tools": tools},
        }
    starts = deep_merged(starts, {"promptStart": fixed})
    instructions = target.instructions or _DEFAULT_INSTRUCTIONS
    dialect = NovaSonic(starts, instructions, target.speaks_first, dialling.history, dialling.tools)
    keys = target.access_key_id.get_secret_value(), target.secret_access_key.get_secret_value()
    token = target.session_token.get_secret_value() if target.session_token else None
    identity = AwsIdentity(target.region, *keys, token)
    base = str(URL(target.endpoint)).rstrip("/")
    url = f"{base}/model/{quote(target.address, safe='')}/invoke-with-bidirectional-stream"
    return ProbingLeg(BedrockSettings(url, identity, target.ring_timeout_s, dialect))
