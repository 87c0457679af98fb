"""`ringtest list`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from simulator.languages import all_languages
from simulator.languages.metric_rules import lacking_rule
from simulator.report.terminal import plain, table
from simulator.scoring.metrics import all_metrics
from simulator.spec.config.config import library_folder
from simulator.spec.errors import InputError
from simulator.spec.loading.library import BUILT_IN, SUITES, TOOL_VARIABLE, Library, files_under
from simulator.spec.loading.references import BEDS, SOUNDS
from simulator.spec.loading.selectors import LANGUAGE, PLAIN, picked, tags_of, why_none
from simulator.spec.scenario.rubrics import ready_rubrics
from simulator.spec.targets import TRANSPORTS
from simulator.speech.sounds import source_of

_Rows = list[dict[str, Any]]
_SUITES = {
    "echochain": "Changes a task while the agent is answering, and classes how it fails.",
    "duplexact": "Eight actions in 24 conditions: when to speak, stop, hold on, cut in and wait.",
    "mtr": "Ten-round dialogues, scored round by round.",
    "m3": "English and Japanese, in three contexts. Only suites/m3/spoken runs on every target.",
}


def list_built_in(as_json: bool, only: str | None = None, selector: str = "", config: Path | None = None) -> None:
    if selector and (only := only or "personas") != "personas":
        raise InputError(f"only personas can be picked by their tags, and not {only}")
    readers: dict[str, Callable[[], _Rows]] = {
        "scenarios": _scenarios,
        "personas": partial(_personas, selector, config),
        "languages": _languages,
        "sounds": _sounds,
        "rubrics": _rubrics,
        "transports": _transports,
        "metrics": _metrics,
    }
    sections = {name: read() for name, read in readers.items() if only in (None, name)}
    if as_json:
        print(json.dumps(sections, indent=2))
        return
    console = Console()
    for section, rows in sections.items():
        rows = list(map(_persona_row, rows)) if section == "personas" else rows
        _, *headings = rows[0]
        shown = table(section.capitalize(), *headings, text_columns=len(rows[0]))
        for column, key in zip(shown.columns, rows[0], strict=True):
            column.no_wrap = key in ("name", "persona")  # so that they can be copied
        for row in rows:
            shown.add_row(*(each if isinstance(each, Text) else plain(each) for each in row.values()))
        console.print(shown, "")


def _scenarios() -> _Rows:
    folder, library = BUILT_IN / "scenarios", Library(BUILT_IN, variables={TOOL_VARIABLE: "any"})
    found = {
        file.relative_to(folder).with_suffix("").as_posix(): library.scenario_file(file)
        for file in files_under(folder)
        if not file.is_relative_to(folder / SUITES)
    }
    rows = [{"name": name, "calls": str(len(each)), "about": each[0].scenario.about} for name, each in found.items()]
    return rows + [
        {"name": f"{SUITES}/{name}", "calls": str(len(files_under(folder / SUITES / name))), "about": about}
        for name, about in _SUITES.items()
    ]


def _personas(selector: str, config: Path | None) -> _Rows:
    personas = Library(library_folder(config)).personas
    try:
        names = picked(selector, personas) if selector else list(personas)
    except ValueError as error:
        raise InputError(str(error)) from None
    if not names:
        raise InputError(why_none(selector, personas))
    return [
        {"name": name, "voice": each.voice, "bed": each.noise.bed, "tags": tags_of(each), "about": each.about}
        for name, each in personas.items()
        if name in names
    ]


def _persona_row(persona: dict[str, Any]) -> dict[str, Any]:
    """Its tags give its bed, and leave out what is plain. Two columns of prose would not fit a terminal."""
    usual = PLAIN | {LANGUAGE: "en"}
    tags = [f"{tag}={value}" for tag, value in persona["tags"].items() if value != usual.get(tag)]
    lines = [plain(persona["about"]), plain(" ".join([persona["voice"], *tags]), "dim")]
    return {"name": persona["name"], "about, voice and tags": Text("\n").join(filter(None, lines))}


def _languages() -> _Rows:
    """Those in which smoke and the batteries can be run."""
    return [
        {
            "name": each.code,
            "language": each.name,
            "persona": each.persona,
            "unmeasured": " ".join(metric for metric in all_metrics() if lacking_rule(metric, [each.code])),
        }
        for each in sorted(all_languages(), key=lambda each: each.code)
        if each.lines and each.persona
    ]


def _sounds() -> _Rows:
    return [
        {"name": name, "use": use, "source": source_of(name)}
        for use, names in (("noise bed", BEDS), ("distraction", SOUNDS))
        for name in names
        if name != "none"
    ]


def _rubrics() -> _Rows:
    return [{"name": name, "takes": each.takes or "", "about": each.about} for name, each in ready_rubrics().items()]


def _transports() -> _Rows:
    working, broken = TRANSPORTS.survey()
    about = {name: each.about for name, each in working.items()}
    about |= {name: f"Error: {why}" for name, why in broken.items()}
    return [
        {"name": name, "package": ", ".join(TRANSPORTS.packages(name)), "about": about[name]} for name in TRANSPORTS
    ]


def _metrics() -> _Rows:
    return [
        {"name": metric.name, "unit": metric.unit, "per": metric.per, "meaning": metric.meaning}
        for metric in all_metrics().values()
    ]
