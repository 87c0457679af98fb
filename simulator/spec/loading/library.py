"""Finds scenarios and personas by path or by name: the user's first, then the built-in ones."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from simulator.languages.metric_rules import lacking_rule
from simulator.spec.config.config import DEFAULT_FILES
from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.casting import Casting
from simulator.spec.loading.document import MAX_PROBLEMS_SHOWN, Document
from simulator.spec.loading.file_names import as_text
from simulator.spec.loading.python_data import DictScenario, HookFunction, read_dict
from simulator.spec.loading.references import Origin, is_inside
from simulator.spec.loading.selectors import is_a_selector, the_one
from simulator.spec.loading.speakers import in_the_manner_of, lists_no_speaker, persona_in
from simulator.spec.loading.variants import Allowance, variables_naming_files, variables_of, variants_of
from simulator.spec.loading.yaml_file import read_document
from simulator.spec.readers import named_file
from simulator.spec.scenario.call_language import disagreement, speaking, untranslated, usual_persona
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario

SUFFIXES = (".yaml", ".yml", ".json")
SUITES = "suites"  # the folder of built-in ones

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the built-in files inside the package, and a checkout beside it.
BUILT_IN = _PACKAGE / "builtin" if (_PACKAGE / "builtin").is_dir() else _PACKAGE.parent
BATTERIES = BUILT_IN / "scenarios" / "batteries"
TOOL_BATTERY, TOOL_VARIABLE = BATTERIES / "tools", "tool"
CALLERS_BATTERY = BATTERIES / "callers.yaml"  # which needs Kokoro, and so runs only by its name


@dataclass(frozen=True)
class Loaded:
    """A scenario with its source, so that later checks can name a line too."""

    scenario: Scenario
    document: Document
    params: dict[str, str] = field(default_factory=dict)  # its place in a matrix
    uses: frozenset[str] = frozenset()  # the variables that it can be given
    named_by: tuple[str, ...] = ()  # the arguments of `ringtest run` that load it
    functions: Mapping[str, HookFunction] = field(default_factory=dict, kw_only=True)  # by the names of their hooks
    left_out: tuple[str, ...] = field(default=(), kw_only=True)  # says which others of its folder are not run, and why


@dataclass(frozen=True)
class Library:
    folder: Path
    confined: bool = False  # for HTTP requests: names only, and no file outside the library's folders
    variables: Mapping[str, str] = field(default_factory=dict)
    persona_for_all: str | None = None
    language: str | None = None  # the code of the one that every call must be in
    allowance: Allowance = field(default_factory=Allowance)  # for all that is loaded through it
    stored: Path | None = None  # the scenarios that a service has made from uploads
    find_clip: Callable[[str], str] | None = None
    functions: dict[str, HookFunction] = field(default_factory=dict)  # of all the dicts that are loaded through it

    def has_scenario(self, name: str) -> bool:
        return self._look_up("scenario", name) is not None

    def scenarios(self, name: str) -> list[Loaded]:
        """The scenarios of a file or a folder, with one for each combination in a matrix."""
        path, loaded, left_out = self.find("scenario", name), list[Loaded](), list[str]()
        for file in self.files(path):
            variants = self.scenario_file(file)
            if file != path and (why := why_left_out(file, variants)):
                left_out.append(why)
            else:
                loaded += variants
        return [replace(first, left_out=tuple(left_out)) for first in loaded[:1]] + loaded[1:]

    def files(self, path: Path, *, with_personas: bool = False) -> list[Path]:
        """As `files_under`. A folder above the tool battery leaves it out, unless the run names a tool."""
        files, battery = files_under(path, with_personas=with_personas), TOOL_BATTERY.resolve()
        files = [file for file in files if file == path or file.resolve() != CALLERS_BATTERY.resolve()]
        if TOOL_VARIABLE in self.variables or path.resolve() not in battery.parents:
            return files
        return [file for file in files if file.resolve().parent != battery]

    def scenario_file(self, path: Path) -> list[Loaded]:
        document = read_document(path)
        if self.confined and self.variables.keys() & variables_naming_files(document):
            origin = self._confined_origin(path.parent)
        else:
            origin = Origin(path.parent, cache(partial(self._persona_of_scenario, path.parent)), self.find_clip)
        return self.expanded(document, path.stem, origin, self._name_of(path.absolute()) or document.name)

    def scenario_dict(self, given: DictScenario) -> list[Loaded]:
        origin = Origin(given.folder, cache(partial(self._persona_of_scenario, given.folder)), self.find_clip)
        variants = self.expanded(read_dict(given, self.functions), given.default_name, origin)
        own = {name: self.functions[name] for name in variants[0].scenario.hooks.values() if name in self.functions}
        return [replace(each, functions=own) for each in variants]

    def _name_of(self, file: Path) -> str | None:
        """The shortest name that finds this file."""
        within = (file.relative_to(folder) for folder in self._folders("scenario") if file.is_relative_to(folder))
        names = (name.as_posix() for each in within for name in (each.with_suffix(""), each))
        return next((name for name in names if (self._look_up("scenario", name) or Path()).absolute() == file), None)

    def scenario_in_place(self, document: Document, default_name: str) -> list[Loaded]:
        return self.expanded(document, default_name, self._confined_origin(self._folders("scenario")[0]))

    def _confined_origin(self, folder: Path) -> Origin:
        find_persona = cache(partial(self._persona_of_scenario, None))
        return Origin(folder, find_persona, self.find_clip, confined_to=self._folders("scenario"))

    def persona(self, name: str) -> Persona:
        return self.persona_file(self.find("persona", name))

    @cached_property
    def personas(self) -> dict[str, Persona]:
        """By the name that finds each. The user's own hide built-in ones of the same name."""
        files = {name: self._look_up("persona", name) for name in sorted(self.names("persona"))}
        return {name: self.persona_file(file) for name, file in files.items() if file}

    def persona_of_the_run(self) -> Persona | None:
        """The one that `--persona` or `--language` asks for, where no scenario has one."""
        return self._persona_for_all() or (self._usual_persona(self.language) if self.language else None)

    def _persona_for_all(self) -> Persona | None:
        return self.in_the_language(self.persona(self.persona_for_all)) if self.persona_for_all else None

    def in_the_language(self, persona: Persona) -> Persona:
        """For a persona that the run names, and which is therefore not replaced."""
        if self.language is None:
            return persona
        if (fitted := speaking(persona, self.language)) is None:
            raise disagreement(persona, self.language)
        return fitted

    def _usual_persona(self, code: str) -> Persona:
        name = usual_persona(code)
        return self.in_the_language(Persona() if name == Persona().name else self.persona(name))

    def persona_file(self, path: Path) -> Persona:
        return _named(read_document(path), path.stem).parse(Persona, Origin(path.parent, self.persona, self.find_clip))

    def find(self, kind: str, name: str) -> Path:
        if found := self._look_up(kind, name):
            return found
        if kind == "persona" and is_a_selector(name):
            return self.find(kind, the_one(name, self.personas, self.language))
        if not self.confined and Path(name).suffix in SUFFIXES:
            raise InputError(f'there is no {kind} file "{name}"')
        if not self.confined and (beside := [name + each for each in SUFFIXES if os.path.isfile(name + each)]):
            raise InputError(f'unknown {kind} "{name}". Did you mean the file "{beside[0]}"?')
        raise InputError(unknown(kind, name, self.names(kind)))

    def _look_up(self, kind: str, name: str) -> Path | None:
        if not name or "\0" in name:
            return None
        if not self.confined and _is_wanted(kind, Path(name)):
            return Path(name)
        for folder in self._folders(kind):
            for path in (folder / (name + suffix) for suffix in (*SUFFIXES, "")):
                allowed = is_inside(path, [folder]) and (path.suffix in SUFFIXES or os.path.isdir(path))
                if (allowed or not self.confined) and _is_wanted(kind, path):
                    return path
        return None

    def _folders(self, kind: str) -> list[Path]:
        stored = [self.stored] if self.stored and kind == "scenario" else []
        return [self.folder / f"{kind}s", BUILT_IN / f"{kind}s", *stored]

    def names(self, kind: str) -> set[str]:
        return {
            str(file.relative_to(folder).with_suffix(""))
            for folder in self._folders(kind)
            for file in folder.rglob("*")
            if (file.suffix in SUFFIXES or (kind == "scenario" and file.is_dir() and any(file.rglob("*.yaml"))))
            and not file.relative_to(folder).parts[0].startswith(".")
        }

    def _persona_of_scenario(self, beside: Path | None, name: str) -> Persona:
        if beside and Path(name).suffix in SUFFIXES and os.path.isfile(beside / name):
            return self.persona_file(beside / name)
        try:
            path = self.find("persona", name)
        except InputError as error:
            raise ValueError(str(error)) from None  # so that it gets the scenario's line
        return self.persona_file(path)

    def expanded(self, document: Document, default_name: str, origin: Origin, named: str | None = None) -> list[Loaded]:
        """`named` is the argument of `ringtest run` that finds the document."""
        given = self.persona_for_all
        selector = given if given and is_a_selector(given) and not self._look_up("persona", given) else None
        casting = Casting(lambda: self.personas, origin, self.language)
        document = casting.cast(document, selector, is_replaced=bool(given))
        for_all, usual = None if selector else self._persona_for_all(), cache(self._usual_persona)

        def caller(own: Persona) -> Persona:
            if for_all or not self.language:
                return for_all or own
            return speaking(own, self.language) or in_the_manner_of(own, usual(self.language))

        def language_of(who: Document) -> str | None:
            return caller(persona_in(who, origin)).language_code

        has_no_speaker = not for_all and self.language and lists_no_speaker(document, origin, self.language)
        without = "persona" if for_all or (has_no_speaker and "persona" not in self.variables) else None
        loaded = []
        for params, variant in variants_of(document, self.variables, self.allowance, without, language_of):
            scenario = _named(variant, default_name).parse(Scenario, origin)
            own, persona = scenario.persona, caller(scenario.persona)
            is_replaced = self.language and not speaking(own, self.language)
            if is_replaced and "persona" in params:
                if "persona" in self.variables:
                    self.in_the_language(own)
                continue
            if is_replaced:  # it may have kept a habit that this language has no words for
                variant.part(persona, "persona").parse(Persona)
            scenario = scenario.model_copy(update={"persona": persona})
            misfits = [*untranslated(scenario, own.language_code)] if is_replaced else []
            if problems := [variant.problem(*misfit) for misfit in misfits or scenario.misfits()]:
                raise InputError(*problems[:MAX_PROBLEMS_SHOWN])
            loaded.append((scenario, params))
        if not loaded:
            raise InputError(document.problem(("matrix", "persona"), f'none of these speaks "{self.language}"'))
        _refuse_blanks(document)
        uses = frozenset(variables_of(document))
        options = {"--persona": self.persona_for_all, "--language": self.language}
        words = (word for flag, value in options.items() if value for word in (flag, value))
        named_by = (named, *words) if named else ()
        return [Loaded(scenario, document, params, uses, named_by) for scenario, params in loaded]


def why_left_out(file: Path, variants: Sequence[Loaded]) -> str | None:
    """A folder of batteries leaves out one that could never pass in its language, so that the rest get a verdict."""
    if BATTERIES.resolve() not in file.resolve().parents:
        return None
    scenario, codes = variants[0].scenario, {each.scenario.persona.language_code for each in variants}
    lack = next(filter(None, (lacking_rule(metric, codes) for metric in scenario.thresholds)), None)
    return lack and f"{scenario.name} is left out, since {lack}. Run it by its name to check the rest."


def unused_variable(given: Iterable[str], scenarios: Iterable[Loaded], target_params: Iterable[str]) -> str | None:
    """The error for a variable that nothing uses. A misspelt one would silently leave the default in place."""
    used = set(target_params).union(*{each.uses for each in scenarios})
    unused = set(given) - used
    return f"no scenario uses it: {unknown('variable', min(unused), used)}" if unused else None


def _refuse_blanks(scenario: Document) -> None:
    """A check or a hook whose value was left out would be dropped, and the call would pass without it."""
    for path in scenario.blanks:
        is_a_bare_verb = len(path) == 3 and path[-1] in ("hangup", "improvise")
        if not is_a_bare_verb and path[0] not in ("vars", "matrix", "history"):
            raise InputError(scenario.problem(path, "is empty. Give it a value, or remove it."))


def _is_wanted(kind: str, path: Path) -> bool:
    return os.path.isfile(path) or (kind == "scenario" and os.path.isdir(path))


def _named(document: Document, name: str) -> Document:
    return document.part({"name": as_text(name)} | document.data) if isinstance(document.data, dict) else document


def files_under(path: Path, *, with_personas: bool = False) -> list[Path]:
    """The file itself, or a folder's files in order, less the config, hidden folders and the results of runs."""
    if not path.is_dir():
        return [path]
    files = []
    for folder, subfolders, names in os.walk(path):
        if "result.json" in names and "calls" in subfolders:
            subfolders.clear()
            continue
        passed_over = ("ringtest-runs", "ringtest-data", *(() if with_personas else ("personas",)))
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in passed_over]
        files += [
            Path(folder, name)
            for name in names
            if name.lower().endswith(SUFFIXES) and not name.startswith(".") and Path(name) not in DEFAULT_FILES
            if not name.endswith(".onnx.json")  # a voice's settings
        ]
    if not files:
        raise InputError(f'the folder "{named_file(path)}" holds no {", ".join(SUFFIXES)} file')
    return sorted(files)
