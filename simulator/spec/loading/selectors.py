"""Picks personas by their tags, as in `accent=british,sex=female`."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from simulator.spec.errors import InputError, unknown
from simulator.spec.scenario.persona import Noise, Persona

LANGUAGE, HABIT, PHONE, SURROUNDINGS = "language", "habit", "phone", "surroundings"
NONE, QUIET = "none", "quiet"
PLAIN = {HABIT: NONE, PHONE: "clear", SURROUNDINGS: QUIET}

_STARTS_WITH_A_TAG = re.compile(r"\s*[\w-]*\s*=")


def is_a_selector(text: object) -> bool:
    return isinstance(text, str) and bool(_STARTS_WITH_A_TAG.match(text))


def tags_of(persona: Persona, noise: Noise | None = None) -> dict[str, str]:
    """Its own tags, and those that its settings show. `noise` is a scenario's, which replaces the persona's."""
    bed = (noise or persona.noise).bed
    shown = {HABIT: "+".join(persona.habits), PHONE: persona.phone, LANGUAGE: persona.language_code}
    tags = {name.lower(): value.lower() for name, value in persona.tags.items()}
    tags |= {name: value for name, value in shown.items() if value and value != PLAIN.get(name)}
    tags |= {name: value for name, value in PLAIN.items() if name not in tags}
    if noise or bed != NONE:
        tags[SURROUNDINGS] = QUIET if bed == NONE else Path(bed).stem
    return tags


def picked(selector: str, personas: Mapping[str, Persona], languages: Collection[str] = ()) -> list[str]:
    """The names of those that match, which may be none. Raises ValueError for a tag or a value that nobody has.

    They must speak one of `languages`, if there are any.
    """
    tags, wanted = {name: _folded(each) for name, each in personas.items()}, terms_of(selector)
    for tag, values in wanted.items():
        if not (known := {value for each in tags.values() for value in each.get(tag, ())}):
            raise ValueError(unknown("tag", tag, {name for each in tags.values() for name in each}))
        if missing := values - known:
            raise ValueError(f"no persona has {tag}={min(missing)}. Choose from: {', '.join(sorted(known))}.")
    return [
        name
        for name, own in sorted(tags.items())
        if all(values & own.get(tag, set()) for tag, values in wanted.items())
        if not languages or LANGUAGE not in own or not own[LANGUAGE].isdisjoint(languages)
    ]


def the_one(selector: str, personas: Mapping[str, Persona], language: str | None) -> str:
    """For a command that has only one caller. `language` is the run's."""
    try:
        languages = [] if LANGUAGE in terms_of(selector) and not language else [language or "en"]
        names = picked(selector, personas, languages)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(names) > 1:
        raise InputError(f"this takes one persona, and {selector} picks {len(names)}: {', '.join(names)}.")
    if not names:
        raise InputError(why_none(selector, personas, languages))
    return names[0]


def why_none(selector: str, personas: Mapping[str, Persona], languages: Collection[str] = ()) -> str:
    """Says what there is in place of the selector's last tag."""
    who = f"no persona that speaks {' or '.join(sorted(languages))}" if languages else "no persona"
    if elsewhere := sorted({str(personas[name].language_code) for name in picked(selector, personas)}):
        return f"{who} has {selector}. Those that have it speak {', '.join(elsewhere)}."
    *first, last = terms = terms_of(selector)
    rest = ",".join(f"{tag}={value}" for tag in first for value in sorted(terms[tag]))
    others = picked(rest, personas, languages) if rest else []
    values = sorted({value for name in others for value in _folded(personas[name]).get(last, ())})
    if not values:
        return why_none(rest, personas, languages) if rest and not others else f"{who} has {selector}."
    return f"{who} has {selector}. With {rest}, {last} can be: {', '.join(values)}."


def terms_of(selector: str) -> dict[str, set[str]]:
    """A tag that is named twice may have either value."""
    terms: dict[str, set[str]] = {}
    for term in selector.split(","):
        tag, _, value = (part.strip().casefold() for part in term.partition("="))
        if not (tag and value):
            raise ValueError(f'"{term.strip()}" is not TAG=VALUE. Write it like accent=british,sex=female.')
        terms.setdefault(tag, set()).add(value)
    return terms


def _folded(persona: Persona) -> dict[str, set[str]]:
    tags = {name.casefold(): {value.casefold()} for name, value in tags_of(persona).items()}
    tags[HABIT].update(persona.habits)
    return tags
