"""What a run is doing right now: a live display on a terminal, and a mark for each call in a log.

No line says that a call passed, since a threshold may yet fail on it.
"""

import math
import time
from collections import Counter
from typing import Literal, Self

from rich.console import Console, Group, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text

from simulator.experiments.design import ExperimentSpec
from simulator.report.experiments.wording import describe_purpose, describe_spec, has_broken, why_broken
from simulator.report.redials import attempts_before, describe_doubt
from simulator.report.terminal.layout import TextRow, copied_row, height_of, plain, print_rows, row, verdict_label
from simulator.report.text import count_of, describe_call
from simulator.report.titles import title_of, title_of_a_doubt
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.result import CallResult, RunResult, Wait
from simulator.spec.scenario.steps import Spoken

Detail = Literal["none", "short", "every call"]

_MAX_LIVE_ROWS = 8
_FEW_CALLS = 3  # each gets a line
_MOST_LINES_WHILE_GREEN = 6
_MOST_MARKS = 50
_MARK_EVERY_OF_A_LOAD = 100  # calls
_LONGEST_SILENCE_S = 60  # CI services end a job that prints nothing for some minutes
_QUICK_RENDERING_S = 1  # a terminal shows none of it
_RENDERING_LINES_AFTER_S = (10, 50)  # of silence in a log, before each. Marks follow them.
_MARKS = {"pass": ".", "fail": "F", "error": "E", "inconclusive": "?"}


class RunProgress(Progress, RunObserver):
    def __init__(
        self, console: Console, total: int | None, listens_at: str | None = None, detail: Detail = "short"
    ) -> None:
        """A load run has no `total`."""
        self.lines_printed = 0
        self._listens_at, self._detail = listens_at, detail
        self._is_red = False  # a call has failed, or ended in an error
        self._told: set[tuple[str, str]] = set()  # each scenario's troubles that have had a line
        self._redials_told: Counter[str] = Counter()  # by call
        self._is_in_marks = False  # the cursor is at the end of a line of them
        self._marked_at, self._marked_up_to = time.monotonic(), ""
        self._spec: ExperimentSpec | None = None
        self._summary: str | None = None
        self._calls_to: Counter[int] = Counter()  # by an experiment's target
        self._has_had_a_trial = False  # the plain calls that come first leave nothing to sum up
        self._live_calls: dict[str, str] = {}
        self._is_calling = False
        self._rendering = ""  # how far it is
        self._rendering_since, self._rendering_lines = 0.0, 0
        self._wait: Wait | None = None
        super().__init__(
            SpinnerColumn(),
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            refresh_per_second=5,
            disable=not console.is_terminal or detail == "none",
        )
        self._bar = self.add_task("Calling", total=total)

    def __enter__(self) -> Self:
        """The display waits for the first line or dial, since a download before it has a bar of its own."""
        return self

    def stop(self) -> None:
        """Rich's own leaves an empty line in a log."""
        self._end_marks()
        if not self.disable:
            self.live.stop()

    def announce(self, spec: ExperimentSpec) -> None:
        """For an experiment, before its first dial."""
        self._spec = spec
        if self._detail != "none":
            self._print(row(describe_spec(spec)))
        self.update(self._bar, total=spec.budget)

    def on_accepted(self, run: RunResult, url: str) -> None:
        self.update(self._bar, total=run.planned_calls)
        if run.experiment:
            self.announce(run.experiment)
        queued = "Queued" if run.experiment else f"{count_of(run.planned_calls, 'call')} queued"
        self._print(copied_row(f"{queued}: {url}"))
        self._start_calling()

    def _start_calling(self) -> None:
        self._is_calling = True
        self.start()

    def on_waiting(self, wait: Wait | None) -> None:
        self._wait = wait

    def on_rendering(self, done: int, total: int) -> None:
        now = time.monotonic()
        if not done:
            self._rendering_since = self._marked_at = now
        self._rendering = f"Rendering the caller's speech: {done} of {count_of(total, 'line')}" * (done < total)
        self.start()
        if self.console.is_terminal or self._detail == "none" or done == total:
            return
        silent_s, line = now - self._marked_at, row(self._rendering)
        waits_s = _RENDERING_LINES_AFTER_S[self._rendering_lines :]
        if waits_s and silent_s >= waits_s[0] and self._has_room_for(line):
            self._rendering_lines += 1
            self._print(line)
        elif silent_s > _LONGEST_SILENCE_S:
            self._mark("~")

    def on_round(self, so_far: RunResult) -> None:
        targets = range(len(self._spec.targets) if self._spec else 1)
        is_between_pairs = len({self._calls_to[each] for each in targets}) == 1
        if self._has_had_a_trial and is_between_pairs and so_far.summary and so_far.summary != self._summary:
            self._summary = so_far.summary
            self._print(row(f"So far: {so_far.summary}", "bold"))

    def on_dial(self, call: PlannedCall) -> None:
        self._start_calling()
        self._show(call, "waiting" if self._listens_at else "dialling")
        if self._listens_at and call.index == 0 and not call.control_of:
            self._print(copied_row(f"Waiting for the agent to call {self._listens_at}"))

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
        if self._detail == "none":
            return
        count, total = round(self.tasks[0].completed), self.tasks[0].total
        done = Text(f"[{count}] " if total is None else f"[{count}/{total:.0f}] ")
        if self._spec:
            self._has_had_a_trial |= self._spec.kind == "compare" or bool(result.design and result.design.aims)
            self._calls_to[result.design.target if result.design else 0] += 1
            self._print(TextRow(done, _experiment_line(result, self._spec)))
            return
        # A service tells only of calls that have ended.
        number = result.id.partition(".")[0]
        attempts = [*attempts_before(result)[self._redials_told[number] :], *[result] * (not is_final)]
        for attempt in attempts:
            self._redials_told[number] += 1
            self._tell_of_a_redial(done, attempt)
        if is_final:
            self._redials_told.pop(number, None)
            self._tell_of_an_ending(done, result, count, total)

    def _tell_of_a_redial(self, done: Text, attempt: CallResult) -> None:
        """Where there is no room, the run's answer counts them."""
        title = title_of_a_doubt(attempt)
        reasons = [describe_doubt(attempt)] * (self._is_news(attempt, title) or self._detail == "every call")
        for why in (*reasons, f"{title}."):
            line = TextRow(done, plain(f"{describe_call(attempt)} is placed again: {why}", "yellow"))
            if self._has_room_for(line):
                self._print(line)
                return

    def _tell_of_an_ending(self, done: Text, call: CallResult, count: int, total: float | None) -> None:
        line, is_wanted = TextRow(done, _call_line(call)), total is not None and total <= _FEW_CALLS
        if call.verdict in ("fail", "error"):
            self._is_red = True
            is_wanted |= self._is_news(call, _trouble_of(call))
        if self._detail == "every call" or (is_wanted and self._has_room_for(line)):
            self._print(line)
        elif not self.console.is_terminal:
            self._marked_up_to = done.plain
            every = _MARK_EVERY_OF_A_LOAD if total is None else max(1, math.ceil(total / _MOST_MARKS))
            if (count - 1) % every == 0 or time.monotonic() > self._marked_at + _LONGEST_SILENCE_S:
                self._mark(_MARKS[call.verdict])

    def _is_news(self, call: CallResult, trouble: str) -> bool:
        key = ("" if call.verdict == "error" else call.scenario, trouble)  # an outage is the same in every scenario
        is_news = key not in self._told
        self._told.add(key)
        return is_news

    def _has_room_for(self, line: TextRow) -> bool:
        """A line of marks may follow it."""
        is_unbounded = self._is_red or self._detail == "every call"
        return is_unbounded or self.lines_printed + height_of(self.console, [line]) < _MOST_LINES_WHILE_GREEN

    def _mark(self, mark: str) -> None:
        self.lines_printed += not self._is_in_marks
        self._is_in_marks, self._marked_at = True, time.monotonic()
        self.console.print(Text(mark), end="")

    def _end_marks(self) -> None:
        if self._is_in_marks:
            self.console.print(Text(f" {self._marked_up_to}".rstrip()))
            self._is_in_marks = False

    def _print(self, line: TextRow) -> None:
        self._end_marks()
        print_rows(self.console, [line])
        self.lines_printed += height_of(self.console, [line])
        self._marked_at = time.monotonic()

    def on_warning(self, warning: str) -> None:
        self._print(row(warning, "yellow"))

    def get_renderable(self) -> RenderableType:
        live = list(self._live_calls.values())
        rows = [plain(f"  {' '.join(row.split())}", "dim") for row in live[:_MAX_LIVE_ROWS]]
        if len(live) > _MAX_LIVE_ROWS:
            rows.append(Text(f"  and {len(live) - _MAX_LIVE_ROWS} more", "dim"))
        if self._wait:
            rows.append(plain(f"  Waiting for {self._wait}", "dim"))
        is_slow = time.monotonic() >= self._rendering_since + _QUICK_RENDERING_S
        rendering = [Text(self._rendering)] if self._rendering and is_slow else []
        return Group(*[super().get_renderable()] * self._is_calling, *rows, *rendering)


def _call_line(call: CallResult) -> Text:
    about = f"{describe_call(call)}, {call.duration_ms / 1000:.1f} s"
    if call.verdict == "pass":
        return plain(about + f", with {count_of(call.misses, 'finding')}" * bool(call.misses))
    return Text.assemble(verdict_label(call.verdict), plain(f" {about}: {_trouble_of(call)}"))


def _trouble_of(call: CallResult) -> str:
    against = (each for each in call.findings if each.caused_by is None and call.verdict == "fail")
    first = min(against, key=lambda each: (not each.is_fault, each.blame != "agent"), default=None)
    return title_of(call, first) if first else title_of_a_doubt(call)


def _experiment_line(call: CallResult, spec: ExperimentSpec) -> Text:
    """It has no verdict, since an experiment's calls fail on purpose."""
    about = plain(f"{describe_purpose(call, spec)}, {call.duration_ms / 1000:.1f} s")
    if has_broken(call):
        return Text.assemble(("BROKE ", "bold magenta"), about, plain(f": {why_broken(call)}"))
    return Text.assemble(about, ", cancelled" * (call.decided_by == "cancelled"))
