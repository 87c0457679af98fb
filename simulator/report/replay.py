"""What a replay made, and the original call beside the new one."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from simulator.replays.replay import Replay, ReplayTurn
from simulator.replays.what_went_wrong import clock
from simulator.report.terminal import plain, table, verdict_label
from simulator.report.text import describe_finding
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Event, Score

_MAX_FINDINGS = 10
_QUOTED_CHARACTERS = 110


def print_replay(console: Console, made: Replay) -> None:
    if made.error or made.original_verdict is None:
        console.print(plain(f"Not replayed: {made.error}", "red"), soft_wrap=True)
        return
    lines = [Text.assemble(plain(f"The original call, {made.source}: "), verdict_label(made.original_verdict))]
    if found := made.agent_channel:
        lines.append(plain(f"  The agent is on the {found.channel}: {', '.join(found.reasons)}.", "dim"))
    lines += [plain(f"  {describe_finding(finding)}") for finding in made.findings[:_MAX_FINDINGS]]
    if (more := len(made.findings) - _MAX_FINDINGS) > 0:
        lines.append(plain(f"  and {more} more"))
    lines += [plain(f"  Warning: {warning}", "yellow") for warning in made.warnings]
    pieces = "1 line or cue" if len(made.turns) == 1 else f"{len(made.turns)} lines and cues"
    thresholds = f", and thresholds on {', '.join(made.thresholds)}" if made.thresholds else ""
    lines.append(plain(f"  Wrote {made.scenario}: {pieces}{thresholds}." if made.scenario else "  Not kept.", "dim"))
    console.print(Text("\n").join(lines), soft_wrap=True)


def print_side_by_side(console: Console, made: Replay, call: CallResult) -> None:
    shown = table("At", f"{made.name}: the caller", "The agent then", "The agent now", text_columns=4)
    shown.show_lines = True
    for turn in made.turns:
        old = made.original
        then = _reaction(old, [event for event in old.events if event.step == turn.original_step]) if old else plain("")
        now = [event for event in call.events if _is_of(event, turn)]
        said = plain(f"{turn.kind}: {_short(turn.text)}")
        shown.add_row(clock(turn.start_ms) if old else "", said, then, _reaction(call, now))
    console.print()
    console.print(shown)


def _is_of(event: Event, turn: ReplayTurn) -> bool:
    return (event.step, event.rule, event.kind) == (turn.step, turn.rule, turn.kind)


def _reaction(score: Score, events: Sequence[Event]) -> Text:
    """What the agent did after the last of these events, which are the tries of one step."""
    if not events:
        return plain("not reached", "dim")
    event = events[-1]
    if event.start_ms is None:
        return plain(str(event.outcome).replace("_", " "), "dim")
    start_ms = event.start_ms
    spoken = (each.start_ms for each in score.events if each.start_ms and each.text and each.kind != "respond")
    until_ms = next((ms for ms in spoken if ms > start_ms), score.duration_ms)
    speech = [each for each in score.agent_speech if start_ms <= each.start_ms < until_ms]
    outcome = (event.outcome or "").replace("_", " ")
    if event.agent_stop_ms is not None:
        outcome += f" after {(event.agent_stop_ms - start_ms) / 1000:.2f} s"
    elif event.outcome == "answered" and speech:
        outcome += f" after {(speech[0].start_ms - (event.end_ms or 0)) / 1000:.2f} s"
    against = (each for each in score.findings if each.blame == "agent" and start_ms <= each.at_ms < until_ms)
    faults = [plain(_short(each.message), "red") for each in against]
    words = _short(" ".join(each.text for each in speech if each.text))
    return Text("\n").join(filter(None, [plain(outcome, "bold"), *faults, plain(words)]))


def _short(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}..."
