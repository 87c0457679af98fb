"""The reference agent in the place of a GPT-Live model."""

import base64
import json
from collections.abc import Iterator

import numpy as np

from simulator.agent.dialects import AgentDialect
from simulator.audio.samples import Pcm


class OpenAiLiveDialect(AgentDialect):
    rate = 24_000

    def read(self, message: bytes | str) -> Iterator[Pcm]:
        event = json.loads(message)
        if event["type"] == "session.start":
            self.replies.append(json.dumps({"type": "session.started", "session": event["session"]}))
        elif event["type"] == "session.input_audio.append":
            yield np.frombuffer(base64.b64decode(event["audio"]), "<i2")

    def audio(self, pcm: Pcm) -> str:
        delta = base64.b64encode(pcm.astype("<i2").tobytes()).decode()
        return json.dumps({"type": "session.output_audio.delta", "delta": delta})
