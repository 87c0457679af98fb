"""`ringtest check`."""

import os
from pathlib import Path

from simulator.report.text import printable
from simulator.runs.estimate import AGENT_TURN_S, estimate_seconds
from simulator.runs.plan import RunOptions, plan_run
from simulator.spec.config import DEFAULT_FILES, load_config
from simulator.spec.document import Document
from simulator.spec.errors import InputError, Problem
from simulator.spec.library import Library, files_under
from simulator.spec.persona import Persona
from simulator.spec.scenario import Scenario
from simulator.spec.yaml_file import read_document


def check_files(names: list[str], repeat: int, config_file: Path | None) -> None:
    """Reports every bad file, not only the first."""
    config_file = config_file or next((default for default in DEFAULT_FILES if default.exists()), None)
    library = Library(config_file.absolute().parent if config_file else Path.cwd())
    paths = [Path(name) if os.path.exists(name) else library.find("scenario", name) for name in names]
    paths = paths or [folder for kind in ("scenarios", "personas") if any((folder := library.folder / kind).glob("*"))]
    files = [config_file] if config_file else []
    files += [file for path in paths for file in files_under(path, with_personas=True)]
    if not files:
        raise InputError("there is nothing to check: no ringtest.yaml, scenarios/ or personas/ is here. Name a file.")
    problems: list[Problem] = []
    calls_s = []
    for file in {file.resolve(): file for file in files}.values():
        try:
            if (seconds := _check_file(file, library, repeat, is_config=file == config_file)) is not None:
                calls_s.append(seconds)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    calls = len(calls_s) * repeat
    print(
        f"{calls} call{'' if calls == 1 else 's'}, about {sum(calls_s) * repeat / 60:.1f} minutes, "
        f"if each of the agent's turns takes {AGENT_TURN_S:g} s."
    )


def _check_file(file: Path, library: Library, repeat: int, *, is_config: bool) -> float | None:
    """Returns the length of a scenario's call in seconds."""
    document = read_document(file)
    keys = set(document.data) if isinstance(document.data, dict) else set()
    persona_keys = Persona.model_fields.keys() - Scenario.model_fields.keys()
    seconds = None
    if is_config or file.name in map(str, DEFAULT_FILES) or keys & {"targets", "hooks", "backends", "service"}:
        config = load_config(file)
        config.require_every_target()
        about = f"targets: {', '.join(config.targets) or 'none'}; backends: {', '.join(config.backends) or 'none'}"
    elif "steps" not in keys and (keys & persona_keys or file.parent.name == "personas"):
        about = f"persona, voice {library.persona_file(file).voice}"
    else:
        loaded = library.scenario_file(file)
        plan_run("", [loaded], RunOptions(repeat=repeat), Document({}, "options"))
        seconds = estimate_seconds(loaded.scenario)
        steps = len(loaded.scenario.steps)
        about = f'scenario "{loaded.scenario.name}", {steps} step{"" if steps == 1 else "s"}, about {seconds:.0f} s'
    print(printable(f"ok  {document.name}: {about}"))
    return seconds
