"""A call as backends get it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from simulator.backends.posting import NothingToSend
from simulator.runs.results.result import CallResult

NOT_CONNECTED = "the call was not connected, so nothing was recorded"

_SPOKEN = ("say", "interrupt", "backchannel", "machine")


class TranscriptTurn(NamedTuple):
    start_ms: float
    end_ms: float
    is_agent: bool
    text: str


@dataclass(frozen=True)
class FinishedCall:
    run_id: str
    target: str
    call: CallResult
    # The WAV file, or None if it is over that many bytes. Blocks, and raises OSError.
    read_recording: Callable[[int], bytes | None]
    recording_url: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    target_kind: str = ""

    @property
    def started_at(self) -> datetime:
        return self.call.ended_at - timedelta(milliseconds=self.call.duration_ms)

    @property
    def properties(self) -> dict[str, str]:
        """Labels that the backend's users can filter calls by."""
        call = self.call
        ours = {"run_id": self.run_id, "target": self.target, "scenario": call.scenario, "persona": call.persona}
        ours |= {"verdict": call.verdict, "end_reason": call.end_reason}
        return self.labels | call.params | {f"ringtest_{name}": value for name, value in ours.items()}

    @property
    def transcript(self) -> list[TranscriptTurn]:
        """Empty unless all of the agent's speech has its words, or it would be scored as if it had said nothing."""
        if any(speech.text is None for speech in self.call.agent_speech):
            return []
        phrases = self.call.agent_speech
        said = [TranscriptTurn(each.start_ms, each.end_ms, True, each.text) for each in phrases if each.text]
        for event in self.call.events:
            if event.kind in _SPOKEN and event.start_ms is not None and event.end_ms is not None:
                said.append(TranscriptTurn(event.start_ms, event.end_ms, False, _without_pauses(event.text)))
        return sorted(said)

    def messages(self, *, agent: str, caller: str) -> list[dict[str, object]]:
        """The transcript as chat messages timed in seconds, with these names for the roles."""
        return [
            {
                "role": agent if each.is_agent else caller,
                "content": each.text,
                "start_time": round(each.start_ms / 1000, 3),
                "end_time": round(each.end_ms / 1000, 3),
            }
            for each in self.transcript
        ]

    def require_a_recording(self) -> None:
        if self.call.recording is None:
            raise NothingToSend(NOT_CONNECTED)


def _without_pauses(text: str) -> str:
    return " ".join(re.sub(r"\[pause [^]]*\]", " ", text).split())
