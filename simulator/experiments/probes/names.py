"""What each probe means."""

from typing import NamedTuple


class ProbeKind(NamedTuple):
    name: str
    unit: str
    meaning: str
    varies: str  # these two label its curve
    happens: str

    @property
    def matters(self) -> float:
        """The least change from a baseline that can fail a run."""
        return 100 if self.unit == "ms" else 3


ENDPOINTING = ProbeKind(
    "endpointing_ms",
    "ms",
    "The shortest pause in a caller's sentence in which the agent is heard to start",
    "Length of the pause",
    "It started",
)
MIN_SPEECH = ProbeKind(
    "barge_in_min_speech_ms", "ms", "The shortest speech that stops it", "Length of the speech", "It stopped"
)
MIN_LEVEL = ProbeKind(
    "barge_in_min_level_db", "dBFS", "The quietest speech that stops it", "Level of the speech", "It stopped"
)
DEAF_PERIOD = ProbeKind(
    "deaf_period_ms",
    "ms",
    "How long after its own onset it ignores an interruption",
    "Time into its turn",
    "It was listening",
)
RESUME = ProbeKind(
    "false_stop_resume_ms",
    "ms",
    "How long it waits before it resumes after a stop for nothing",
    "Length of the silence",
    "It resumed",
)
IDLE_PROMPT = ProbeKind(
    "idle_prompt_ms", "ms", "How long it waits for a silent caller", "Length of the silence", "It spoke or hung up"
)
MIN_SNR = ProbeKind(
    "min_snr_db",
    "dB",
    "The noise at which it stops answering, or begins to stop by itself",
    "Speech above the noise of a cafe",
    "It coped",
)

PROBES = {each.name: each for each in (ENDPOINTING, MIN_SPEECH, MIN_LEVEL, DEAF_PERIOD, RESUME, IDLE_PROMPT, MIN_SNR)}
