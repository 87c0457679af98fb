"""What the Python functions return: a result that knows its folder, and can fail a test."""

from pathlib import Path

from pydantic import PrivateAttr

from simulator.report.causes import causes_of
from simulator.report.terminal import plain_result
from simulator.runs.results.folder import REPORT_FILE
from simulator.runs.results.result import RunResult


class RunNotPassed(Exception):
    def __init__(self, message: str, result: "FinishedRun | None" = None) -> None:
        super().__init__(message)
        self.result = result


class RunFailed(RunNotPassed, AssertionError):
    """The agent failed. Only this one is an AssertionError, so what expects a failure catches nothing else."""


class RunInconclusive(RunNotPassed):
    """Too little was measured to say whether the agent passed."""


class RunError(RunNotPassed):
    """A call could not be placed, or a hook or a model failed."""


_RAISED: dict[str | None, type[RunNotPassed]] = {"fail": RunFailed, "error": RunError}


class FinishedRun(RunResult):
    _folder: Path = PrivateAttr(default_factory=Path)

    @classmethod
    def of(cls, result: RunResult, folder: Path) -> "FinishedRun":
        finished = cls.model_construct(result.model_fields_set, **dict(result))
        finished._folder = folder.absolute()
        return finished

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def report_url(self) -> str | None:
        """None if the report could not be written."""
        return report.as_uri() if (report := self.folder / REPORT_FILE).is_file() else None

    def assert_passed(self) -> None:
        """Raises RunFailed, RunInconclusive or RunError, with what `ringtest run` would have printed."""
        __tracebackhide__ = True
        if self.verdict != "pass":
            raise _RAISED.get(self.verdict, RunInconclusive)(f"{headline_of(self)}\n\n{account_of(self)}", self)

    def __eq__(self, other: object) -> bool:
        """The folder is no part of the result, so it equals the one that is read back from result.json."""
        return dict(self) == dict(other) if isinstance(other, RunResult) else NotImplemented


def headline_of(run: FinishedRun) -> str:
    """The first cause, in one line. It is empty for a pass."""
    first, *others = [cause.title for cause in causes_of(run)] or [""]
    title = "".join(each if each.isprintable() else " " for each in first)
    return f"{title}, and {len(others)} more" if others else title


def account_of(run: FinishedRun) -> str:
    """What the command prints, and a link to the report."""
    text = plain_result(run, run.folder)
    return f"{text}\nReport: {run.report_url}" if run.report_url else text
