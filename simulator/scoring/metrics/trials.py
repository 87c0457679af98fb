"""Revisions, and the trials of published protocols. A suite's own table has these figures in its own terms."""

from collections.abc import Iterator

from simulator.scoring.checks.revisions import review_revisions
from simulator.scoring.checks.trials import Marked, PartMark, marked_trials
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import rate
from simulator.scoring.observations import MetricReading


@rate(
    "line that revises", "Changes to a task that the agent applied and kept, while it went on with the task", "higher"
)
def revision_kept(talk: Conversation) -> Iterator[MetricReading]:
    for each in review_revisions(talk):
        if each.result.outcome:
            fault = each.message if each.result.has_failed else None
            yield MetricReading(int(not fault), each.at, each.result.step, fault)


@rate("trial with a rule for its timing", "Trials in which the agent's timing met the protocol's rule", "higher")
def trial_timing(talk: Conversation) -> Iterator[MetricReading]:
    for marked in marked_trials(talk):
        yield from _reading(marked, marked.timing)


@rate("trial whose content was marked", "Trials in which what the agent went on to do met the protocol", "higher")
def trial_content(talk: Conversation) -> Iterator[MetricReading]:
    for marked in marked_trials(talk):
        if not marked.is_scored:
            yield from _reading(marked, marked.content)


def _reading(marked: Marked, part: PartMark | None) -> Iterator[MetricReading]:
    if part and part.mark in ("passed", "failed"):
        fault = f"{marked.trial.name}: {part.why}" if part.mark == "failed" else None
        yield MetricReading(int(not fault), part.at, marked.step, fault)
