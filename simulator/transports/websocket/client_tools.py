"""Answers the tool calls that an agent sends to its client, from the scenario's stand-ins."""

from collections.abc import Iterator, Mapping

from simulator.spec.scenario.tools import StandIn, stand_in_for
from simulator.tape.inside import MAX_TOOL_CALLS
from simulator.tape.tape import Note
from simulator.transports.dialect import Answer, ClientToolCall, Event, ToolResult
from simulator.transports.tool_log import ToolEnded, ToolStarted


class ClientTools:
    def __init__(self, stand_ins: Mapping[str, StandIn]) -> None:
        self.excuse = ""
        self._stand_ins = stand_ins
        self._running: dict[str, tuple[int, ClientToolCall, ToolResult]] = {}  # by id, each with when it is due

    def start(self, call: ClientToolCall, now_ns: int) -> Iterator[Event]:
        yield ToolStarted("events", call.id, call.name, call.args)
        stand_in = stand_in_for(call.name, self._stand_ins)
        if stand_in is None or len(self._running) >= MAX_TOOL_CALLS:
            self.excuse = "The agent called a tool on its client, which ringtest lacks, and got an error."
            advice = 'To answer it, add it to the scenario\'s "tools".'
            yield Note("error", f'The agent called the client tool "{call.name}", which ringtest lacks. {advice}')
            yield from _answered(call, ToolResult(call.lacking, is_error=True))
        else:
            self._running.setdefault(call.id, (now_ns + round(stand_in.delay * 1e6), call, _result_of(stand_in)))

    def cancel(self, call_id: str) -> Iterator[Event]:
        if self._running.pop(call_id, None):
            yield ToolEnded("events", call_id, "cancelled")

    def due(self, now_ns: int) -> Iterator[Event]:
        for call_id in [call_id for call_id, (due_ns, *_) in self._running.items() if due_ns <= now_ns]:
            yield from _answered(*self._running.pop(call_id)[1:])


def _result_of(stand_in: StandIn) -> ToolResult:
    """A model sees no status, so a failure's own words must say that it is one."""
    result = stand_in.result
    if stand_in.fails and not (isinstance(result, dict) and "error" in result):
        result = {"error": result}
    return ToolResult(result, stand_in.fails)


def _answered(call: ClientToolCall, result: ToolResult) -> Iterator[Event]:
    yield from map(Answer, call.answer(result))
    yield ToolEnded("events", call.id, "error" if result.is_error else "ok", result.text)
