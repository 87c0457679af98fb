"""Turns a scenario's selectors and `like` entries into a `persona` dimension that names each caller."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from simulator.languages import language_for
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document, KeyPath, listed
from simulator.spec.loading.references import Origin
from simulator.spec.loading.selectors import LANGUAGE, is_a_selector, picked, terms_of, why_none
from simulator.spec.loading.variants import label_of
from simulator.spec.scenario.persona import HABITS_WITH_WORDS, Persona

_KEY, _LIKE = "persona", "like"
_IN_THE_MATRIX = ("matrix", _KEY)


@dataclass(frozen=True)
class Casting:
    personas: Callable[[], Mapping[str, Persona]]  # all that there are, by name. Only a selector needs them.
    origin: Origin
    language: str | None = None  # of the whole run

    def cast(self, document: Document, selector: str | None, *, is_replaced: bool) -> Document:
        """`is_replaced` if the run gives a persona in place of the scenario's own, by `selector` or by name."""
        data = document.data
        if not isinstance(data, dict) or not isinstance(matrix := data.get("matrix") or {}, dict):
            return document  # which is refused when it is expanded
        if isinstance(entries := matrix.get(_KEY), list):
            own: list[tuple[KeyPath, Any]] = [((*_IN_THE_MATRIX, at), each) for at, each in enumerate(entries)]
        else:
            own = [((_KEY,), data[_KEY])] if _KEY in data and _KEY not in matrix else []
        if selector:
            languages = self._languages_of([each for _, each in own])
            try:
                return _with_personas(document, [((), name) for name in self._named([selector], languages)])
            except ValueError as error:
                raise InputError(Problem(str(error), "--persona")) from None
        if is_replaced or not any(_stands_for_several(each) for _, each in own):
            return document
        return _with_personas(document, list(self._each_of(own, document)))

    def _each_of(self, entries: list[tuple[KeyPath, Any]], document: Document) -> Iterator[tuple[KeyPath, Any]]:
        languages = self._languages_of([document.data.get(_KEY)])
        seen = {label_of(each) for _, each in entries if not _stands_for_several(each)}
        for path, entry in entries:
            try:
                found = list(self._expanded(entry, languages)) if _stands_for_several(entry) else None
            except ValueError as error:
                raise InputError(document.problem(path, str(error))) from None
            yield from [(path, entry)] if found is None else [(path, e) for e in found if label_of(e) not in seen]
            seen.update(map(label_of, found or ()))
        if not seen:
            raise InputError(document.problem(entries[0][0], f'none of these personas speaks "{self.language}"'))

    def _expanded(self, entry: Any, languages: set[str]) -> Iterator[Any]:
        if isinstance(entry, str):
            yield from self._named([entry], languages)
            return
        changes, given = {key: value for key, value in entry.items() if key != _LIKE}, listed(entry[_LIKE])
        if not given or not all(isinstance(each, str) for each in given):
            raise ValueError('"like" takes the name of a persona, a selector such as accent=us, or a list of these')
        needs_words = any(each in HABITS_WITH_WORDS for each in listed(changes.get("habits")))
        if needs_words and self.language and not language_for(self.language).habits:
            return  # as for a persona of another language
        for name in self._named(given, languages, may_be_none=bool(self.language)):
            base = self.origin.find_persona(name)
            assert isinstance(base, Persona)
            keys = base.model_dump(mode="json", exclude_unset=True) | {"noise": base.noise}
            heard = {key: each for key, each in changes.items() if key not in ("tags", "about", "name")}
            if label_of(heard.get("noise")) == base.noise.bed:
                del heard["noise"]
            words = (f"{key}: {' '.join(map(label_of, listed(each)))}" for key, each in heard.items())
            tags = base.tags | changes["tags"] if isinstance(changes.get("tags"), dict) else changes.get("tags")
            yield keys | {"name": " + ".join([name, *words])} | changes | ({"tags": tags} if tags else {})

    def _named(self, given: list[str], languages: set[str], *, may_be_none: bool = False) -> list[str]:
        def allowed(selector: str) -> set[str]:
            return languages if self.language or LANGUAGE not in terms_of(selector) else set()

        names = []
        for each in given:
            if is_a_selector(each):
                names += picked(each, self.personas(), allowed(each))
            elif not self.language or self._language_of(each) in (self.language, None):
                names.append(each)
        if not (names or may_be_none):
            advice = " If the scenario is in another language, add one like language=es." * (not self.language)
            is_elsewhere = bool(picked(given[0], self.personas()))
            raise ValueError(why_none(given[0], self.personas(), allowed(given[0])) + advice * is_elsewhere)
        return list(dict.fromkeys(names))

    def _languages_of(self, entries: list[Any]) -> set[str]:
        """A scenario's lines are in the language of its own personas, so no other is picked unless it is asked for."""
        if self.language:
            return {self.language}
        found: set[str | None] = set()
        for entry in entries:
            for each in listed(entry[_LIKE]) if isinstance(entry, dict) and _LIKE in entry else [entry]:
                with suppress(ValueError, InputError):  # it is reported where it is used, if it is
                    found |= terms_of(each).get(LANGUAGE, set()) if is_a_selector(each) else {self._language_of(each)}
        return {each for each in found if each} or {"en"}

    def _language_of(self, entry: Any) -> str | None:
        found = self.origin.find_persona(entry) if isinstance(entry, str) else entry
        return Persona.model_validate(found, context=self.origin).language_code


def _stands_for_several(entry: Any) -> bool:
    return is_a_selector(entry) or (isinstance(entry, dict) and _LIKE in entry)


def _with_personas(document: Document, personas: list[tuple[KeyPath, Any]]) -> Document:
    """Each comes with the path of the entry that it is from, so that an error still names the right line."""
    data = {key: value for key, value in document.data.items() if key != _KEY}
    data["matrix"] = (data.get("matrix") or {}) | {_KEY: [each for _, each in personas]}
    home = (*document.prefix, *_IN_THE_MATRIX)
    lines = {path: line for path, line in document.lines.items() if path[: len(home)] != home}
    for place, (source, _) in enumerate(personas):
        if line := document.lines.get((*document.prefix, *source)):
            lines[*home, place] = line
    return replace(document, data=data, lines=lines)
