"""Reads times off a scored call. What each line and cue led to is the scorer's judgement."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from simulator.experiments.design import Aim, Placed
from simulator.scoring.records import Event, Score, Speech
from simulator.scoring.rules.verdicts import RULES

_UNFIT = {rule.reason for rule in RULES if rule.keeps == "nothing"}
_LINES = ("say", "dtmf")


@dataclass(frozen=True)
class LineAndReply:
    """A line of the caller's, and the agent's speech until the next. The greeting has no line."""

    line: Event | None
    speech: list[Speech]

    @property
    def line_end(self) -> float:
        return (self.line.end_ms or 0) if self.line else 0

    @property
    def onset(self) -> float | None:
        """None if the agent was silent, or already speaking."""
        return self.speech[0].start_ms if self.speech and self.speech[0].start_ms >= self.line_end else None

    @property
    def latency_ms(self) -> float | None:
        is_a_reply = self.line is None or self.line.outcome == "answered"
        return self.onset - self.line_end if is_a_reply and self.onset is not None else None

    @property
    def length_ms(self) -> float:
        return self.speech[-1].end_ms - self.speech[0].start_ms if self.speech else 0

    @property
    def pauses(self) -> list[tuple[float, float]]:
        return [(before.end_ms, after.start_ms) for before, after in pairwise(self.speech)]


def is_fit(score: Score) -> bool:
    """Not if it broke, or if ringtest or the line may have caused what the agent did."""
    return score.decided_by not in _UNFIT


def event_at(score: Score, step: int) -> Event | None:
    """None if that step was not played."""
    return next((each for each in score.events if each.step == step and each.start_ms is not None), None)


def trials_in(call: Placed) -> Iterator[tuple[Aim, Event]]:
    for aim in call.design.aims if is_fit(call.score) else ():
        if event := event_at(call.score, aim.step):
            yield aim, event


def lines_in(score: Score) -> list[Event]:
    return [each for each in score.events if each.kind in _LINES and each.start_ms is not None]


def reply_at(score: Score, step: int) -> LineAndReply:
    """That of the last line at or before the step."""
    lines = lines_in(score)
    line = next((each for each in reversed(lines) if each.step <= step), None)
    until = next((each.start_ms or 0 for each in lines if each.step > step), score.duration_ms)
    since = (line.end_ms or 0) if line else 0
    return LineAndReply(line, [each for each in score.agent_speech if each.end_ms > since and each.start_ms < until])


def ms(duration: float) -> str:
    """As a scenario writes it."""
    return f"{round(duration)}ms"
