"""`--language`: which language is meant, and whether a persona and a scenario can be in it."""

import re
from collections.abc import Iterator

import regex

from simulator.languages import all_languages, language_for
from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.loading.document import KeyPath
from simulator.spec.loading.templates import with_stand_ins
from simulator.spec.readers import worded
from simulator.spec.scenario.languages import foreign_language_in
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]{2,8})*")


def code_of(name: str) -> str:
    """Takes es, ES, es-MX or Spanish. A code needs no file, since Whisper and the voices know more languages."""
    plain, by_name = name.strip().lower(), {each.name.lower(): each.code for each in all_languages()}
    if plain in by_name:
        return by_name[plain]
    if tag := _LANGUAGE_TAG.fullmatch(plain):
        return tag[1]
    ready = (word for each in all_languages() if each.lines for word in (each.code, each.name.lower()))
    raise ValueError(unknown("language", name, ready))


def language_option(name: str | None) -> str | None:
    try:
        return None if name is None else code_of(name)
    except ValueError as error:
        raise InputError(Problem(str(error), "--language")) from None


def usual_persona(code: str) -> str:
    """The name of the language's plain caller."""
    if name := language_for(code).persona:
        return name
    known = ", ".join(each.code for each in all_languages() if each.persona and each.lines)
    message = f"ringtest has no caller and no lines in {language_for(code).label}, only in {known}."
    advice = "Write a scenario of your own, with a persona whose voice speaks it."
    raise InputError(Problem(f"{message} {advice}", "--language"))


def speaking(persona: Persona, code: str) -> Persona | None:
    """None if it speaks another language. A voice whose language is not known, such as a vendor's, takes this one."""
    if persona.language_code is None:
        return persona.model_copy(update={"language": code})
    return persona if persona.language_code == code else None


def disagreement(persona: Persona, code: str) -> InputError:
    own, wanted = language_for(persona.language_code).label, language_for(code).label
    message = f'asks for {wanted}, and the persona "{persona.name}" speaks {own}. Leave one of the two out.'
    return InputError(Problem(worded(message, page=f"The run {message}"), "--language"))


def untranslated(scenario: Scenario, former: str | None) -> Iterator[tuple[KeyPath, str]]:
    """For a scenario whose persona spoke `former`, and was replaced. Short lines tell little, so all count together."""
    code, old = scenario.persona.language_code, language_for(former)
    lines = [(path, with_stand_ins(line.text)) for path, line in scenario.spoken_steps() if line.verb != "dtmf"]
    own_words, old_words = set(language_for(code).common_words), set(old.common_words)

    def lead_of_the_former(text: str) -> int:
        words = regex.findall(r"\p{L}+", text.lower())
        if any(regex.search(rf"\p{{{script}}}", text) for script in language_for(code).scripts):
            return -1
        return sum(word in old_words for word in words) - sum(word in own_words for word in words)

    leads = {path: lead_of_the_former(text) for path, text in lines}
    plainly = [path for path, text in lines if foreign_language_in(text, code) == old.name]
    if plainly or sum(leads.values()) > 0:
        wanted = language_for(code).label
        message = f"this is in {old.label}, and the run is in {wanted}. ringtest translates nothing."
        advice = f"Write the scenario in {wanted}, or run smoke or the batteries, which come in several languages."
        yield (plainly or [path for path, lead in leads.items() if lead > 0])[0], f"{message} {advice}"
