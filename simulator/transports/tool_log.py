"""Puts tool calls together from the events that a source sends as they start and end."""

from collections import deque
from dataclasses import dataclass, replace

from simulator.audio.samples import samples_since
from simulator.tape.inside import (
    MAX_ARGUMENT_CHARACTERS,
    MAX_TOOL_CALLS,
    Arguments,
    Delegation,
    Inside,
    Source,
    ToolCall,
    ToolOutcome,
    ToolSource,
)

_MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class ToolStarted:
    """It may be sent again with the same id, to add the name or the arguments. The first one gives the time."""

    source: Source
    id: str  # unique in the call
    name: str | None = None
    args: Arguments | None = None  # from `arguments_in`
    expects_an_end: bool = True  # False if the source may be set to report only starts
    delegation: Delegation | None = None


@dataclass(frozen=True)
class ToolEnded:
    source: Source
    id: str
    outcome: ToolOutcome | None = None
    returned: str = ""  # kept only for a delegation


@dataclass(frozen=True)
class ToolMissed:
    """The source may have missed a tool call. Nothing that it sends later makes up for that."""

    source: Source
    why: str  # a clause, as in `ToolSource.gap`


ToolEvent = ToolStarted | ToolEnded | ToolMissed | ToolSource


@dataclass
class LoggedTool:
    started: ToolStarted
    start_ns: int  # these two are on the monotonic clock
    end_ns: int | None = None
    outcome: ToolOutcome | None = None
    returned: str = ""

    def placed(self, origin_ns: int, rate: int) -> ToolCall:
        started, start = self.started, samples_since(origin_ns, self.start_ns, rate)
        end = None if self.end_ns is None else samples_since(origin_ns, self.end_ns, rate)
        name = started.name and started.name[:_MAX_NAME_CHARACTERS]
        delegation = started.delegation and replace(started.delegation, returned=self.returned)
        return ToolCall(started.source, name, started.args, start, end, self.outcome, started.id, delegation=delegation)


class ToolLog:
    def __init__(self) -> None:
        self.changed: deque[LoggedTool] = deque(maxlen=MAX_TOOL_CALLS)  # for the caller, who takes them out
        self._tools: dict[tuple[Source, str], LoggedTool] = {}
        self._sources: dict[Source, ToolSource] = {}
        self._gaps: dict[Source, str] = {}

    def add(self, event: ToolEvent, at_ns: int) -> None:
        """A later `ToolSource` replaces the earlier one of its kind."""
        if isinstance(event, ToolSource):
            self._sources[event.source] = event
            return
        if isinstance(event, ToolMissed):
            self._gaps.setdefault(event.source, event.why)
            return
        key = event.source, event.id[:_MAX_NAME_CHARACTERS]
        if key not in self._tools and len(self._tools) >= MAX_TOOL_CALLS:
            self._gaps.setdefault(event.source, f"there were over {MAX_TOOL_CALLS:,} tool calls")
            return
        unknown = ToolStarted(*key, expects_an_end=False)
        tool = self._tools.setdefault(key, LoggedTool(unknown, at_ns))  # an end may come with no start
        if isinstance(event, ToolStarted):
            args = tool.started.args if event.args is None else event.args
            expects_an_end = event.expects_an_end or tool.started.expects_an_end
            delegation = event.delegation or tool.started.delegation
            tool.started = ToolStarted(*key, event.name or tool.started.name, args, expects_an_end, delegation)
        elif tool.end_ns is None:
            tool.end_ns, tool.outcome = at_ns, event.outcome
            tool.returned = event.returned[:MAX_ARGUMENT_CHARACTERS] if tool.started.delegation else ""
        self.changed.append(tool)

    def inside(self, origin_ns: int, rate: int) -> Inside:
        """`origin_ns` is sample 0 on the monotonic clock."""
        sources = dict(self._sources)
        for source, gap in self._gaps.items():
            sources[source] = replace(sources.get(source, ToolSource(source, False)), gap=gap)
        return Inside([tool.placed(origin_ns, rate) for tool in self._tools.values()], list(sources.values()))
