"""Whether the caller got what it called for."""

from collections.abc import Iterator

from simulator.scoring.checks.dialogues import judge_dialogues
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import rate
from simulator.scoring.observations import MetricReading


@rate("respond or improvise step", "Dialogues that reached their until", "higher")
def dialogue_completed(talk: Conversation) -> Iterator[MetricReading]:
    for check in judge_dialogues(talk):
        if check.is_met is not None:
            yield MetricReading(int(check.is_met), check.at, check.action.step, None if check.is_met else check.message)


@rate("call with a verify hook", "Calls whose task that hook found done", "higher")
def task_verified(talk: Conversation) -> Iterator[MetricReading]:
    found = talk.tape.verification
    if found and found.passed is not None:
        said = f": {found.message}" if found.message else "."
        fault = None if found.passed else f'The verify hook "{found.hook}" did not find the task done{said}'
        yield MetricReading(int(found.passed), talk.tape.length, None, fault)
