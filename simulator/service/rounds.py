"""Gives an experiment its next round. It needs only the database, so any process can do it."""

import asyncio
from collections.abc import Sequence

import structlog

from simulator.runs.plan.plan import Plan
from simulator.runs.plan.rounds import add_a_round
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CallResult, RunResult
from simulator.service.context import ServiceContext
from simulator.service.store import runs
from simulator.spec.errors import InputError

log = structlog.get_logger(__name__)


async def go_on(context: ServiceContext, plan: Plan, ended: Sequence[CallResult]) -> bool:
    """`ended` are all of the plan's calls. Returns False if the search is over, and the run may be concluded."""
    size = plan.size
    grown = plan.model_copy(update={name: list(getattr(plan, name)) for name in ("scenarios", "params", "designs")})
    try:
        if not await asyncio.to_thread(add_a_round, grown, ended):
            return False
        so_far = await asyncio.to_thread(_so_far, grown, ended)
    except Exception as error:  # it would fail again, and the run would never end
        log.error("run given up", run_id=plan.id, exc_info=error)
        why = str(error).rstrip(".") if isinstance(error, InputError) else "the service's log has the cause"
        await context.database.write(runs.give_up, plan.id, f"The next calls could not be planned: {why}.")
        return True
    if await context.database.write(runs.add_round, grown, size, so_far):
        log.info("round added", run_id=plan.id, target=grown.target, calls=grown.size - size)
        context.notifier.notify()
    return True


def _so_far(plan: Plan, ended: Sequence[CallResult]) -> RunResult:
    """What it has found, with nothing that reads as a verdict."""
    assert plan.experiment
    result = conclude(plan, ended)
    result.status, result.planned_calls = "running", plan.experiment.budget
    result.verdict, result.ended_at, result.thresholds, result.warnings = None, None, [], []
    return result
