"""Options as people give them, on the command line or from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from simulator.runs.plan.plan import threshold_problems
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library, Loaded, unused_variable
from simulator.spec.loading.variants import Allowance
from simulator.spec.scenario.threshold import thresholds_from_lines
from simulator.spec.units import parse_duration_ms
from simulator.suites import scenarios_with_data_sets

RUNS_FOLDER = Path("ringtest-runs")

PathLike = str | os.PathLike[str]
GivenThresholds = str | Sequence[str] | Mapping[str, str | Sequence[str]]


def parsed_thresholds(given: GivenThresholds) -> dict[str, list[str]]:
    try:
        lines = [given] if isinstance(given, str) else given
        thresholds = dict(lines) if isinstance(lines, Mapping) else thresholds_from_lines(list(lines))
    except ValueError as error:
        raise InputError(Problem(str(error), "--threshold")) from None
    return Document({"thresholds": thresholds}, "options").parse(RunOptions).thresholds


def checked_thresholds(given: GivenThresholds) -> dict[str, list[str]]:
    """Each must be on a metric, and fit it."""
    checked = parsed_thresholds(given)
    if problems := threshold_problems(checked, Document({"thresholds": checked}, "options")):
        raise InputError(*problems)
    return checked


def load_scenarios(
    names: Sequence[str],
    folder: Path,
    given: Mapping[str, str],
    persona: str | None = None,
    target_params: Iterable[str] = (),
    repeat: int = 1,
) -> list[Loaded]:
    library = Library(folder, variables=given, persona_for_all=persona, allowance=Allowance(repeat=repeat))
    scenarios = [loaded for name in names for loaded in scenarios_with_data_sets(library, name)]
    if not scenarios:
        raise InputError("no scenario was given")
    if message := unused_variable(given, scenarios, target_params):
        raise InputError(Problem(message, "--var"))
    return scenarios


def duration_option(name: str, text: str) -> float:
    """Returns milliseconds."""
    try:
        return parse_duration_ms(text)
    except ValueError as error:
        raise InputError(Problem(str(error), name)) from None


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
