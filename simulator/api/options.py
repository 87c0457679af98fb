"""Options as people give them, on the command line or from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from simulator.runs.plan import RunOptions, threshold_problems
from simulator.spec.document import Document
from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.library import Library, Loaded
from simulator.spec.threshold import thresholds_from_lines
from simulator.spec.variants import variables_of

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


def load_scenarios(
    names: Sequence[str], folder: Path, variables: Mapping[str, object], persona: str | None = None
) -> list[Loaded]:
    given = {name: str(value) for name, value in variables.items()}
    library = Library(folder, variables=given, persona_for_all=Library(folder).persona(persona) if persona else None)
    scenarios = [loaded for name in names for loaded in library.scenarios(name)]
    if not scenarios:
        raise InputError("no scenario was given")
    documents = {id(each.document): each.document for each in scenarios}.values()
    used = {name for document in documents for name in variables_of(document)}
    if unused := given.keys() - used:
        raise InputError(Problem(f"no scenario uses it: {unknown('variable', min(unused), used)}", "--var"))
    return scenarios


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
