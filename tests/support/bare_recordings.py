"""A call's own figures, which rest on exact edges, against those from its recording alone."""

import simulator
from tests.support.virtual import place_call

LINES = (
    "I would like a room on Friday. What do you have?",
    "Can you tell me the price?",
    "I need to change my booking, please.",
    "Is breakfast included?",
)


def reply_errors(folder, noise, voice):
    """Each reply's error and stated uncertainty in ms, and the warnings."""
    call = place_call(folder, [{"say": line} for line in LINES], persona={"name": "p", "voice": voice}, noise=noise)
    bare = simulator.score(call.folder / "recording.wav", agent_channel="right", transcribe=False, out=folder / "bare")
    sides = (
        [each for each in side.samples if each.metric == "response_latency_ms"] for side in (call.score, bare.calls[0])
    )
    return [(found.value - true.value, found.uncertainty_ms) for true, found in zip(*sides, strict=True)], bare.warnings
