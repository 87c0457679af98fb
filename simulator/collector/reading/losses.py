"""Signs that an export was lost in mid-call. OTLP does not number its exports, so a loss may leave none."""

from collections.abc import Sequence

from simulator.collector.reading.names import LIVEKIT_SCOPE, PIPECAT_SCOPES
from simulator.collector.spans import AgentSpan

_LOST = "some of the agent's spans were lost on the way"
_NO_TOOL_SPAN = "a turn of the agent's asked for a tool, and no span of that came"
_TURNS = ("agent_turn", "user_turn")
_WITHIN_A_TURN = ("llm_node", "tts_node", "function_tool", "eou_wait")


def sign_of_a_loss(spans: Sequence[AgentSpan]) -> str:
    """A clause, as in `AgentTrace.gap`. Empty if there is none."""
    livekit = [span for span in spans if span.scope == LIVEKIT_SCOPE]
    if _lacks_a_parent(livekit, {span.span_id for span in spans}) or _skips_a_turn(spans):
        return _LOST
    return _NO_TOOL_SPAN * _lacks_a_tool(livekit)


def _lacks_a_parent(livekit: Sequence[AgentSpan], ids: set[str]) -> bool:
    """Only before the last turn, since the hang-up may leave that one open."""
    last_turn_ns = max((span.start_ns for span in livekit if span.name in _TURNS), default=0)
    earlier = (span for span in livekit if span.name in _WITHIN_A_TURN and span.end_ns < last_turn_ns)
    return any(span.parent_id and span.parent_id not in ids for span in earlier)


def _lacks_a_tool(livekit: Sequence[AgentSpan]) -> bool:
    """In livekit-agents, a turn has a second generation only after a tool's result."""
    with_tools = {span.parent_id for span in livekit if span.name == "function_tool"}
    counts = (span.attributes.get("lk.generation_count") for span in livekit if span.span_id not in with_tools)
    return any(isinstance(count, int) and count > 1 for count in counts)


def _skips_a_turn(spans: Sequence[AgentSpan]) -> bool:
    """Pipecat numbers its turns."""
    given = (span.attributes.get("turn.number") for span in spans if span.scope in PIPECAT_SCOPES)
    numbers = {number for number in given if isinstance(number, int)}
    return bool(numbers) and max(numbers) - min(numbers) >= len(numbers)
