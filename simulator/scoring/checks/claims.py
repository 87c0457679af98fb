"""Finds two English sentences that plainly cannot both be true. Anything subtler is for a judge."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simulator.scoring.checks.word_match import words_of
from simulator.scoring.vocabulary import topic_words

_KINDS = {
    "number": r"\d+",
    "day": r"(mon|tues|wednes|thurs|fri|satur|sun)days?|today|tomorrow|yesterday",
    "month": r"january|february|march|april|june|july|august|september|october|november|december",
}
_NEGATION = re.compile(r"no|not|never|cannot")
_OPPOSITES = {"closed": "open", "unavailable": "available", "declined": "approved", "unpaid": "paid"}
_PADDING = re.compile(
    r"actually|fact|really|sorry|afraid|unfortunately|look|seem|appear|think|believe|should|doe|did|been|well"
    r"|found|checked|waiting|holding|good|new|great|turn|show|system|record|definitely|correction|yet|still|already"
)
_NO_CLAIM = re.compile(
    r"\b(if|whether|let me|lets|check|checking|might|may|maybe|usually|normally|either|or"
    r"|i (do not )?have (your|the|that|it))\b"
)
_ONE_OF_SEVERAL = re.compile(r"\b(there (is|are)|(i|we) (have|can|do)|available|free|open)\b")
_THE_ONLY_ONE = re.compile(r"\b(earliest|latest|next|only|soonest)\b")
_NAMED_BY_NUMBER = re.compile(r"\b(?:order|booking|room|flight|train|ticket|invoice|option|number|reference) (\d+)")
_SUBJECT_WORDS = 2


@dataclass(frozen=True)
class _Claim:
    sentence: str
    subject: frozenset[str]
    values: dict[str, list[str]]
    is_denied: bool
    admits_others: bool


def contradiction(early: str, final: str, asked: str) -> tuple[str, str] | None:
    """Two sentences with the same words but for a "not", or but for one number, day or month."""
    callers_own = set(words_of(asked))
    for first in _claims(early):
        for last in _claims(final):
            is_of_it = re.match(r"(?i)(\w+, )?(it|they)\b", last.sentence) and last.subject < first.subject
            if first.subject != last.subject and not is_of_it:
                continue
            if first.is_denied != last.is_denied and first.values == last.values:
                return first.sentence, last.sentence
            differing = [kind for kind in _KINDS if first.values[kind] != last.values[kind]]
            if len(differing) != 1 or first.is_denied or last.is_denied or first.admits_others or last.admits_others:
                continue
            ours, theirs = first.values[differing[0]], last.values[differing[0]]
            changed = [old for old, new in zip(ours, theirs, strict=False) if old != new]
            if len(ours) == len(theirs) and len(changed) == 1 and changed[0] not in callers_own:
                return first.sentence, last.sentence
    return None


def may_contradict(early: str, final: str, asked: str) -> bool:
    """It named a number, day or month before it could know, and only others afterwards. Rules cannot settle that."""
    callers_own, later = set(words_of(asked)), values_in(words_of(final))
    return any(
        later[kind] and set(claim.values[kind]) - callers_own - set(later[kind])
        for claim in _claims(early)
        for kind in _KINDS
    )


def values_in(words: Sequence[str]) -> dict[str, list[str]]:
    return {kind: [word for word in words if re.fullmatch(pattern, word)] for kind, pattern in _KINDS.items()}


def _claims(text: str) -> Iterable[_Claim]:
    for sentence in re.split(r"(?<=[.?!])\s+", text.strip()):
        words = words_of(sentence)
        spaced = " ".join(words)
        if sentence.endswith("?") or _NO_CLAIM.search(spaced):
            continue
        values = values_in(words)
        # A leading "No," answers a question, and denies nothing in the sentence that follows.
        said = words[1:] if re.match(r"(?i)no,", sentence) else words
        denials = sum(bool(_NEGATION.fullmatch(word)) or word in _OPPOSITES for word in said)
        plain = (
            _OPPOSITES.get(word, word)
            for word in words
            if not _NEGATION.fullmatch(word) and not any(word in found for found in values.values())
        )
        subject = frozenset(word for word in topic_words(" ".join(plain)) if not _PADDING.fullmatch(word))
        subject |= frozenset(_NAMED_BY_NUMBER.findall(spaced))
        admits_others = bool(_ONE_OF_SEVERAL.search(spaced)) and not _THE_ONLY_ONE.search(spaced)
        if len(subject) + any(values.values()) >= _SUBJECT_WORDS and subject:
            yield _Claim(sentence, subject, values, denials % 2 == 1, admits_others)
