"""What a verdict rests on, where a reader could take it for more than it is."""

from collections.abc import Iterator

from simulator.runs.results.result import CallResult, RunResult
from simulator.spec.readers import worded


def is_a_recording(call: CallResult) -> bool:
    return call.end_reason == "recording_ended"


def scope_notes(result: RunResult) -> Iterator[str]:
    if side := describe_agents_side(result):
        was_worked_out = result.agent_channel and result.agent_channel.reasons
        how = worded("say so with --agent-channel", page="score it again and name the agent's channel")
        yield side + f" If that is wrong, {how}." * bool(was_worked_out)
    is_asked = result.thresholds or result.baseline or result.suites or result.load or result.experiment
    if not is_asked and (result.verdict == "pass" or any(map(is_a_recording, result.calls))):
        yield "No threshold was set, so no latency was judged." + worded(" Set one with --threshold.", page="")


def describe_agents_side(result: RunResult) -> str | None:
    """None unless the run is of a recording."""
    if result.agent_file:
        return f"The agent is in {result.agent_file}."
    if not (found := result.agent_channel):
        return None
    why = f": {', '.join(found.reasons)}" if found.reasons else ", as you said"
    return f"The agent is on the {found.channel}{why}."
