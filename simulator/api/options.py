"""Options as people give them, on the command line or from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from simulator.runs.plan.plan import threshold_problems
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library, Loaded, unused_variable
from simulator.spec.loading.python_data import DictScenario
from simulator.spec.loading.variants import Allowance
from simulator.spec.scenario.threshold import thresholds_from_lines
from simulator.spec.units import parse_duration_ms
from simulator.suites import scenarios_with_data_sets

RUNS_FOLDER = Path("ringtest-runs")

PathLike = str | os.PathLike[str]
GivenThresholds = str | Sequence[str] | Mapping[str, str | Sequence[str]]
GivenScenario = PathLike | Mapping[str, Any] | DictScenario
GivenScenarios = GivenScenario | Sequence[GivenScenario]


def listed_scenarios(
    given: GivenScenarios, default_name: str = "scenario", folder: Path | None = None
) -> list[str | DictScenario]:
    """A dict with no name gets the default one, with a number from the second on."""
    is_a_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    names = (default_name if number == 1 else f"{default_name}-{number}" for number in count(1))
    scenarios: list[str | DictScenario] = []
    for index, each in enumerate(given if isinstance(given, Iterable) and is_a_list else [given]):
        label = f"scenarios[{index}]" if is_a_list else "scenario"
        if isinstance(each, Mapping):
            scenarios.append(DictScenario(each, label, "" if "name" in each else next(names), folder or Path.cwd()))
        elif isinstance(each, str | os.PathLike):
            scenarios.append(os.fspath(each))
        elif isinstance(each, DictScenario):
            scenarios.append(each)
        else:
            raise InputError(Problem(f"must be a name, a path or a dict, not {type(each).__name__}", label))
    return scenarios


def load_scenario(library: Library, given: str | DictScenario) -> list[Loaded]:
    return scenarios_with_data_sets(library, given) if isinstance(given, str) else library.scenario_dict(given)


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
    names: Sequence[str | DictScenario],
    folder: Path,
    given: Mapping[str, str],
    persona: str | None = None,
    target_params: Iterable[str] = (),
    repeat: int = 1,
    language: str | None = None,
) -> list[Loaded]:
    allowance = Allowance(repeat=repeat)
    library = Library(folder, variables=given, persona_for_all=persona, language=language, allowance=allowance)
    scenarios = [loaded for name in names for loaded in load_scenario(library, name)]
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
