"""RTVI, the messages that a Pipecat bot and its client exchange beside the audio."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from simulator import __version__
from simulator.tape.tape import Ending, Note
from simulator.transports.dialect import Dialect, Event, Message, object_in

_VERSION = (2, 1)  # the first in which keys are a list
_STATES = {"bot-started-speaking": "speaking", "bot-stopped-speaking": "listening", "bot-interrupted": "interrupted"}


class Rtvi(Dialect):
    """It sends no `ping`: after a single one, Pipecat goes silent unless more follow."""

    _sent = 0

    def opening(self) -> Iterable[Message]:
        about = {"library": "ringtest", "library_version": __version__}
        return [self._message("client-ready", {"version": "{}.{}.0".format(*_VERSION), "about": about})]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._message("dtmf", {"buttons": [key]}) for key in keys]

    def disconnect_message(self) -> Message:
        """For a room, in which the bot may stay after we have left."""
        return self._message("disconnect-bot", {})

    def read(self, message: bytes | str) -> Iterator[Event]:
        try:
            document = object_in(message)
        except ValueError:  # an application may use the channel too, and no audio is lost with this
            return
        kind, data = document.get("type"), document.get("data") or {}
        if kind == "signalling" and document.get("message") == {"type": "peerLeft"}:
            yield Ending("agent_hung_up")
        elif document.get("label") != "rtvi-ai":
            return
        elif kind == "bot-ready":
            version = str(data.get("version"))
            self.sends_keys = tuple(map(int, re.findall("[0-9]{1,4}", version))) >= _VERSION
            yield Note("connection", f"The bot is ready, with RTVI {version}.")
        elif kind in _STATES:
            yield Note("agent_state", _STATES[kind])
        elif kind == "bot-tts-text":
            yield Note("agent_transcript", str(data.get("text")))
        elif kind == "user-transcription" and data.get("final"):
            yield Note("caller_transcript", str(data.get("text")))
        elif kind == "error" and data.get("fatal"):
            yield Ending("connection_lost", f"The bot stopped with an error: {data.get('error')}")
        elif kind in ("error", "error-response"):
            yield Note("error", str(data.get("error")))

    def _message(self, kind: str, data: dict[str, Any]) -> Message:
        self._sent += 1
        return {"label": "rtvi-ai", "type": kind, "id": f"ringtest-{self._sent}", "data": data}
