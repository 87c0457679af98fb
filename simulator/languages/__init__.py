"""What ringtest knows of each language: one TOML file in this folder, whose keys are described in model.py."""

import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from simulator.languages.model import Language, LanguageSection

FOLDER = Path(__file__).parent

S = TypeVar("S", bound=LanguageSection)


@cache
def _files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(FOLDER.glob("*.toml"))}


@lru_cache(maxsize=1000)
def language_for(code: str | None) -> Language:
    """A call whose language is not known counts as English. A language with no file has no sections."""
    if not code:
        return language_for("en")
    if code not in _files():
        return Language.from_table(code, {"name": code})
    try:
        return Language.from_table(code, tomllib.loads(_files()[code].read_text(encoding="utf-8-sig")))
    except ValueError as error:  # which would pass for a fault in the scenario that is being read
        raise RuntimeError(f"{_files()[code]} is not a valid language file: {error}") from None


def all_languages() -> list[Language]:
    return sorted(map(language_for, _files()), key=lambda each: each.priority)


def number_languages() -> list[str]:
    """The codes of the languages whose numbers can be turned from words into digits and back."""
    return [each.code for each in all_languages() if each.converts_numbers]


def section_or_english(kind: type[S], code: str | None) -> S:
    """Falls back to English for rules that run in every call: "okay" and "hmm" are heard in many languages."""
    return next(part for each in (code, "en") for part in vars(language_for(each)).values() if isinstance(part, kind))


def needs_translation(code: str | None) -> bool:
    """Whether stock phrases have to be looked for in Whisper's English translation."""
    return code is None or language_for(code).stock_phrases is None
