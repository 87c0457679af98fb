"""Tool calls from spans."""

from collections.abc import Callable, Iterator, Sequence

from simulator.audio.samples import Samples
from simulator.collector.reading.attributes import text_in
from simulator.collector.reading.names import LIVEKIT_SCOPE
from simulator.collector.spans import AgentSpan
from simulator.tape.inside import ToolCall, ToolOutcome, ToolSource, arguments_in

_MAX_NAME_CHARACTERS = 200
_NAME_KEYS = ("gen_ai.tool.name", "lk.function_tool.name", "tool.function_name", "tool.name", "function.name", "name")
_ID_KEYS = ("gen_ai.tool.call.id", "lk.function_tool.id", "tool.call_id", "tool.id")
_ARGUMENT_KEYS = (
    "gen_ai.tool.call.arguments",
    "lk.pii.function_tool.arguments",
    "lk.function_tool.arguments",
    "tool.arguments",
    "tool.args",
    "function.arguments",
    "arguments",
    "args",
)
_ADVICE = (
    'Give each tool call a span named "execute_tool", with the attributes gen_ai.tool.name and '
    "gen_ai.tool.call.arguments."
)
_LIVEKIT_ADVICE = "Let livekit-agents export its lk.pii attributes, which hold a tool's arguments."


def tool_source(spans: Sequence[AgentSpan]) -> ToolSource:
    """Only livekit-agents traces every tool. Pipecat traces none, except those of Gemini Live."""
    is_on = any(span.scope == LIVEKIT_SCOPE for span in spans)
    return ToolSource("spans", is_on, _LIVEKIT_ADVICE if is_on else _ADVICE)


def tool_calls(
    tools: Sequence[AgentSpan], spans: Sequence[AgentSpan], at: Callable[[int], Samples]
) -> Iterator[ToolCall]:
    results = {text_in(span, *_ID_KEYS): span for span in spans if span.name == "llm_tool_result"}
    by_id = {span.span_id: span for span in tools}
    for span in tools:
        name, call_id = _name_of(span), text_in(span, *_ID_KEYS)
        if (outer := by_id.get(span.parent_id)) and outer is not span and name in (None, _name_of(outer)):
            continue  # two layers have traced one call
        # Pipecat's span for Gemini Live covers only the request, and the result has its own.
        last = results.get(call_id) if span.name == "llm_tool_call" and span.scope == "pipecat" else span
        found = (arguments_in(span.attributes[key]) for key in _ARGUMENT_KEYS if key in span.attributes)
        args = next((each for each in found if each is not None), None)
        end, outcome = (at(max(span.end_ns, last.end_ns)), _outcome_of(last)) if last else (None, None)
        yield ToolCall("spans", name, args, at(span.start_ns), end, outcome, (call_id or "")[:_MAX_NAME_CHARACTERS])
        for other in (text_in(span, "tool.all_function_names") or "").split(",")[1:]:
            yield ToolCall("spans", other[:_MAX_NAME_CHARACTERS], None, at(span.start_ns))


def _name_of(span: AgentSpan) -> str | None:
    """From an attribute, or from a span's name such as "execute_tool refill" or "tool.refill"."""
    name = text_in(span, *_NAME_KEYS)
    for separator in " :./":
        kind, _, rest = span.name.strip().partition(separator)
        if not name and kind.lower() in ("execute_tool", "tool", "tool_call", "function_tool", "function_call"):
            name = None if rest.strip().lower() in ("", "call") else rest.strip().encode(errors="replace").decode()
    return name and name[:_MAX_NAME_CHARACTERS]


def _outcome_of(span: AgentSpan) -> ToolOutcome:
    has_failed = span.attributes.get("lk.function_tool.is_error") is True or text_in(span, "error.type")
    return "error" if span.is_error or has_failed or text_in(span, "tool.result_status") == "error" else "ok"
