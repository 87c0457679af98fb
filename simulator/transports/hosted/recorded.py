"""The tool calls and the caller's words in a platform's record, and their place on the tape's clock."""

from dataclasses import dataclass, field, replace

from simulator.audio.samples import Samples
from simulator.tape.inside import MAX_TOOL_CALLS, Arguments, HeardWords, Inside, ToolCall, ToolOutcome, ToolSource
from simulator.tape.tape import Tape
from simulator.transports.base import MAX_NOTES

# No platform says where in the audio its clock starts. It is taken to start at the answer, give or take this allowance
# and the difference between the platform's length of the call and ours. The allowance is assumed, not measured.
_CLOCK_ALLOWANCE_S = 1
_MOST_ERROR_FOR_WORDS_S = 3  # beyond it, words could be put under the wrong line
_MAX_NAME_CHARACTERS, _MAX_TEXT_CHARACTERS = 200, 10_000
_MAX_SECONDS = 10**6


@dataclass
class RecordedTool:
    name: str
    args: Arguments | None
    earliest_s: float  # it started between these two
    latest_s: float
    end_s: float | None = None
    outcome: ToolOutcome | None = None


@dataclass
class Recorded:
    """Its times are in seconds from the platform's start of the call."""

    length_s: float | None
    tools: dict[str, RecordedTool] = field(default_factory=dict)  # by id
    words: list[tuple[float | None, str]] = field(default_factory=list)  # each with a moment late in its speech
    gap: str = ""  # why some of the call may be missing from it
    advice: str = ""  # how to close that gap

    def end_tool(self, call_id: object, end_s: float | None, outcome: ToolOutcome | None) -> None:
        if tool := self.tools.get(str(call_id)):
            tool.end_s, tool.outcome = end_s, outcome

    def placed(self, tape: Tape, platform: str) -> Inside:
        error_s = _CLOCK_ALLOWANCE_S + abs((self.length_s or 0) - (tape.length - tape.answered_at) / tape.rate)

        def at(time_s: float) -> Samples:
            return tape.answered_at + round(time_s * tape.rate)

        inside = Inside(transcript_gap=self.gap)
        source = ToolSource("call_record", True, gap=f"{self.gap}. {self.advice}" if self.gap else "")
        for call_id, tool in list(self.tools.items())[:MAX_TOOL_CALLS]:
            start = at((tool.earliest_s + tool.latest_s) / 2)
            end = None if tool.end_s is None else max(start, at(tool.end_s))
            uncertainty = round((error_s + abs(tool.latest_s - tool.earliest_s) / 2) * tape.rate)
            name, short_id = tool.name[:_MAX_NAME_CHARACTERS], call_id[:_MAX_NAME_CHARACTERS]
            call = ToolCall("call_record", name, tool.args, start, end, tool.outcome, short_id, uncertainty)
            inside.tool_calls.append(call)
        if len(self.tools) > MAX_TOOL_CALLS:
            source = replace(source, gap=f"there were over {MAX_TOOL_CALLS:,} tool calls")
        inside.tool_sources.append(source)
        for time_s, text in self.words[:MAX_NOTES]:
            if time_s is None:
                inside.transcript_gap = f"some words in {platform}'s record have no time"
            else:
                inside.transcripts.append(HeardWords("call_record", text[:_MAX_TEXT_CHARACTERS], at(time_s)))
        if len(self.words) > MAX_NOTES:
            inside.transcript_gap = f"{platform}'s record has over {MAX_NOTES:,} of the caller's turns"
        elif error_s > _MOST_ERROR_FOR_WORDS_S:
            inside.transcript_gap = f"the times in {platform}'s record may be {error_s:.0f} s off"
        return inside


def seconds(value: object) -> float:
    if not isinstance(value, int | float) or not abs(value) < _MAX_SECONDS:
        raise ValueError("it is not a time")
    return value
