"""`ringtest check`."""

import os
import time
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from statistics import fmean
from zoneinfo import ZoneInfo

from simulator.report.text import count_of, printable
from simulator.runs.plan.estimate import AGENT_TURN_S, Estimate, estimate
from simulator.runs.plan.plan import plan_run
from simulator.runs.plan.requirements import require_tools_to_be_answered, require_what_is_named
from simulator.spec.config.config import DEFAULT_FILES, Config, Sections, config_file, library_folder, load_config
from simulator.spec.config.models import required
from simulator.spec.config.run_request import RunOptions
from simulator.spec.config.schedules import Schedule
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library, why_left_out
from simulator.spec.loading.templates import STAND_IN
from simulator.spec.loading.variants import Allowance
from simulator.spec.loading.yaml_file import read_document
from simulator.spec.scenario.binding import with_stand_in_values
from simulator.spec.scenario.call_language import language_option
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario
from simulator.speech import kokoro
from simulator.suites import files_beside, items_under, load_items


def check_files(
    names: list[str],
    repeat: int,
    config: Path | None,
    variables: Mapping[str, str] | None = None,
    language: str | None = None,
) -> None:
    """Reports every bad file, not only the first."""
    config = config_file(config)
    library = Library(
        library_folder(config),
        variables=variables or {},
        language=language_option(language),
        allowance=Allowance(repeat=repeat),
    )
    paths = [Path(name) if os.path.exists(name) else library.find("scenario", name) for name in names]
    paths = paths or [folder for kind in ("scenarios", "personas") if any((folder := library.folder / kind).glob("*"))]
    files = [config] if config else []
    data_sets = {path: samples for path in paths if (samples := items_under(path))}
    files += [file for path in paths if path not in data_sets for file in library.files(path, with_personas=True)]
    files += [file for path, samples in data_sets.items() for file in files_beside(samples, path)]
    if not (files or data_sets):
        raise InputError("there is nothing to check: no ringtest.yaml, scenarios/ or personas/ is here. Name a file.")
    problems: list[Problem] = []
    calls: list[Estimate] = []
    named: dict[str, Path] = {}
    for file in {file.resolve(): file for file in files}.values():
        try:
            calls += _check_file(file, library, repeat, config, named, is_named=file in paths)
        except InputError as error:
            problems += error.problems
    for path, samples in data_sets.items():
        calls += [estimate(each.scenario) for each in load_items(library, samples)]
        print(printable(f"ok  {path}: a data set of {count_of(len(samples), 'sample')}"))
    if problems:
        raise InputError(*dict.fromkeys(problems))
    count, most = len(calls) * repeat, sum(each.most_dials for each in calls) * repeat
    minutes = sum(each.seconds for each in calls) * repeat / 60
    summary = f"{count_of(count, 'call')}, about {minutes:.1f} minutes"
    print(f"{summary}, if each of the agent's turns takes {AGENT_TURN_S:g} s.")
    if most > count:
        print(f"At most {most} calls, if each is placed again as often as it may be.")


def _about_schedule(name: str, document: Document, config: Config) -> str:
    from simulator.service.planning import plan_from

    schedule = document.parse(Schedule)
    plan = plan_from(schedule, document, config)
    spec = plan.experiment
    work = f"{spec.kind} with at most {count_of(spec.budget, 'call')}" if spec else count_of(plan.size, "call")
    tick = datetime.fromtimestamp(schedule.ticks.after(time.time()), ZoneInfo(schedule.timezone))
    told = ", ".join(schedule.alert.to) or "nobody"
    when = "paused" if schedule.paused else f"next at {tick:%Y-%m-%d %H:%M:%S %Z}"
    return f'schedule "{name}": {work} at each tick, {when}, alerts {told}'


def _require_a_known_voice(voice: str, document: Document, key: str) -> None:
    """Only Kokoro's names can be checked with no download."""
    plugin, _, name = voice.partition(":")
    if plugin == "kokoro" and (why := kokoro.why_unknown(name)):
        raise InputError(document.problem((key,), why))


def _check_file(
    file: Path, library: Library, repeat: int, config_path: Path | None, named: dict[str, Path], *, is_named: bool
) -> list[Estimate]:
    """Returns an estimate for each of a scenario's calls. `named` gathers the files so far, by scenario name."""
    document = read_document(file)
    keys = set(document.data) if isinstance(document.data, dict) else set()
    persona_keys = Persona.model_fields.keys() - Scenario.model_fields.keys()
    is_named_as_config = file == config_path or file.name in map(str, DEFAULT_FILES)
    calls = []
    if is_named_as_config or (keys & Sections.known_keys() and "steps" not in keys):
        config = load_config(file)
        config.require_every_variable()
        models = config.models
        for model in (models.judge, models.improviser, models.recogniser, *models.voices.values()):
            required(model)
        about = f"targets: {', '.join(config.targets) or 'none'}; backends: {', '.join(config.backends) or 'none'}"
        about += "".join(f"\n    {_about_schedule(name, entry, config)}" for name, entry in config.schedules.items())
    elif "steps" not in keys and (keys & persona_keys or file.parent.name == "personas"):
        _require_a_known_voice(voice := library.persona_file(file).voice, document, "voice")
        about = f"persona, voice {voice}"
    else:
        variants = library.scenario_file(file)
        if not is_named and (why := why_left_out(file, variants)):
            print(printable(f"--  {document.name}: {why}"))
            return []
        for voice in dict.fromkeys(each.scenario.persona.voice for each in variants):
            _require_a_known_voice(voice, document, "persona")
        plan = plan_run("", variants, RunOptions(repeat=repeat), Document({}, "options"))
        config = load_config(config_path)
        secrets = dict.fromkeys(config.secret_names, STAND_IN)
        require_what_is_named(variants, config, secrets)
        is_for_the_service = config.schedules or config.service.model_fields_set
        if config.targets and not (config.unset_variables or is_for_the_service):
            require_tools_to_be_answered(variants, config.targets.values())
        calls = [estimate(with_stand_in_values(each.scenario, secrets)) for each in variants]
        name, steps = variants[0].scenario.name, len(variants[0].scenario.steps)
        several = f"{len(variants)} calls of " if len(variants) > 1 else ""
        about = f'scenario "{name}", {count_of(steps, "step")}, '
        about += f"{several}about {fmean(each.seconds for each in calls):.0f} s"
        about += "".join(f"\n    {warning}" for warning in plan.warnings)
        if (first := named.setdefault(name, file)) != file:
            about += f"\n    {first} has that name too, so one run cannot take both"
    print(printable(f"ok  {document.name}: {about}"))
    return calls
