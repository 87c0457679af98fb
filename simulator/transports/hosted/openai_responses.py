"""When to ask an OpenAI model to go on after its tool calls.

It says nothing of a result until a response is created. It refuses one while another is active, and one that began
while the caller spoke would talk over them. A response that the server starts by itself will do, if the server had
the result by then.
"""

from collections.abc import Iterator
from typing import Any

from simulator.transports.dialect import Message

ALREADY_ACTIVE = "conversation_already_has_active_response"


class ResponseGate:
    def __init__(self) -> None:
        self.server_responds = True  # by itself, when the caller stops
        self._running: dict[str, object] = {}  # the response that made each call
        self._answered: dict[str, object] = {}  # the same, for results that no response has used
        self._received: set[str] = set()  # those of them that the server has confirmed
        self._is_active = self._caller_speaks = self._was_refused = False

    def on_call(self, call_id: str, response_id: object) -> None:
        self._running[call_id] = response_id

    def on_result(self, call_id: str) -> None:
        self._answered[call_id] = self._running.pop(call_id, None)

    def on_event(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "conversation.item.added", "item": {"type": "function_call_output", "call_id": str(call_id)}}:
                self._received.add(call_id)
            case {"type": "response.created"}:
                self._is_active = True
                self._answered = {key: each for key, each in self._answered.items() if key not in self._received}
                self._received.clear()
            case {"type": "response.done"}:
                self._is_active = False
            case {"type": "input_audio_buffer.speech_started"}:
                self._caller_speaks = True
            case {"type": "input_audio_buffer.speech_stopped"}:
                self._caller_speaks = False
                self._is_active |= self.server_responds
            case {"type": "error", "error": {"code": code}} if code == ALREADY_ACTIVE:
                self._was_refused = True

    def requests(self) -> Iterator[Message]:
        """Calls that were made together are spoken of together."""
        if self._is_active or self._caller_speaks:
            return
        if self._was_refused or any(each not in self._running.values() for each in self._answered.values()):
            self._answered.clear()
            self._is_active, self._was_refused = True, False
            yield {"type": "response.create"}
