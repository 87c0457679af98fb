"""The reference agent in the place of a Grok voice model."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from simulator.agent.dialects import AgentDialect
from simulator.audio.samples import Pcm


class GrokDialect(AgentDialect):
    """It must send each turn ahead, as one piece of audio."""

    def __init__(self) -> None:
        super().__init__()
        self._turns = 0
        self.replies.append(
            self.event("conversation.created", conversation={"id": "conversation-1", "object": "realtime.conversation"})
        )

    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        event = json.loads(message)
        if event["type"] == "session.update":
            self.replies.append(self.event("session.updated", session=event["session"]))
        elif event["type"] == "input_audio_buffer.append":
            yield from super().read(base64.b64decode(event["audio"]))

    def audio(self, pcm: Pcm) -> bytes | str:
        self._turns += 1
        place = {"response_id": f"response-{self._turns}", "item_id": f"item-{self._turns}"}
        delta = base64.b64encode(pcm.astype("<i2").tobytes()).decode()
        return self.event("response.output_audio.delta", **place, output_index=0, content_index=0, delta=delta)

    def clear(self) -> bytes | str:
        return self.event("input_audio_buffer.speech_started", item_id=f"after-item-{self._turns}")

    def event(self, kind: str, **fields: Any) -> str:
        return json.dumps({"type": kind, "event_id": f"{kind}-{self._turns}", **fields})
