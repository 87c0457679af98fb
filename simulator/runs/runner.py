"""Renders, places and scores single calls. The command line and the service differ only in how they drive it."""

import asyncio
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import structlog

from simulator.caller.script import Script
from simulator.caller.tape import RECORDING_FILE, Ending, Tape
from simulator.engine.engine import Engine, OnProgress
from simulator.engine.messages import CallOrder
from simulator.processes import WorkerPool
from simulator.runs.plan import PlannedCall
from simulator.runs.result import CallResult
from simulator.scoring.floor import Floor
from simulator.scoring.score import score_call, score_folder
from simulator.spec.scenario import Scenario
from simulator.spec.target import Target
from simulator.speech.render import render_script

log = structlog.get_logger(__name__)

CANCELLED = Ending("cancelled", "The run was cancelled.")


def call_path(call_id: str) -> Path:
    return Path("calls", call_id)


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
    def __init__(self) -> None:
        self._engine = Engine()
        self._renderer = WorkerPool(1)
        self._scorers = WorkerPool(max(1, (os.cpu_count() or 2) - 1))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._engine.close()
        await self._renderer.close()
        await self._scorers.close()

    async def render(self, scenario: Scenario, target: Target) -> Script:
        """Raises InputError for a voice or a file that cannot be used."""
        self._engine.warm_up(target)
        script = await self._renderer.run(render_script, scenario, target.line_rate)
        await self._engine.warm_up(target).wait()
        return script

    async def place(
        self,
        call: PlannedCall,
        script: Script,
        target: Target,
        run_folder: Path,
        stop: asyncio.Future[Ending],
        on_progress: OnProgress = lambda step: None,
    ) -> Tape:
        folder = run_folder.absolute() / call_path(call.id)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tape = await self._engine.place(target, CallOrder(call.id, script, call.seed, folder), stop, on_progress)
            tape.save(folder)
        except OSError as error:
            tape = Tape(rate=script.rate, ending=Ending("simulator_error", f"The call failed on this machine: {error}"))
        return tape

    async def score(self, call: PlannedCall, tape: Tape, run_folder: Path) -> CallResult:
        path, ended_at = call_path(call.id), datetime.now(UTC)
        try:
            score = await self._scorers.run(score_folder, run_folder.absolute() / path, tape, call.waived)
        except Exception as error:  # the other calls of the run are still worth having
            log.exception("scoring failed", call_id=call.id)
            failure = Ending("simulator_error", f"The call could not be scored: {type(error).__name__}: {error}")
            score = score_call(Floor(Tape(rate=tape.rate, ending=failure), []), ())
        return CallResult(
            id=call.id,
            scenario=call.scenario.name,
            persona=call.scenario.persona.name,
            seed=call.seed,
            ended_at=ended_at,
            recording=(path / RECORDING_FILE).as_posix() if (run_folder / path / RECORDING_FILE).exists() else None,
            **dict(score),
        )
