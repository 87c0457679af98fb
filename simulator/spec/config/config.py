"""ringtest.yaml: targets, hooks, backends, alerts, schedules, models and the service."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from simulator.spec.config.alerts import CHANNEL_KINDS, AlertChannel
from simulator.spec.config.backends import BACKEND_KINDS, Backend
from simulator.spec.config.hooks import SECRET_VARIABLE, Hook
from simulator.spec.config.models import LanguageModel, Models, Plugin, PluginName, required
from simulator.spec.config.schedules import NAME, NAME_RULE, parse_schedule
from simulator.spec.config.service import ServiceSettings
from simulator.spec.errors import InputError, Problem, UnsetVariable, unknown
from simulator.spec.loading.document import Document, KeyPath, Model, Strict
from simulator.spec.loading.yaml_file import read_document
from simulator.spec.targets import Target, TargetContext, parse_target
from simulator.spec.targets.params import TargetTemplate
from simulator.spec.urls import without_secrets

DEFAULT_FILES = (Path("ringtest.yaml"), Path("ringtest.yml"))


class Sections(Strict):
    targets: dict[str, Any] | None = None
    hooks: dict[str, Any] | None = None
    backends: dict[str, Any] | None = None
    alerts: dict[str, Any] | None = None
    schedules: dict[str, Any] | None = None
    service: dict[str, Any] | None = None
    judge: Any = None
    improviser: Any = None
    recogniser: Any = None
    voices: dict[PluginName, dict[str, Any] | None] | None = None


class Hooks:
    def __init__(self, document: Document, written: dict[str, Any]) -> None:
        self._found: dict[str, Hook | UnsetVariable] = {}
        secret = {"secret": os.environ[SECRET_VARIABLE]} if os.environ.get(SECRET_VARIABLE) else {}
        for name, data in written.items():
            try:
                hook = _expanded(document, data, "hooks", name)
                self._found[name] = hook.part(secret | hook.data if isinstance(data, dict) else data).parse(Hook)
            except UnsetVariable as error:  # it blocks only what uses this hook
                self._found[name] = error

    def find(self, name: str) -> Hook:
        if name not in self._found:
            raise ValueError(unknown("hook", name, self._found))
        return required(self._found[name])


@dataclass(frozen=True)
class Config:
    folder: Path
    targets: dict[str, Target] = field(default_factory=dict)
    backends: dict[str, Backend] = field(default_factory=dict)
    service: ServiceSettings = field(default_factory=ServiceSettings)
    hooks: Hooks = field(default_factory=lambda: Hooks(Document({}), {}))
    models: Models = field(default_factory=Models)
    # A laptop without production's keys can still call its local target.
    unset_variables: dict[str, list[Problem]] = field(default_factory=dict)
    templates: dict[str, TargetTemplate] = field(default_factory=dict)  # `targets` has these with stand-ins
    secret_names: frozenset[str] = frozenset()  # of any target, even one whose variables are not set
    alerts: dict[str, AlertChannel] = field(default_factory=dict)
    schedules: dict[str, Document] = field(default_factory=dict)
    unset_for_the_service: list[Problem] = field(default_factory=list)

    def named_target(self, name: str, variables: Mapping[str, str] | None = None) -> Target:
        if name in self.unset_variables:
            raise InputError(*self.unset_variables[name])
        if name not in self.targets:
            raise InputError(Problem(unknown("target", name, [*self.targets, *self.unset_variables]), field="target"))
        return self.templates[name].filled(variables or {}) if name in self.templates else self.targets[name]

    def find_target(self, name_or_url: str, variables: Mapping[str, str] | None = None) -> tuple[str, Target]:
        """A target, and the name by which results and logs may show it."""
        if ":" not in name_or_url or name_or_url in self.targets:
            return name_or_url, self.named_target(name_or_url, variables)
        context = TargetContext(self.folder, self.hooks.find, self.service.public_url)
        target = parse_target(Document(name_or_url, "--target"), context)
        return without_secrets(name_or_url), target

    def require_every_variable(self) -> None:
        if problems := [*chain.from_iterable(self.unset_variables.values()), *self.unset_for_the_service]:
            raise InputError(*problems)


def config_file(given: Path | None) -> Path | None:
    return given or next((default for default in DEFAULT_FILES if default.exists()), None)


def library_folder(given: Path | None) -> Path:
    return path.absolute().parent if (path := config_file(given)) else Path.cwd()


def load_models(given: Path | None) -> Models:
    """For a command that dials nothing, and so needs no other section's variables."""
    document = read_document(path) if (path := config_file(given)) else Document({})
    return _models(document, document.part(document.data or {}).parse(Sections))


def load_config(given: Path | None) -> Config:
    if (path := config_file(given)) is None:
        return Config(Path.cwd())
    document = read_document(path)
    sections = document.part(document.data or {}).parse(Sections)
    unset_for_the_service: list[Problem] = []

    def where_set(name: str) -> dict[str, Document]:
        return _entries(document, getattr(sections, name) or {}, name, unset_for_the_service)

    settings = {key: entry.data for key, entry in where_set("service").items()}
    service = document.part(settings, "service").parse(ServiceSettings)
    alerts = {name: _of_its_kind(entry, CHANNEL_KINDS) for name, entry in where_set("alerts").items()}
    for name, entry in (schedules := where_set("schedules")).items():
        if not NAME.fullmatch(name):
            raise InputError(entry.problem((), NAME_RULE))
        parse_schedule(entry, sections.alerts or ())
    hooks = Hooks(document, sections.hooks or {})
    context = TargetContext(path.absolute().parent, hooks.find, service.public_url)
    targets, unset, templates = {}, {}, {}
    for name, data in (sections.targets or {}).items():
        try:
            written = _expanded(document, data, "targets", name)
            if template := TargetTemplate.of(written, context):
                targets[name], templates[name] = template.with_stand_ins(), template
            else:
                targets[name] = parse_target(written, context)
        except UnsetVariable as error:
            unset[name] = error.problems
    backends = {
        name: _of_its_kind(_expanded(document, data, "backends", name), BACKEND_KINDS)
        for name, data in (sections.backends or {}).items()
    }
    secrets = [data.get("secrets") for data in (sections.targets or {}).values() if isinstance(data, dict)]
    names = frozenset(name for each in secrets if isinstance(each, dict) for name in each)
    models = _models(document, sections)
    return Config(
        folder=context.folder,
        targets=targets,
        backends=backends,
        service=service,
        hooks=hooks,
        models=models,
        unset_variables=unset,
        templates=templates,
        secret_names=names,
        alerts=alerts,
        schedules=schedules,
        unset_for_the_service=unset_for_the_service,
    )


def _entries(document: Document, section: dict[str, Any], at: str, unset: list[Problem]) -> dict[str, Document]:
    """Those whose variables are set. A laptop without the service's keys can still place calls."""
    found = {}
    for name, data in section.items():
        try:
            found[name] = _expanded(document, data, at, name)
        except UnsetVariable as error:
            unset += error.problems
    return found


def _of_its_kind(entry: Document, kinds: Mapping[str, type[Model]]) -> Model:
    kind = entry.data.get("kind") if isinstance(entry.data, dict) else None
    if not isinstance(kind, str):
        raise InputError(entry.problem(("kind",), f"is required. Choose from: {', '.join(kinds)}."))
    if kind not in kinds:
        raise InputError(entry.problem(("kind",), unknown("kind", kind, kinds)))
    return entry.parse(kinds[kind])


def _models(document: Document, sections: Sections) -> Models:
    def parsed(model: type[Model], data: Any, *at: str) -> Model | UnsetVariable:
        try:
            return _expanded(document, data, *at).parse(model)
        except UnsetVariable as error:
            return error

    def voice(name: str, options: dict[str, Any] | None) -> Plugin | UnsetVariable:
        try:
            return Plugin(plugin=name, options=_expanded(document, options or {}, "voices", name).data)
        except UnsetVariable as error:
            return error

    return Models(
        None if sections.judge is None else parsed(LanguageModel, sections.judge, "judge"),
        None if sections.recogniser is None else parsed(Plugin, sections.recogniser, "recogniser"),
        {name: voice(name, options) for name, options in (sections.voices or {}).items()},
        None if sections.improviser is None else parsed(LanguageModel, sections.improviser, "improviser"),
    )


def _expanded(document: Document, data: Any, *at: str) -> Document:
    """Fill in ${NAME} after parsing, so that a variable's value is never read as YAML."""

    def expand(value: Any, path: KeyPath) -> Any:
        def variable(match: re.Match[str]) -> str:
            if not re.fullmatch(r"\w+", match[1]):
                raise InputError(document.problem(path, "only a plain ${NAME} is read from the environment"))
            if not os.environ.get(match[1]):
                raise UnsetVariable(document.problem(path, f"the environment variable {match[1]} is not set"))
            return os.environ[match[1]]

        if isinstance(value, str) and value.startswith("$") and value[1:] in os.environ:
            raise InputError(document.problem(path, f"a variable needs braces: ${{{value[1:]}}}"))
        if isinstance(value, dict):
            return {key: expand(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [expand(item, (*path, index)) for index, item in enumerate(value)]
        return re.sub(r"\$\{([^}]*)\}", variable, value) if isinstance(value, str) and "${" in value else value

    return document.part(expand(data, at), *at)
