"""What a run is doing right now: a live display on a terminal, and a line for each call in a log."""

from collections import Counter
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text

from simulator.experiments.design import ExperimentSpec
from simulator.report.experiments.wording import describe_purpose, describe_spec, has_broken, why_broken
from simulator.report.terminal import plain, verdict_label
from simulator.report.text import count_of, describe_call
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.result import CallResult, RunResult
from simulator.spec.scenario.steps import Spoken

_MAX_LIVE_ROWS = 8
_PASSES_SHOWN_EVERY = 100


class RunProgress(Progress, RunObserver):
    def __init__(self, console: Console, total: int | None, listens_at: str | None = None) -> None:
        """A load run has no `total`, and few of its passes get a line."""
        self._listens_at = listens_at
        self._spec: ExperimentSpec | None = None
        self._summary: str | None = None
        self._calls_to: Counter[int] = Counter()  # by an experiment's target
        self._has_had_a_trial = False  # the plain calls that come first leave nothing to sum up
        self._live_calls: dict[str, str] = {}
        super().__init__(
            SpinnerColumn(),
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            refresh_per_second=5,
            disable=not console.is_terminal,
        )
        self._bar = self.add_task("Calling", total=total)

    def __enter__(self) -> Self:
        """The display waits for the first dial, since a download before it has a bar of its own."""
        return self

    def announce(self, spec: ExperimentSpec) -> None:
        """For an experiment, before its first dial."""
        self._spec = spec
        self.console.print(plain(describe_spec(spec)), soft_wrap=True)
        self.update(self._bar, total=spec.budget)

    def on_accepted(self, run: RunResult, url: str) -> None:
        self.update(self._bar, total=run.planned_calls)
        if run.experiment:
            self.announce(run.experiment)
        queued = "Queued" if run.experiment else f"{count_of(run.planned_calls, 'call')} queued"
        self.console.print(plain(f"{queued}: {url}"), soft_wrap=True)
        self.start()

    def on_round(self, so_far: RunResult) -> None:
        targets = range(len(self._spec.targets) if self._spec else 1)
        is_between_pairs = len({self._calls_to[each] for each in targets}) == 1
        if self._has_had_a_trial and is_between_pairs and so_far.summary and so_far.summary != self._summary:
            self._summary = so_far.summary
            self.console.print(plain(f"So far: {so_far.summary}", "bold"), soft_wrap=True)

    def on_dial(self, call: PlannedCall) -> None:
        self.start()
        self._show(call, "waiting" if self._listens_at else "dialling")
        if self._listens_at and call.index == 0 and not call.control_of:
            self.console.print(plain(f"Waiting for the agent to call {self._listens_at}"), soft_wrap=True)

    def on_progress(self, call: PlannedCall, step: int | None) -> None:
        line = None if step is None else call.scenario.steps[step]
        doing = f'{line.verb} "{line.text}"' if isinstance(line, Spoken) else line.verb if line else "answered"
        self._show(call, doing)

    def _show(self, call: PlannedCall, doing: str) -> None:
        which = ", again without the overlap" if call.control_of else ""
        self._live_calls[call.control_of or call.id] = f"{call.scenario.name}{which}: {doing}"

    def on_scored(self, result: CallResult, *, is_final: bool) -> None:
        self._live_calls.pop(result.id, None)
        self.advance(self._bar, int(is_final))
        count, total = round(self.tasks[0].completed), self.tasks[0].total
        if total is None and result.verdict == "pass" and count % _PASSES_SHOWN_EVERY != 1:
            return
        done = f"[{count}] " if total is None else f"[{count}/{total:.0f}] "
        if self._spec:
            self._has_had_a_trial |= self._spec.kind == "compare" or bool(result.design and result.design.aims)
            self._calls_to[result.design.target if result.design else 0] += 1
            self.console.print(Text.assemble(done, _experiment_line(result, self._spec)), soft_wrap=True)
            return
        misses = f", with {count_of(result.misses, 'finding')}" if result.misses else ""
        again = "" if is_final else ", to be placed again"
        about = plain(f" {describe_call(result)}, {result.duration_ms / 1000:.1f} s{misses}{again}")
        self.console.print(Text.assemble(done, verdict_label(result.verdict), about), soft_wrap=True)

    def on_warning(self, warning: str) -> None:
        self.console.print(plain(warning, "yellow"), soft_wrap=True)

    def get_renderable(self) -> RenderableType:
        live = list(self._live_calls.values())
        rows = [plain(f"  {' '.join(row.split())}", "dim") for row in live[:_MAX_LIVE_ROWS]]
        if len(live) > _MAX_LIVE_ROWS:
            rows.append(Text(f"  and {len(live) - _MAX_LIVE_ROWS} more", "dim"))
        return Group(super().get_renderable(), *rows)


def _experiment_line(call: CallResult, spec: ExperimentSpec) -> Text:
    """It has no verdict, since an experiment's calls fail on purpose."""
    about = plain(f"{describe_purpose(call, spec)}, {call.duration_ms / 1000:.1f} s")
    if has_broken(call):
        return Text.assemble(("BROKE ", "bold magenta"), about, plain(f": {why_broken(call)}"))
    return Text.assemble(about, ", cancelled" * (call.decided_by == "cancelled"))
