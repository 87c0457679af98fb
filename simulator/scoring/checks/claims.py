"""Finds two sentences that plainly cannot both be true. Anything subtler is for a judge."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simulator.languages import language_for, section_or_english
from simulator.languages.model import ClaimWords
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.vocabulary import days_in, topic_words

_SUBJECT_WORDS = 2


@dataclass(frozen=True)
class _Claim:
    sentence: str
    subject: frozenset[str]
    values: dict[str, list[str]]
    is_denied: bool
    admits_others: bool


def contradiction(early: str, final: str, asked: str, language: str | None) -> tuple[str, str] | None:
    """Two sentences with the same words but for a "not", or but for one number, day or month."""
    rules = section_or_english(ClaimWords, language)
    callers_own = set(words_of(asked, rules.code))
    for first in _claims(early, rules):
        for last in _claims(final, rules):
            is_of_it = rules.pronoun.match(last.sentence) and last.subject < first.subject
            if first.subject != last.subject and not is_of_it:
                continue
            if first.is_denied != last.is_denied and first.values == last.values:
                return first.sentence, last.sentence
            differing = [kind for kind in rules.values if first.values[kind] != last.values[kind]]
            if len(differing) != 1 or first.is_denied or last.is_denied or first.admits_others or last.admits_others:
                continue
            ours, theirs = first.values[differing[0]], last.values[differing[0]]
            changed = [old for old, new in zip(ours, theirs, strict=False) if old != new]
            if len(ours) == len(theirs) and len(changed) == 1 and changed[0] not in callers_own:
                return first.sentence, last.sentence
    return None


def may_contradict(early: str, final: str, asked: str, language: str | None) -> bool:
    """It named a number, day or month before it could know, and only others afterwards. Rules cannot settle that."""
    rules = section_or_english(ClaimWords, language)
    callers_own, later = set(words_of(asked, rules.code)), values_in(words_of(final, rules.code), language)
    return any(
        later[kind] and set(claim.values[kind]) - callers_own - set(later[kind])
        for claim in _claims(early, rules)
        for kind in rules.values
    )


def values_in(words: Sequence[str], language: str | None) -> dict[str, list[str]]:
    if (rules := language_for(language).claims) is None:
        return {"number": [word for word in words if word.isdecimal()], "day": days_in(" ".join(words), language)}
    return {kind: [word for word in words if pattern.fullmatch(word)] for kind, pattern in rules.values.items()}


def _claims(text: str, rules: ClaimWords) -> Iterable[_Claim]:
    for sentence in re.split(r"(?<=[.?!])\s+", text.strip()):
        words = words_of(sentence, rules.code)
        spaced = " ".join(words)
        if sentence.endswith("?") or rules.no_claim.search(spaced):
            continue
        values = values_in(words, rules.code)
        # A leading "No," answers a question, and denies nothing in the sentence that follows.
        said = words[1:] if rules.answers_no.match(sentence) else words
        denials = sum(bool(rules.negation.fullmatch(word)) or word in rules.opposites for word in said)
        plain = " ".join(
            rules.opposites.get(word, word)
            for word in words
            if not rules.negation.fullmatch(word) and not any(word in found for found in values.values())
        )
        subject = frozenset(word for word in topic_words(plain, rules.code) if not rules.padding.fullmatch(word))
        subject |= frozenset(rules.named_by_number.findall(spaced))
        admits_others = bool(rules.one_of_several.search(spaced)) and not rules.the_only_one.search(spaced)
        if len(subject) + any(values.values()) >= _SUBJECT_WORDS and subject:
            yield _Claim(sentence, subject, values, denials % 2 == 1, admits_others)
