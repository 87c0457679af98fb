"""What lists and alerts say of a run that has ended. It is drawn once, from its calls, and outside any transaction.

To draw it again after the causes have been reworded or regrouped, a migration sets `runs.outcome` to null.
"""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
import structlog
from more_itertools import map_reduce

from simulator.report.causes import Cause, causes_of
from simulator.report.reasons import reasons_for
from simulator.report.text import describe_statuses, describe_threshold, one_line, printable
from simulator.runs.results.breaches import call_statuses
from simulator.runs.results.result import CallResult, RunResult
from simulator.service.store import calls, failures, runs
from simulator.service.store.database import Database, DatabaseDown
from simulator.service.store.failures import FaultInRun, Occurrence
from simulator.service.store.runs import RunOutcome

log = structlog.get_logger(__name__)

# Each scenario asks for its own words and tasks. Any other fault is the same in whichever scenario it shows.
_OF_ONE_SCENARIO = ("expectation", "dialogue_completed", "task_verified", "revision_kept")
_LONGEST_TITLE = 120
_AT_A_TIME = 100


class RunDigest(NamedTuple):
    outcome: RunOutcome
    faults: dict[str, FaultInRun]  # by the id that each has from run to run
    reasons: list[str]  # for an alert, and so only of a schedule's run
    what_to_do: str | None  # about its first cause


def digest_of(result: RunResult) -> RunDigest:
    causes, statuses = causes_of(result), call_statuses(result).values()
    if result.status == "cancelled":  # what it left unmeasured says nothing of the agent
        causes = [each for each in causes if each.verdict != "inconclusive"]
    titles = list(dict.fromkeys(each.title for each in causes))
    outcome = RunOutcome(
        calls=Counter(statuses),
        summary=describe_statuses(statuses),
        cause=one_line(titles[0], _LONGEST_TITLE) if titles else None,
        other_causes=len(titles[1:]),
    )
    return RunDigest(
        outcome,
        faults={} if result.experiment else _faults(result, causes),  # which provokes the agent on purpose
        reasons=_reasons(result, causes) if result.schedule else [],
        what_to_do=printable(causes[0].what_to_do) if causes and causes[0].what_to_do else None,
    )


def _reasons(result: RunResult, causes: Sequence[Cause]) -> list[str]:
    is_down = bool(causes) and causes[0].kind in ("run", "unreachable")
    found = [printable(result.summary)] if result.summary and not is_down else []  # by an experiment
    return [*found, *(each for each in reasons_for(result) if not any(each in text for text in found))]


def _faults(result: RunResult, causes: Sequence[Cause]) -> dict[str, FaultInRun]:
    by_id, found = {call.id: call for call in result.calls}, {}
    for subject, own in map_reduce(causes, lambda cause: _subject_of(cause, by_id)).items():
        names = {by_id[call].scenario for cause in own for call in cause.calls} | {cause.scenario for cause in own}
        found[subject] = FaultInRun(_occurrence_of(own), sorted(filter(None, names)))
    return found


def _subject_of(cause: Cause, calls: Mapping[str, CallResult]) -> str:
    fault: list[object] = [cause.title]
    if cause.about in _OF_ONE_SCENARIO:
        findings = calls[cause.worst.call].findings if cause.worst else []
        step = next((each.step for each in findings if each.check and each.message == cause.detail), None)
        fault += [cause.scenario, step]
    return hashlib.sha256(json.dumps(fault).encode()).hexdigest()[:16]


def _occurrence_of(causes: Sequence[Cause]) -> Occurrence:
    cause = causes[0]
    return Occurrence(
        severity=cause.verdict,
        message=cause.detail,
        call_id=cause.worst.call if cause.worst else None,
        at_ms=cause.worst.at_ms if cause.worst else None,
        title=cause.title,
        about=cause.about,
        what_to_do=cause.what_to_do,
        thresholds=list(dict.fromkeys(describe_threshold(limit) for each in causes for limit in each.thresholds)),
    )


def keep_digest(connection: sa.Connection, result: RunResult, digest: RunDigest) -> None:
    if runs.keep_outcome(connection, result.id, digest.outcome):
        failures.replace(connection, result, digest.faults)


class DigestBacklog:
    """The runs that have ended and have no outcome, as after an upgrade. Any worker may take any of them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unreadable: set[str] = set()

    async def clear(self) -> None:
        while waiting := await self._database.read(runs.without_an_outcome, _AT_A_TIME, self._unreadable):
            for run_id in waiting:
                try:
                    await self._digest(run_id)
                except DatabaseDown:
                    raise
                except Exception:  # one run must not hold up all the older ones
                    log.exception("the cause of a run cannot be worked out", run_id=run_id)
                    self._unreadable.add(run_id)

    async def _digest(self, run_id: str) -> None:
        if result := await self._database.read(runs.heading, run_id):
            result.calls = await self._database.read(calls.for_judging, run_id)
            await self._database.write(keep_digest, result, await asyncio.to_thread(digest_of, result))
