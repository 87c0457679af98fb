"""Which of a call's findings are the failures that a hunt looks for. To stop for a murmur, say, is none."""

from collections.abc import Iterator
from typing import NamedTuple

from simulator.experiments.readings import event_at, is_fit, lines_in, reply_at
from simulator.experiments.records import Symptom
from simulator.scoring.metrics.barge_in import backchannel_yield, barge_in_success, false_barge_in
from simulator.scoring.metrics.replies import answered
from simulator.scoring.metrics.wording import repeated_reply
from simulator.scoring.records import Finding, Score
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS

SILENCES: tuple[Symptom, ...] = ("goes_mute", "drops_reply")


class AgentFailure(NamedTuple):
    symptom: Symptom
    message: str
    step: int
    at_ms: float
    until_ms: float  # later than `at_ms` for a silence
    is_of_its_cue: bool = False  # no other step can be the cause

    def is_like(self, other: "AgentFailure") -> bool:
        """Only a later line tells a mute agent from one that dropped a reply."""
        return self.symptom == other.symptom or {self.symptom, other.symptom} <= set(SILENCES)


def failures_in(score: Score) -> list[AgentFailure]:
    findings = [each for each in score.findings if each.blame == "agent"] if is_fit(score) else []
    return sorted((failure for each in findings for failure in _failure(each, score)), key=lambda each: each.at_ms)


def _failure(finding: Finding, score: Score) -> Iterator[AgentFailure]:
    step, at_ms, message = finding.step or 0, finding.at_ms, finding.message
    next_line_ms = next((each.start_ms for each in lines_in(score) if each.step > step), None)
    speaks_again = any(each.start_ms > (next_line_ms or at_ms) for each in score.agent_speech)
    silence: Symptom = "drops_reply" if speaks_again else "goes_mute"
    until_ms = next_line_ms or score.duration_ms
    is_the_end = at_ms >= score.duration_ms if finding.metric is None else next_line_ms is None
    if finding.metric in (None, answered.name) and finding.is_fault and is_the_end and _has_left(score):
        yield AgentFailure("hangs_up", message, step, score.duration_ms, score.duration_ms)
    elif finding.metric == answered.name and finding.is_fault:
        yield AgentFailure(silence, message, step, at_ms, until_ms)
    elif finding.metric in (None, barge_in_success.name) and finding.is_fault:
        yield AgentFailure("talks_over", message, step, at_ms, at_ms, is_of_its_cue=finding.metric is not None)
    elif finding.metric == repeated_reply.name:
        yield AgentFailure("answers_twice", message, step, at_ms, at_ms)
    elif finding.metric in (backchannel_yield.name, false_barge_in.name) and _never_went_on(score, step):
        yield AgentFailure(silence, message, step, at_ms, until_ms, is_of_its_cue=True)


def _has_left(score: Score) -> bool:
    return score.end_reason in ("agent_hung_up", "transferred")


def _never_went_on(score: Score, step: int) -> bool:
    cue = event_at(score, step)
    if cue is None or cue.outcome != "yielded":
        return False
    if cue.agent_stop_ms is None:
        return True
    if {"cut", "discarded"}.isdisjoint(cue.evidence):  # a hunt aims at the ends of turns, so their timing shows nothing
        return False
    until_ms = next((line.start_ms or 0 for line in lines_in(score) if line.step > step), score.duration_ms)
    is_heard_out = until_ms - cue.agent_stop_ms >= REPLY_TIMEOUT_MS
    return is_heard_out and all(each.start_ms < cue.agent_stop_ms for each in reply_at(score, step).speech)
