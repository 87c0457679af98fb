"""Renders, places and scores single calls. The command line and the service differ only in how they drive it."""

import asyncio
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import structlog

from simulator.caller.script import Script
from simulator.caller.tape import RECORDING_FILE, Ending, Tape
from simulator.engine.engine import Engine, OnProgress
from simulator.engine.messages import CallOrder
from simulator.processes import WorkerPool
from simulator.runs.plan import Plan, PlannedCall
from simulator.runs.prepare import Prepared, prepare_all
from simulator.runs.result import CallResult, call_path
from simulator.scoring.hearing import Rules, score_folder
from simulator.scoring.score import score_without_audio
from simulator.spec.models import Models
from simulator.spec.targets import Target
from simulator.transports.base import Dialling

log = structlog.get_logger(__name__)

CANCELLED = Ending("cancelled", "The run was cancelled.")


def is_placed_again(call: PlannedCall, result: CallResult, thresholded: Collection[str]) -> bool:
    """Never after a miss that a threshold allows, or retries would hide it."""
    has_a_miss = any(finding.is_fault or finding.metric in thresholded for finding in result.findings)
    is_open = result.verdict == "inconclusive" and result.end_reason != "cancelled" and not has_a_miss
    return is_open and call.attempt <= call.scenario.retries


def keep_attempt(result: CallResult, run_folder: Path) -> None:
    """One that is placed again leaves the result, and stays beside its recording."""
    with suppress(OSError):
        (run_folder / call_path(result.id) / "attempt.json").write_text(result.model_dump_json(indent=2), "utf-8")


class DialPacer:
    """Spaces dials evenly, since a trunk counts a burst against its limit."""

    def __init__(self, calls_per_second: float | None) -> None:
        self._interval_s = 1 / calls_per_second if calls_per_second else 0.0
        self._next_dial = 0.0

    async def wait(self, stop: asyncio.Future[Ending]) -> None:
        now = asyncio.get_running_loop().time()
        turn = max(now, self._next_dial)
        self._next_dial = turn + self._interval_s
        if turn > now:
            await asyncio.wait([stop], timeout=turn - now)


class Runner:
    def __init__(self, models: Models | None = None) -> None:
        self._models = models or Models()
        self._engine = Engine()
        self.dialer = self._engine.dialer
        self._renderer = WorkerPool(1)
        self._scorers = WorkerPool(max(1, (os.cpu_count() or 2) - 1))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._engine.close()
        await self._renderer.close()
        await self._scorers.close()

    async def prepare(self, plan: Plan, target: Target) -> list[Prepared]:
        """One for each of the plan's scenarios. Raises InputError for a voice, file or model that cannot be used."""
        self._engine.warm_up(target)
        prepared = await self._renderer.run(prepare_all, plan, target.line_rates, self._models)
        await self._engine.warm_up(target).wait()
        return prepared

    async def place(
        self,
        call: PlannedCall,
        scripts: Mapping[int, Script],
        target: Target,
        run_folder: Path,
        stop: asyncio.Future[Ending],
        on_progress: OnProgress = lambda step: None,
    ) -> Tape:
        folder = run_folder.absolute() / call_path(call.id)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            as_tones = target.dtmf == "tones"
            orders = {rate: CallOrder(call.id, script, call.seed, folder, as_tones) for rate, script in scripts.items()}
            dialling = Dialling(call.run_id, call.id, call.scenario.name)
            tape = await self._engine.place(target, dialling, orders, stop, on_progress)
            tape.save(folder)
        except OSError as error:
            tape = Tape(
                rate=min(scripts), ending=Ending("simulator_error", f"The call failed on this machine: {error}")
            )
        return tape

    async def score(self, call: PlannedCall, tape: Tape, rules: Rules, run_folder: Path) -> CallResult:
        path, ended_at = call_path(call.id), datetime.now(UTC)
        try:
            score = await self._scorers.run(score_folder, run_folder.absolute() / path, tape, rules)
        except Exception as error:  # the other calls of the run are still worth having
            log.exception("scoring failed", call_id=call.id)
            failure = Ending("simulator_error", f"The call could not be scored: {type(error).__name__}: {error}")
            score = score_without_audio(Tape(rate=tape.rate, ending=failure))
        return CallResult(
            id=call.id,
            scenario=call.scenario.name,
            persona=call.scenario.persona.name,
            params=call.params,
            seed=call.seed,
            attempt=call.attempt,
            ended_at=ended_at,
            recording=(path / RECORDING_FILE).as_posix() if (run_folder / path / RECORDING_FILE).exists() else None,
            **dict(score),
        )
