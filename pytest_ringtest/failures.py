"""What a test that did not pass has shown of the agent, and how that is written."""

from collections.abc import Sequence
from typing import Any

import pytest

from simulator.api.finished_run import FinishedRun, RunError, RunFailed, RunInconclusive, RunNotPassed, account_of
from simulator.spec.errors import InputError


def no_verdict_of(error: BaseException, runs: Sequence[FinishedRun]) -> str | None:
    """None if the test simply failed. After a run with no verdict, any error may come from its missing figures."""
    if isinstance(error, RunFailed):
        return None
    if isinstance(error, RunError | RunInconclusive):
        return "error" if isinstance(error, RunError) else "inconclusive"
    verdicts = {run.verdict or "inconclusive" for run in runs}
    return next((each for each in ("error", "inconclusive") if each in verdicts), None)


def plain_failure(
    report: pytest.TestReport, item: pytest.Item, raised: pytest.ExceptionInfo[Any], runs: Sequence[FinishedRun]
) -> None:
    """Our own errors need no traceback. The test's keep theirs, with what each run found under it."""
    error = raised.value
    if isinstance(error, RunNotPassed | InputError) and not item.config.getoption("fulltrace", False):
        report.longrepr = _without_a_traceback(item, raised)
    shown = error.result if isinstance(error, RunNotPassed) else None
    for run in runs:
        if not (shown and shown.id == run.id) and hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("ringtest", account_of(run))  # type: ignore[union-attr]


def _without_a_traceback(item: pytest.Item, raised: pytest.ExceptionInfo[Any]) -> Any:
    """The line of the test's file that it came from, and the message."""
    text: Any = raised.getrepr(style="value", tbfilter=False, chain=False)
    own = [each for each in raised.traceback if each.path == item.path]
    line = own[-1].lineno if own else item.location[1] or 0
    headline = 2 if isinstance(raised.value, RunNotPassed) else 0  # its lines, which are for the short summary
    text.reprtraceback.reprentries[0].lines[:headline] = [f"{item.location[0]}:{line + 1}: {raised.typename}"]
    if crash := text.reprcrash:
        crash.path, crash.lineno, crash.message = str(item.path), line + 1, str(raised.value).partition("\n")[0]
    return text
