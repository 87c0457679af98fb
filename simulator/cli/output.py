"""Where a command's result goes."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from simulator.report.junit import junit_xml
from simulator.report.terminal import print_result
from simulator.runs.result import EXIT_CODES, RunResult
from simulator.spec.errors import InputError, Problem


@dataclass(frozen=True)
class Output:
    as_json: bool
    junit: Path | None

    def clear(self) -> None:
        """Shows that the file can be written before any call is paid for, and leaves no stale verdict in it."""
        if self.junit is None:
            return
        try:
            self.junit.parent.mkdir(parents=True, exist_ok=True)
            self.junit.write_bytes(b"")
        except OSError as error:
            raise InputError(Problem(f"cannot write {self.junit}: {error.strerror}", "--junit")) from None

    def show(self, result: RunResult, folder: Path) -> int:
        """Returns the exit code."""
        if self.junit:
            self.junit.write_bytes(junit_xml(result))
        print_result(Console(stderr=self.as_json), result, folder)
        if self.as_json:
            sys.stdout.buffer.write(result.document().encode())
        return EXIT_CODES[result.verdict]
