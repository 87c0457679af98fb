"""Where a command's result goes."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from simulator.report.brief import brief_of
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.progress import Detail, RunProgress
from simulator.report.terminal import print_result
from simulator.runs.results.result import EXIT_CODES, RunResult
from simulator.spec.errors import InputError, Problem


@dataclass
class Output:
    as_json: bool
    junit: Path | None
    summary: Path | None = None
    is_brief: bool = False
    is_verbose: bool = False
    _progress: RunProgress | None = field(default=None, init=False)

    @property
    def console(self) -> Console:
        """For people. Whoever asks for the brief reads both streams, and would get everything twice."""
        return Console(stderr=self.as_json or self.is_brief, quiet=self._is_quiet)

    @property
    def _is_quiet(self) -> bool:
        return self.is_brief and not self.is_verbose

    def progress(self, total: int | None, listens_at: str | None) -> RunProgress:
        detail: Detail = "none" if self._is_quiet else "every call" if self.is_verbose else "short"
        self._progress = RunProgress(Console(stderr=True), total, listens_at, detail)
        return self._progress

    def clear(self) -> None:
        """Checks that the files can be written before any call is paid for, and leaves no stale verdict."""
        for option, path, mode in (("--junit", self.junit, "w"), ("--summary", self.summary, "a")):
            try:
                if path:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.open(mode).close()
            except OSError as error:
                raise InputError(Problem(f"cannot write {path}: {error.strerror}", option)) from None

    def show(self, result: RunResult, folder: Path) -> int:
        """Returns the exit code."""
        try:
            if self.junit:
                self.junit.write_bytes(junit_xml(result))
            if self.summary:
                with self.summary.open("a", encoding="utf-8") as file:
                    file.write(markdown_summary(result))
        except OSError as error:
            result.add_error(f"The file of --junit or --summary could not be written: {error.strerror}.")
        if not self._is_quiet:
            above = self._progress.lines_printed if self._progress else 0
            print_result(self.console, result, folder, verbose=self.is_verbose, lines_above=above)
        if self.is_brief:
            sys.stdout.buffer.write(f"{brief_of(result, folder).model_dump_json(indent=2)}\n".encode())
        elif self.as_json:
            sys.stdout.buffer.write(result.document().encode())
        return EXIT_CODES[result.verdict]
