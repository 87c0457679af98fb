"""Renders a local run's scenarios in the order of their calls, while the first calls are being placed."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping

import structlog

from simulator.processes import ChildDied
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.runner import Preparation, Runner
from simulator.runs.plan.plan import Plan
from simulator.spec.errors import InputError
from simulator.spec.targets import Target
from simulator.speech.unrendered import Unrendered

log = structlog.get_logger(__name__)

# Some faults show only in the audio, such as a voice that babbles. This much is rendered first, to refuse them at
# no cost. For Piper it is about 15 s of CPU.
_QUICK_CHARACTERS, _QUICK_SCENARIOS = 4000, 200


class RenderQueue:
    def __init__(self, plan: Plan, runner: Runner, observer: RunObserver) -> None:
        self.failure: str | None = None  # why a scenario was not rendered, once calls may have been placed
        self._plan, self._runner, self._observer = plan, runner, observer
        self._ready: list[asyncio.Future[Prepared]] = []  # by variant
        self._lines: dict[int, list[Unrendered]] = {}  # the same, for the latest round
        self._left: set[object] = set()  # those lines' keys
        self._total = 0
        self._rest: asyncio.Task[None] | None = None

    def of(self, variant: int) -> asyncio.Future[Prepared]:
        return self._ready[variant]

    @property
    def warnings(self) -> list[str]:
        return [warning for each in self._ready if each.done() for warning in each.result().warnings]

    async def begin(self, target: Target) -> None:
        """Takes up the plan's new scenarios, and returns when the first may be dialled. Raises InputError."""
        plan, first, shared = self._plan, len(self._ready), Preparation(self._plan, target)
        self._lines = dict(enumerate(await self._runner.check(shared, first), first))
        self._ready += [asyncio.get_running_loop().create_future() for _ in self._lines]
        self._left = {each.line.key for lines in self._lines.values() for each in lines}
        self._total = len(self._left)
        at_once = set(self._lines) if plan.is_rendered_ahead else {first, *_quick_among(self._lines)}
        later = [variant for variant in self._lines if variant not in at_once]
        await self._runner.check_files(shared, [plan.scenarios[variant] for variant in later])
        if self._total:
            self._observer.on_rendering(0, self._total)
        for variant in sorted(at_once):
            self._ready[variant].set_result(await self._render(variant, shared))
        self._rest = asyncio.create_task(self._render_the_rest(later, shared))

    async def close(self) -> None:
        if self._rest:
            self._rest.cancel()
            await asyncio.wait([self._rest])

    async def _render_the_rest(self, variants: Iterable[int], shared: Preparation) -> None:
        for variant in variants:
            try:
                prepared = await self._render(variant, shared)
            except Exception as error:  # the other calls are still worth having
                if isinstance(error, InputError | ChildDied):
                    self.failure = str(error)
                else:
                    log.error("rendering failed", run_id=self._plan.id, exc_info=error)
                    self.failure = f"ringtest failed with {type(error).__name__}"
                prepared = shared.unrenderable(self._plan.scenarios[variant], self.failure)
            self._ready[variant].set_result(prepared)

    async def _render(self, variant: int, shared: Preparation) -> Prepared:
        """A line at a time, so that progress shows, and a call with a setup hook waits for one line at most."""
        lines = [each.line for each in self._lines[variant]]
        try:
            for line in lines:
                if line.key in self._left and line.is_cacheable:
                    await self._runner.render_line(line, shared)
                    self._tick_off({line.key})
            return await self._runner.prepare_scenario(self._plan.scenarios[variant], shared)
        finally:
            self._tick_off({line.key for line in lines})

    def _tick_off(self, keys: set[object]) -> None:
        if keys & self._left:
            self._left -= keys
            self._observer.on_rendering(self._total - len(self._left), self._total)


def _quick_among(unrendered: Mapping[int, list[Unrendered]]) -> Iterator[int]:
    """The first of the variants that need no slow voice."""
    quick = [variant for variant, lines in unrendered.items() if not any(each.is_slow for each in lines)]
    lengths: dict[object, int] = {}
    for variant in quick[:_QUICK_SCENARIOS]:
        lengths |= {each.line.key: len(each.line.text) for each in unrendered[variant]}
        if sum(lengths.values()) > _QUICK_CHARACTERS:
            return
        yield variant
