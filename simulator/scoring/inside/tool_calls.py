"""The agent's tool calls, each once, however many sources reported it. And whether some may be missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from simulator.audio.samples import Samples
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.reports import reports_of
from simulator.spec.scenario.tools import ANY_OTHER_TOOL, DELEGATION
from simulator.tape.actions import CueAction
from simulator.tape.inside import Arguments, Delegation, Inside, Source, ToolCall, ToolOutcome
from simulator.tape.tape import PlayedStep

_SAME_MOMENT_MS = 1000
_BACKEND_PATIENCE_MS = 15_000  # less than the caller waits for a tool, so a backend that hangs gets a verdict
_LIVE_SOURCES: tuple[Source, ...] = ("stand_in", "rtvi", "events")
_NO_SOURCE = (
    "Set the target's \"collector\", and point the agent's tools or its OpenTelemetry exporter at that address."
)
_NO_BACKEND = (
    "the model delegated to its client, where no backend calls tools. Let it delegate to a Responses model, "
    f'or check the tool "{DELEGATION}".'
)
_STILL_WORKING = 'the call ended while the backend was still at work on a delegation. End with a "wait".'
_MAY_HAVE_CALLED_NONE = 'If that is already so, it called no tool: set "reports_tools: true" on the target.'


@dataclass(frozen=True)
class MergedToolCall:
    reports: tuple[ToolCall, ...]  # one from each source that saw it, with the most exact first

    @property
    def source(self) -> Source:
        return self.reports[0].source

    @property
    def start(self) -> Samples:
        return self.reports[0].start

    @property
    def uncertainty(self) -> Samples:
        return self.reports[0].uncertainty

    @property
    def end(self) -> Samples | None:
        return next((each.end for each in self._reports_of_its_end if each.end is not None), None)

    @property
    def name(self) -> str | None:
        return next((each.name for each in self.reports if each.name), None)

    @property
    def args(self) -> Arguments | None:
        return next((each.args for each in self.reports if each.args is not None), None)

    @property
    def outcome(self) -> ToolOutcome | None:
        return next((each.outcome for each in self._reports_of_its_end if each.outcome), None)

    @property
    def delegation(self) -> Delegation | None:
        return next((each.delegation for each in self.reports if each.delegation), None)

    @property
    def _reports_of_its_end(self) -> tuple[ToolCall, ...]:
        """A stand-in knows how it answered. An agent may report "ok" for a request that it gave up on."""
        return self.reports[:1] if self.source == "stand_in" else self.reports

    def surely_precedes(self, other: "MergedToolCall") -> bool:
        """A source that saw both knows their order, however rough its times are."""
        theirs = {each.source: each.start for each in other.reports}
        by_a_source = (each.start <= theirs[each.source] for each in self.reports if each.source in theirs)
        return next(by_a_source, self.start + self.uncertainty <= other.start - other.uncertainty)


@once_for_each_call
def tool_calls_of(talk: Conversation) -> Iterator[MergedToolCall]:
    """In the order in which they began."""
    every, slack = reports_of(talk).tool_calls, talk.timeline.samples(_SAME_MOMENT_MS)
    merged: list[MergedToolCall] = []
    for source in get_args(Source):
        merged = _joined(merged, [each for each in every if each.source == source], slack)
    return iter(sorted(merged, key=lambda each: each.start))


def _joined(known: Sequence[MergedToolCall], reports: Sequence[ToolCall], slack: Samples) -> list[MergedToolCall]:
    """The likeliest pairs are made first. Names pair however far apart, or a wrong clock would double every call."""
    pairs = [
        (distance, first, second)
        for first, call in enumerate(known)
        for second, report in enumerate(reports)
        if (distance := _distance(call, report, slack)) is not None
    ]
    partners: dict[int, ToolCall] = {}
    unpaired = dict(enumerate(reports))
    for _, first, second in sorted(pairs):
        if first not in partners and second in unpaired:
            partners[first] = unpaired.pop(second)
    joined = [MergedToolCall((*call.reports, partners[n])) if n in partners else call for n, call in enumerate(known)]
    return joined + [MergedToolCall((each,)) for each in unpaired.values()]


def _distance(call: MergedToolCall, report: ToolCall, slack: Samples) -> tuple[bool, bool, Samples] | None:
    """None if they cannot be the same call."""
    apart = abs(call.start - report.start)
    if call.name and report.name:
        may_be_same = call.name == report.name
    else:
        is_within = report.end is not None and report.start <= call.start <= report.end
        may_be_same = is_within or apart <= slack + call.uncertainty + report.uncertainty
    has_same_id = bool(report.id) and any(each.id == report.id and each.source != "stand_in" for each in call.reports)
    return (not has_same_id, call.args != report.args, apart) if may_be_same else None


def blind_spot(talk: Conversation, *tools: str) -> str:
    """Why one of those tools, or with none named any tool, may have been called with no report of it.

    It is a clause and its advice, or empty if none can have been.
    """
    inside = reports_of(talk)
    gaps = {each.source: each.gap.rstrip(".") + "." for each in inside.tool_sources if each.gap}
    if "stand_in" in gaps:  # that was surely a tool call, and no other source need have seen it
        return gaps["stand_in"]
    if set(tools) - {DELEGATION} and (why := _backends_blind_spot(talk, inside.tool_calls)):
        return why
    on = {each.source for each in inside.tool_calls} | {each.source for each in inside.tool_sources if each.is_on}
    # A collector with no stand-ins, to which nothing came, shows no sign of the agent. Its exporter may be broken.
    connected = {each.source for each in inside.tool_sources if each.only != ()}
    if inside.reports_tools and not gaps:  # it does not say which source reports them
        on |= connected
    # A test build sends all its tools to the collector, unless this call shows that it does not.
    runs_some_itself = any(each.source != "stand_in" for each in tool_calls_of(talk))
    unseen = _with_no_stand_in(inside, tools or [ANY_OTHER_TOOL]) if runs_some_itself else []
    if on - gaps.keys() - ({"stand_in"} if unseen else set()):
        return ""
    if gaps:
        return next(iter(gaps.values()))
    if not inside.tool_sources:
        return f"this line reports no tool calls. {_NO_SOURCE}"
    return " ".join(
        ["no tool call was reported at all.", *advice_on_sources(talk), *[_MAY_HAVE_CALLED_NONE] * bool(connected)]
    )


def _backends_blind_spot(talk: Conversation, calls: Sequence[ToolCall]) -> str:
    """A full-duplex model talks on while its backend works, so the conversation can end before the work does."""
    if any(each.delegation and not each.delegation.is_the_agents_own for each in calls):
        return _NO_BACKEND
    running = [each for each in calls if each.end is None]
    if not running or not all(each.delegation for each in running):  # a tool with no result holds the backend up
        return ""
    last_sign = max(each.start if each.end is None else each.end for each in calls)
    return _STILL_WORKING * (talk.tape.length - last_sign < talk.timeline.samples(_BACKEND_PATIENCE_MS))


def _with_no_stand_in(inside: Inside, tools: Sequence[str]) -> list[str]:
    """The agent may run such a tool by itself. One that has sent a request does not."""
    names = next((each.only for each in inside.tool_sources if each.source == "stand_in"), None)
    if names is None or ANY_OTHER_TOOL in names:
        return []
    seen = {*names, *(each.name for each in inside.tool_calls if each.source == "stand_in")}
    return [each for each in tools if each not in seen]


def advice_on_sources(talk: Conversation, *sources: Source) -> list[str]:
    """For those sources, or for all."""
    connected = (each for each in reports_of(talk).tool_sources if not sources or each.source in sources)
    return list(dict.fromkeys(each.advice for each in connected if each.advice))


def may_have_called(talk: Conversation, name: str) -> bool:
    return bool(blind_spot(talk, name)) or any(each.name in (name, None) for each in tool_calls_of(talk))


def advice_for_a_cue(talk: Conversation, cue: PlayedStep[CueAction]) -> str:
    """For a cue that missed its tool call."""
    if cue.tool_start is not None:
        return 'Put it straight after the line that leads to the tool call, or raise its "after".'
    return advice_for_an_unseen_call(talk, cue.action.tool)


def advice_for_an_unseen_call(talk: Conversation, tool: str) -> str:
    """The caller waited for a call of that tool, and learnt of none."""
    calls = tool_calls_of(talk)
    own = [each for each in calls if each.name == tool]
    if own and all(each.source not in _LIVE_SOURCES for each in own):
        return 'Spans and call records come too late for the caller. Give the tool a stand-in under "tools".'
    if own:
        return f"The agent called it at {talk.seconds(own[0].start)}."
    if hidden := [each.source for each in calls if each.name is None]:
        return " ".join(["A tool call was reported without its name.", *advice_on_sources(talk, *hidden)])
    why = blind_spot(talk, tool)
    return why[:1].upper() + why[1:]
