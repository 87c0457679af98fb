"""Decides a test's outcome from its runs. With xdist this is in a worker, so all that it finds goes on the report."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from pytest_ringtest.fixture import Placement

RUNS = "ringtest_runs"  # on a report: the verdict, headline and report's URL of each run
NO_VERDICT = "ringtest_outcome"  # on a report, and in JUnit: "inconclusive" or "error"

_NOT_JUDGED = "The test did not check this run. If it need not pass, assert on the result's verdict."


class Outcomes:
    def __init__(self) -> None:
        self._item: pytest.Item | None = None
        self._placement: Placement | None = None
        self._shared_fixtures: list[str] = []  # that are being set up

    def current(self) -> Placement:
        if self._item is None:
            raise RuntimeError("The ringtest fixture was used outside a test.")
        self._placement = self._placement or Placement("", self._item.path.parent)
        # A baseline goes by the name, so that must not depend on which test first asks for a shared fixture.
        self._placement.name = self._shared_fixtures[-1] if self._shared_fixtures else self._item.name
        return self._placement

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self._item = item
        yield
        self._item = self._placement = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        outer = self._shared_fixtures
        self._shared_fixtures = outer if fixturedef.scope == "function" else [*outer, fixturedef.argname]
        yield
        self._shared_fixtures = outer

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self) -> None:
        """Reached only if the test has raised nothing."""
        __tracebackhide__ = True
        self._judge_the_rest()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self) -> None:
        __tracebackhide__ = True
        self._judge_the_rest()

    def _judge_the_rest(self) -> None:
        __tracebackhide__ = True
        runs = [each.unwatched() for each in self._placement.runs if not each.is_judged] if self._placement else []
        for run in sorted(runs, key=lambda each: each.verdict != "fail"):
            try:
                run.assert_passed()
            except Exception as error:
                error.args = (f"{error}\n\n{_NOT_JUDGED}",)
                raise

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # so it has the last word, after xfail
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        outcome = yield
        placement, error = self._placement or Placement("", item.path), call.excinfo.value if call.excinfo else None
        if (call.when == "setup" and error is None) or not (placement.runs or placement.refusals or _is_ours(error)):
            return
        from pytest_ringtest.failures import no_verdict_of, plain_failure
        from simulator.api.finished_run import headline_of

        report, runs = outcome.get_result(), [each.unwatched() for each in placement.runs]
        is_refused = any(each is error for each in placement.refusals)
        placement.runs, placement.refusals = [], []
        setattr(report, RUNS, [[run.verdict, headline_of(run), run.report_url] for run in runs])
        properties = [("ringtest_verdict", str(run.verdict)) for run in runs]
        properties += [("ringtest_report", run.report_url) for run in runs if run.report_url]
        if call.excinfo and error and not isinstance(error, pytest.skip.Exception):
            if no_verdict := "error" if is_refused else no_verdict_of(error, runs):
                report.outcome = "failed"
                vars(report).pop("wasxfail", None)
                setattr(report, NO_VERDICT, no_verdict)
                properties.append((NO_VERDICT, no_verdict))
            if report.failed:
                plain_failure(report, item, call.excinfo, runs)
        item.user_properties += properties
        report.user_properties += properties


def _is_ours(error: BaseException | None) -> bool:
    """As from the result of a shared fixture, or of `simulator.run`. Asking by name imports nothing."""
    return type(error).__module__ == "simulator.api.finished_run"
