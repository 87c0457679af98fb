"""Queries for the run, call or finding that a URL names. Each finds it, or refuses with a 404."""

import sqlalchemy as sa

from simulator.runs.results.result import CallResult, RunResult
from simulator.service.http.problems import ProblemError
from simulator.service.store import calls, runs
from simulator.service.store.database import Row

_NO_SUCH_RUN = "There is no run with this id."


def run(connection: sa.Connection, run_id: str) -> Row:
    if (found := runs.find(connection, run_id)) is None:
        raise ProblemError(404, _NO_SUCH_RUN)
    return found


def heading(connection: sa.Connection, run_id: str) -> RunResult:
    if (found := runs.heading(connection, run_id)) is None:
        raise ProblemError(404, _NO_SUCH_RUN)
    return found


def result_for_judging(connection: sa.Connection, run_id: str) -> RunResult:
    result = heading(connection, run_id)
    result.calls = calls.for_judging(connection, run_id)
    return result


def call(connection: sa.Connection, run_id: str, call_id: str) -> CallResult:
    if (found := calls.find(connection, run_id, call_id)) is None:
        raise ProblemError(404, "This run has no such call, or the call has not ended.")
    return found


def finding(found: CallResult, number: str) -> int:
    count = len(found.findings)
    if number not in map(str, range(count)):
        raise ProblemError(404, f"The call has {count} findings, which count from 0.")
    return int(number)
