"""Local scenarios as a request to a service. They are read here, so it dials just what a local run would."""

import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from more_itertools import map_reduce

from simulator.api.arguments import RunArguments
from simulator.api.options import load_scenario
from simulator.runs.plan.plan import plan_run
from simulator.runs.results.baseline import load_baseline
from simulator.runs.results.experiment import load_probe_baseline
from simulator.runs.results.result import RunResult
from simulator.spec.config.config import library_folder
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.file_names import is_text
from simulator.spec.loading.library import SUFFIXES, Library, Loaded
from simulator.spec.loading.references import CLIP_PREFIX
from simulator.spec.loading.variants import Allowance
from simulator.spec.scenario.audio_files import clip_reference, digest_of, with_each_file
from simulator.spec.scenario.persona import Persona
from simulator.suites import DatasetItem, items_of

_NO_VOICE_FILE = "a voice's file cannot be sent to a service. Name a voice."
_NO_FUNCTION = "a function cannot be sent to a service. Name one of the service's hooks, or run without a server."
_IN_A_VARIANT = re.compile(r"scenarios\[(\d+)\]\.variants\[\d+\]\.scenario\.?(.*)")


@dataclass
class Submission:
    body: dict[str, Any] = field(default_factory=dict)
    clips: dict[str, Path] = field(default_factory=dict)  # by digest
    sources: dict[int, Document] = field(default_factory=dict)  # by place among the body's scenarios
    baseline: RunResult | None = None
    samples: dict[str, DatasetItem] = field(default_factory=dict)

    def with_source_line(self, problem: Problem) -> Problem:
        """The service's error about a scenario, with the local file and line that it came from."""
        if not (found := _IN_A_VARIANT.fullmatch(problem.field)) or int(found[1]) not in self.sources:
            return problem
        path = tuple(int(key) if key.isdigit() else key for key in re.findall(r"[^.\[\]]+", found[2]))
        return self.sources[int(found[1])].problem(path, problem.message)

    def add_clip(self, file: str) -> str:
        if file.startswith(CLIP_PREFIX):
            return file
        self.clips[digest := digest_of(file)] = Path(file)
        return clip_reference(digest, file)


def pack(arguments: RunArguments) -> Submission:
    """A name that is not known here is left for the service to find."""
    if arguments.is_load_run or arguments.keep_audio != "all":
        advice = "For many calls at once on a service, use --concurrency and --repeat."
        raise InputError(Problem(f"does not take --ramp, --duration or --keep-audio. {advice}", "--server"))
    checked = (source := Document(arguments.run_options() | {"rate": arguments.rate}, "options")).parse(RunOptions)
    library = Library(
        library_folder(arguments.config),
        variables=arguments.variables,
        persona_for_all=arguments.persona,
        language=arguments.language_code,
        allowance=Allowance(repeat=checked.repeat),
        find_clip=str,
    )
    submission, entries, local = Submission(), list[object](), list[Loaded]()
    add_clip = cache(submission.add_clip)
    for name in arguments.scenarios:
        if isinstance(name, str) and not (_is_local(name, library) or arguments.persona or arguments.baseline):
            entries.append(name)
            continue
        local += (loaded := load_scenario(library, name))
        for variants in map_reduce(loaded, lambda each: id(each.document)).values():
            submission.sources[len(entries)] = variants[0].document
            packed = [{"params": each.params, "scenario": with_each_file(_dumped(each), add_clip)} for each in variants]
            named_by = variants[0].named_by if all(map(is_text, variants[0].named_by)) else ()
            entry = {"variants": packed, "uses": sorted(variants[0].uses), "named_by": named_by}
            entries.append(entry | ({"left_out": variants[0].left_out} if variants[0].left_out else {}))
    submission.body = {"target": arguments.target, "scenarios": entries, **checked.model_dump(exclude_defaults=True)}
    if library.language:
        submission.body["language"] = library.language
    if arguments.experiment:
        _add_the_experiment(submission, arguments, library)
        return submission
    submission.samples = items_of(local)
    if arguments.baseline:
        submission.baseline = load_baseline(arguments.baseline, plan_run("", local, checked, source).terms)
    return submission


def _is_local(name: str, library: Library) -> bool:
    return Path(name).suffix in SUFFIXES or name.startswith((".", os.sep)) or library.has_scenario(name)


def _add_the_experiment(submission: Submission, arguments: RunArguments, library: Library) -> None:
    lists = {"only": list(arguments.only), "against": list(arguments.against)}
    submission.body |= {"experiment": arguments.experiment, "budget": arguments.budget, **lists}
    persona = Persona()
    if not arguments.scenarios and (chosen := library.persona_of_the_run()):  # a scenario has been given it already
        if (persona := chosen).voice.endswith(".onnx"):
            raise InputError(Problem(_NO_VOICE_FILE, "--persona"))
        dumped = persona.model_dump(mode="json", exclude_unset=True)
        submission.body["persona"] = with_each_file(dumped, submission.add_clip)
    if arguments.baseline:
        submission.baseline = load_probe_baseline(arguments.baseline, arguments.only, persona.name)


def _dumped(loaded: Loaded) -> dict[str, Any]:
    if key := next((key for key, name in loaded.scenario.hooks.items() if name in loaded.functions), None):
        raise InputError(loaded.document.problem((key,), _NO_FUNCTION))
    if loaded.scenario.persona.voice.endswith(".onnx"):
        raise InputError(loaded.document.problem(("persona",), _NO_VOICE_FILE))
    return loaded.scenario.model_dump(mode="json", exclude_unset=True)
