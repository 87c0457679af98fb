"""Shows a test with no verdict apart from those that passed and those that failed, in the terminal and in JUnit."""

from __future__ import annotations

import os
from typing import Any

import pytest

from pytest_ringtest.outcomes import NO_VERDICT, RUNS

_STATUSES = {
    "inconclusive": ("inconclusive", "?", ("INCONCLUSIVE", {"yellow": True})),
    "error": ("error", "E", ("ERROR", {"red": True})),
}
_COLOURS = {"pass": "green", "fail": "red", "error": "red"}


class SessionSummary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._runs: list[tuple[str, str | None, str, str | None]] = []
        self._has_no_verdict = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._runs += [(report.nodeid, verdict, headline, url) for verdict, headline, url in getattr(report, RUNS, ())]
        self._has_no_verdict |= hasattr(report, NO_VERDICT)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Any:
        return _STATUSES.get(getattr(report, NO_VERDICT, "")) if report.failed else None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminal = terminalreporter
        if self._has_no_verdict and "inconclusive" in terminal.stats and self._config.option.tbstyle != "no":
            terminal.write_sep("=", "INCONCLUSIVE", yellow=True)
            for report in terminal.stats["inconclusive"]:
                terminal.write_sep("_", report.head_line, yellow=True, bold=True)
                terminal.write_line(report.longreprtext)
        shown = [run for run in self._runs if run[1] != "pass" or self._config.option.verbose > 0]
        if shown:
            terminal.write_sep("=", "ringtest reports")
        for test, verdict, headline, url in shown:
            terminal.write(str(verdict).upper(), bold=True, **{_COLOURS.get(verdict or "", "yellow"): True})
            terminal.write_line(f" {test} - {headline}" if headline else f" {test}")
            if url:
                terminal.write_line(f"  {url}")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        path = getattr(self._config.option, "xmlpath", None)
        if path and self._has_no_verdict and not hasattr(self._config, "workerinput"):
            _make_errors_of_them(self._config.invocation_params.dir / os.path.expanduser(os.path.expandvars(path)))


def _make_errors_of_them(junit: os.PathLike[str]) -> None:
    """pytest writes a <failure> for all that goes wrong in a test's body, and has no hook to change that."""
    from xml.etree import ElementTree

    tree = ElementTree.parse(junit)
    for suite in tree.iter("testsuite"):
        for case in suite.iter("testcase"):
            kind, failure = case.find(f"properties/property[@name='{NO_VERDICT}']"), case.find("failure")
            if kind is not None and failure is not None:
                failure.tag = "error"
                failure.set("type", kind.get("value", ""))
                suite.set("failures", str(int(suite.get("failures", 1)) - 1))
                suite.set("errors", str(int(suite.get("errors", 0)) + 1))
    tree.write(junit, "utf-8", xml_declaration=True)
