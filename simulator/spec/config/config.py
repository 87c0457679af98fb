"""ringtest.yaml: targets, hooks, backends, alerts, schedules, models and the service."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from simulator.spec.config.alerts import CHANNEL_KINDS, AlertChannel
from simulator.spec.config.backends import BACKEND_KINDS, Backend
from simulator.spec.config.hooks import SECRET_VARIABLE, Hook
from simulator.spec.config.models import LanguageModel, Models, Plugin, PluginName, required
from simulator.spec.config.schedules import NAME, NAME_RULE, parse_schedule
from simulator.spec.config.service import ServiceSettings
from simulator.spec.errors import InputError, Problem, UnsetVariable, unknown
from simulator.spec.loading.document import Document, KeyPath, Model, Strict, with_each_text
from simulator.spec.loading.yaml_file import read_document
from simulator.spec.targets import Target, TargetContext, parse_target
from simulator.spec.targets.params import TargetTemplate
from simulator.spec.urls import without_secrets

DEFAULT_FILES = (Path("ringtest.yaml"), Path("ringtest.yml"))

_Parsed = TypeVar("_Parsed")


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


@dataclass(frozen=True)
class Hooks:
    by_name: dict[str, Hook | UnsetVariable] = field(default_factory=dict)

    def find(self, name: str) -> Hook:
        if name not in self.by_name:
            raise ValueError(unknown("hook", name, self.by_name))
        return required(self.by_name[name])


@dataclass(frozen=True)
class Config:
    folder: Path
    targets: dict[str, Target] = field(default_factory=dict)
    backends: dict[str, Backend] = field(default_factory=dict)
    service: ServiceSettings = field(default_factory=ServiceSettings)
    hooks: Hooks = field(default_factory=Hooks)
    models: Models = field(default_factory=Models)
    # A laptop without production's keys can still call its local target.
    unset_variables: dict[str, list[Problem]] = field(default_factory=dict)
    templates: dict[str, TargetTemplate] = field(default_factory=dict)  # `targets` has these with placeholders
    secret_names: frozenset[str] = frozenset()  # from every target, even one whose variables are not set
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
    return _models(_read(path)) if (path := config_file(given)) else Models()


def load_config(given: Path | None) -> Config:
    if (path := config_file(given)) is None:
        return Config(Path.cwd())
    document = _read(path)
    unset_for_the_service: list[Problem] = []

    def where_set(section: str) -> dict[str, Document]:
        """The entries whose variables are set. A laptop without the service's keys can still place calls."""
        found = {}
        for name, entry in _entries(document, section).items():
            try:
                found[name] = _expanded(entry)
            except UnsetVariable as error:
                unset_for_the_service.extend(error.problems)
        return found

    settings = {key: entry.data for key, entry in where_set("service").items()}
    service = document.part(settings, "service").parse(ServiceSettings)
    alerts = {name: _of_its_kind(entry, CHANNEL_KINDS) for name, entry in where_set("alerts").items()}
    for name, entry in (schedules := where_set("schedules")).items():
        if not NAME.fullmatch(name):
            raise InputError(entry.problem((), NAME_RULE))
        parse_schedule(entry, _entries(document, "alerts"))
    hooks = Hooks({name: _unless_unset(entry, _hook) for name, entry in _entries(document, "hooks").items()})
    context = TargetContext(path.absolute().parent, hooks.find, service.public_url)
    targets, unset, templates = {}, {}, {}
    secret_names: set[str] = set()
    for name, entry in _entries(document, "targets").items():
        if isinstance(entry.data, dict) and isinstance(entry.data.get("secrets"), dict):
            secret_names.update(entry.data["secrets"])
        try:
            if template := TargetTemplate.of(written := _expanded(entry), context):
                targets[name], templates[name] = template.with_stand_ins(), template
            else:
                targets[name] = parse_target(written, context)
        except UnsetVariable as error:
            unset[name] = error.problems
    backends = _entries(document, "backends")
    return Config(
        folder=context.folder,
        targets=targets,
        backends={name: _of_its_kind(_expanded(entry), BACKEND_KINDS) for name, entry in backends.items()},
        service=service,
        hooks=hooks,
        models=_models(document),
        unset_variables=unset,
        templates=templates,
        secret_names=frozenset(secret_names),
        alerts=alerts,
        schedules=schedules,
        unset_for_the_service=unset_for_the_service,
    )


def _read(path: Path) -> Document:
    document = read_document(path)
    document = document.part(document.data or {})
    document.parse(Sections)  # checks only the outline. Each entry is parsed once its variables are filled in.
    return document


def _entries(document: Document, section: str) -> dict[str, Document]:
    return {name: document.part(data, section, name) for name, data in (document.data.get(section) or {}).items()}


def _unless_unset(entry: Document, parse: Callable[[Document], _Parsed]) -> _Parsed | UnsetVariable:
    """The error for an unset variable is returned, so that it blocks only what uses this entry."""
    try:
        return parse(_expanded(entry))
    except UnsetVariable as error:
        return error


def _hook(entry: Document) -> Hook:
    secret = {"secret": os.environ[SECRET_VARIABLE]} if os.environ.get(SECRET_VARIABLE) else {}
    return entry.part(secret | entry.data if isinstance(entry.data, dict) else entry.data).parse(Hook)


def _of_its_kind(entry: Document, kinds: Mapping[str, type[Model]]) -> Model:
    kind = entry.data.get("kind") if isinstance(entry.data, dict) else None
    if not isinstance(kind, str):
        raise InputError(entry.problem(("kind",), f"is required. Choose from: {', '.join(kinds)}."))
    if kind not in kinds:
        raise InputError(entry.problem(("kind",), unknown("kind", kind, kinds)))
    return entry.parse(kinds[kind])


def _models(document: Document) -> Models:
    def parsed(key: str, model: type[Model]) -> Model | UnsetVariable | None:
        data = document.data.get(key)
        return None if data is None else _unless_unset(document.part(data, key), lambda entry: entry.parse(model))

    def voice(name: str, options: Document) -> Plugin | UnsetVariable:
        return _unless_unset(options, lambda entry: Plugin(plugin=name, options=entry.data or {}))

    return Models(
        parsed("judge", LanguageModel),
        parsed("recogniser", Plugin),
        {name: voice(name, options) for name, options in _entries(document, "voices").items()},
        parsed("improviser", LanguageModel),
    )


def _expanded(entry: Document) -> Document:
    """Fills in each ${NAME} from the environment."""

    def expand(path: KeyPath, text: str) -> str:
        def variable(match: re.Match[str]) -> str:
            if not re.fullmatch(r"\w+", match[1]):
                raise InputError(entry.problem(path, "only a plain ${NAME} is read from the environment"))
            if not os.environ.get(match[1]):
                raise UnsetVariable(entry.problem(path, f"the environment variable {match[1]} is not set"))
            return os.environ[match[1]]

        if text.startswith("$") and text[1:] in os.environ:
            raise InputError(entry.problem(path, f"a variable needs braces: ${{{text[1:]}}}"))
        return re.sub(r"\$\{([^}]*)\}", variable, text)

    return entry.part(with_each_text(entry.data, "$", expand))
