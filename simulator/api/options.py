"""Options as people give them, on the command line or from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from simulator.runs.plan import RunOptions, threshold_problems
from simulator.spec.document import Document
from simulator.spec.errors import InputError, Problem
from simulator.spec.threshold import thresholds_from_lines

RUNS_FOLDER = Path("ringtest-runs")

PathLike = str | os.PathLike[str]
GivenThresholds = str | Sequence[str] | Mapping[str, str | Sequence[str]]


def checked_thresholds(given: GivenThresholds) -> dict[str, list[str]]:
    try:
        lines = [given] if isinstance(given, str) else given
        thresholds = dict(lines) if isinstance(lines, Mapping) else thresholds_from_lines(list(lines))
    except ValueError as error:
        raise InputError(Problem(str(error), "--threshold")) from None
    source = Document({"thresholds": thresholds}, "options")
    checked = source.parse(RunOptions).thresholds
    if problems := threshold_problems(checked, source):
        raise InputError(*problems)
    return checked


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
