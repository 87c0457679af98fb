"""Where a command's result goes."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.terminal import print_result
from simulator.runs.results.result import EXIT_CODES, RunResult
from simulator.spec.errors import InputError, Problem


@dataclass(frozen=True)
class Output:
    as_json: bool
    junit: Path | None
    summary: Path | None = None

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
        print_result(Console(stderr=self.as_json), result, folder)
        if self.as_json:
            sys.stdout.buffer.write(result.document().encode())
        return EXIT_CODES[result.verdict]
