"""The agent frameworks and platforms whose settings ringtest can name."""

from typing import Literal

Framework = Literal["pipecat", "livekit-agents", "vapi", "retell"]
