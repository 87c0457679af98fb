"""AudioHook version 2, as Genesys Cloud's Audio Connector speaks it, with ringtest as Genesys.

The client opens the session with `open` and ends it with `close`, and waits for the answer to each. A server that
wants to hang up asks for that with `disconnect`. Both sides number their text messages. Audio is binary.
"""

import hmac
import json
import secrets
import time
import uuid
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from yarl import URL

from simulator.audio.codecs import g711
from simulator.audio.samples import Pcm
from simulator.spec.targets.carriers import GenesysTarget
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Answer, Audio, Event, Message, object_in
from simulator.transports.websocket.carrier import Carrier, stream_leg
from simulator.transports.websocket.carriers.webhook import CarrierRequests

_MEDIA = {"type": "audio", "format": "PCMU", "channels": ["external"], "rate": g711.RATE}
# These three are those of Genesys's reference client.
_FIRST_PING_MS, _PING_EVERY_MS = 1000, 5000
_SIGNATURE_LIFE_S = 30


class AudioHook(Carrier):
    is_ready = False

    def __init__(self, target: GenesysTarget, session_id: str, conversation_id: str, variables: dict[str, str]) -> None:
        self._id = session_id
        participant = {"id": str(uuid.uuid4()), "ani": target.caller_id, "aniName": "", "dnis": target.called}
        self._open = {
            "organizationId": target.organization_id,
            "conversationId": conversation_id,
            "participant": participant,
            "media": [_MEDIA],
            **({"language": target.language} if target.language else {}),
            **({"customConfig": target.custom_config} if target.custom_config else {}),
            "inputVariables": variables,
        }
        self._seq = self._server_seq = 0
        self._server_seqs: set[int] = set()
        self._is_playing = self._awaits_pong = self._is_gone = False
        self._paused_at_ms = 0
        self._close_reason = "end"

    def opening(self) -> Iterable[Message]:
        return [self._message("open", self._open)]

    def audio(self, pcm: Pcm) -> Message:
        return g711.PCMU.encode(pcm).tobytes()

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._message("dtmf", {"digit": key}) for key in keys]

    def tick(self, *, is_playing: bool) -> Iterator[Event]:
        if is_playing != self._is_playing:
            self._is_playing = is_playing
            yield Answer(self._message("playback_started" if is_playing else "playback_completed"))
        if self._position_ms % _PING_EVERY_MS == _FIRST_PING_MS:
            yield self._ping()
        yield from super().tick(is_playing=is_playing)

    def closed(self, ending: Ending, code: int) -> Ending:
        self._is_gone, self.awaits_goodbye = True, False
        if ending.is_the_agents and self.is_ready:
            return Ending("connection_lost", f'{ending.detail} With no "disconnect" first, Genesys counts an error.')
        return ending

    def closing(self) -> Iterable[Message]:
        self.awaits_goodbye = not self._is_gone
        return [self._message("close", {"reason": self._close_reason})]

    def _ping(self) -> Event:
        if self._awaits_pong:
            self._close_reason = "error"
            detail = (
                f'The agent sent no "pong" within {_PING_EVERY_MS // 1000} s of a "ping", so Genesys would hang up.'
            )
            return Ending("connection_lost", detail)
        self._awaits_pong = True
        return Answer(self._message("ping"))

    def _read(self, message: bytes | str) -> Iterator[Event]:
        if isinstance(message, bytes):
            yield Audio(g711.PCMU.decode(message), self.rate)
            return
        document = object_in(message)
        try:
            self._check_envelope(document)
            yield from self._events_of(document["type"], document["parameters"])
        except Exception:
            self._close_reason = "error"
            raise

    def _check_envelope(self, document: dict[str, Any]) -> None:
        """The order is not checked: Pipecat numbers a `pong` before its pipeline, where an `event` may overtake it."""
        if document["version"] != "2":
            raise ValueError('its "version" is not "2"')
        if document["id"] != self._id:
            raise ValueError('its "id" is not the session\'s')
        if not isinstance(seq := document["seq"], int) or seq < 1 or seq in self._server_seqs:
            raise ValueError('its "seq" is not a new number, counted from 1')
        self._server_seqs.add(seq)
        self._server_seq = max(seq, self._server_seq)

    def _events_of(self, kind: str, parameters: dict[str, Any]) -> Iterator[Event]:
        match kind:
            case "opened" if not self.is_ready:
                if [{key: each[key] for key in _MEDIA} for each in parameters["media"]] != [_MEDIA]:
                    raise ValueError('its "media" is not what was offered, which is PCMU at 8000 Hz on "external"')
                self.is_ready = True
                if parameters.get("startPaused"):
                    yield self._pause()
            case "event":
                for entity in parameters["entities"]:
                    if entity["type"] == "barge_in":
                        yield self.clear()
                    elif entity["type"] == "bot_turn_response" and (text := entity["data"].get("text")):
                        yield Note("agent_transcript", str(text))
            case "pong":
                self._awaits_pong = False
            case "pause":
                if not self.is_paused:
                    yield self._pause()
                yield Answer(self._message("paused"))
            case "resume":
                yield Answer(self._resume())
            case "disconnect":
                yield from self._disconnect(parameters)
            case "closed":
                if not self.awaits_goodbye:
                    raise ValueError('"closed" only answers "close". To hang up, send "disconnect"')
                self.awaits_goodbye = False

    def _pause(self) -> Note:
        self.is_paused, self._paused_at_ms = True, self._position_ms
        return Note("connection", "The agent paused the caller's audio.")

    def _resume(self) -> Message:
        start_ms = self._paused_at_ms if self.is_paused else self._position_ms
        self.is_paused = False
        missed = {"start": _duration(start_ms), "discarded": _duration(self._position_ms - start_ms)}
        return self._message("resumed", missed)

    def _disconnect(self, parameters: dict[str, Any]) -> Iterator[Event]:
        reason, info = parameters["reason"], parameters.get("info")
        if variables := parameters.get("outputVariables"):
            yield Note("connection", f"Output variables: {json.dumps(variables, ensure_ascii=False)}")
        self._close_reason = "disconnect"
        detail = f'The agent disconnected with the reason "{reason}"' + (f": {info}" if info else ".")
        yield Ending("agent_hung_up" if reason == "completed" else "connection_lost", detail)

    def _message(self, kind: str, parameters: Mapping[str, object] | None = None) -> dict[str, Any]:
        self._seq += 1
        return {
            "version": "2",
            "id": self._id,
            "type": kind,
            "seq": self._seq,
            "serverseq": self._server_seq,
            "position": _duration(self._position_ms),
            "parameters": parameters or {},
        }


def _duration(ms: int) -> str:
    return f"PT{ms / 1000:.2f}S"


async def dial(target: GenesysTarget, dialling: Dialling) -> Leg:
    session_id, conversation_id = str(uuid.uuid4()), str(uuid.uuid4())
    headers = {
        "Audiohook-Organization-Id": target.organization_id,
        "Audiohook-Session-Id": session_id,
        "Audiohook-Correlation-Id": str(uuid.uuid4()),
    }
    if target.api_key:
        headers["X-API-KEY"] = key_id = target.api_key.get_secret_value()
        if target.client_secret:
            url, now_s = URL(target.address), int(time.time())
            covered = {"@request-target": url.raw_path_qs, "@authority": url.host_port_subcomponent or "", **headers}
            about = {"keyid": key_id, "nonce": secrets.token_urlsafe(18), "alg": "hmac-sha256", "created": now_s}
            secret = b64decode(target.client_secret.get_secret_value())
            headers |= signature(covered, about | {"expires": now_s + _SIGNATURE_LIFE_S}, secret)
    dialect = AudioHook(target, session_id, conversation_id, dialling.added_to(target.parameters))
    endpoint = CarrierRequests(target, dialling).to(target.address, headers=headers)
    return stream_leg(target, endpoint, dialect, conversation_id)


def signature(covered: Mapping[str, str], parameters: Mapping[str, object], secret: bytes) -> dict[str, str]:
    """The headers of an HTTP message signature (RFC 9421). JSON writes ASCII text as a structured field does."""
    values = {json.dumps(name.lower()): value for name, value in covered.items()}
    described = f"({' '.join(values)})" + "".join(f";{name}={json.dumps(value)}" for name, value in parameters.items())
    base = "\n".join(f"{name}: {value}" for name, value in (values | {'"@signature-params"': described}).items())
    digest = b64encode(hmac.digest(secret, base.encode(), "sha256")).decode()
    return {"Signature-Input": f"sig1={described}", "Signature": f"sig1=:{digest}:"}
