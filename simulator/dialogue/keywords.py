"""Makes rules from a call that has happened: a few words of each question, by which to know it again."""

import re
from collections.abc import Sequence
from typing import Any

import regex

from simulator.languages import language_for, section_or_english
from simulator.languages.model import ReplayWords
from simulator.languages.punctuation import COMMAS, STOPS
from simulator.scoring.checks.word_match import contains, last_sentence, word_count, words_of
from simulator.scoring.vocabulary import topic_words
from simulator.spec.secrets import MASK

_MOST_WORDS, _MOST_CHARACTERS = 4, 600
_UNSPACED_WORD = r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}\u30fc]+|[^\W\d_]+"  # as near as its script tells


def distinctive_words(heard: str, others: Sequence[str], language: str | None) -> str | None:
    """Words of this turn that none of the others holds."""
    at_the_end = (each for each in _candidates(last_sentence(heard, language), language) if topic_words(each, language))
    candidates = (*at_the_end, *_candidates(heard, language))
    return next((words for words in candidates if not any(contains(each, words, language) for each in others)), None)


def rule_for(heard: str, others: Sequence[str], line: dict[str, Any], language: str | None) -> dict[str, Any]:
    """`others` are the turns that got another answer. If it cannot be told from them, it is used once."""
    if words := distinctive_words(heard, others, language):
        return {"when": {"contains": words}, **line}
    words = distinctive_words(heard, [], language)
    return {"when": {"contains": words} if words else {"matches": r"\w"}, **line, "once": True}


def _candidates(text: str, language: str | None) -> list[str]:
    """Runs of words, best first: no numbers or addresses, few words, two content words, and near the end."""
    spoken = section_or_english(ReplayWords, language)
    text = text[-_MOST_CHARACTERS:]
    code, has_spaces = language_for(language).code, language_for(language).has_spaces
    word = r"[^\W\d_]+(?:'[^\W\d_]+)?" if has_spaces else _UNSPACED_WORD
    text = regex.sub(word, lambda each: "," if _is_a_number(each[0], code) else each[0], text)
    parts = re.split(rf"\S+@\S+|\w+ {spoken.at} \w+ {spoken.dot} \w+|[{COMMAS}{STOPS};:\d]|{re.escape(MASK)}", text)
    runs = [regex.findall(word, part) for part in parts]
    found = [
        (" " * has_spaces).join(run[start : start + length])
        for run in reversed(runs)
        for start in reversed(range(len(run)))
        for length in range(1, min(_MOST_WORDS, len(run) - start) + 1)
    ]
    return sorted(found, key=lambda words: (-min(2, len(topic_words(words, language))), abs(word_count(words) - 2)))


def _is_a_number(word: str, language: str) -> bool:
    return any(each.isdigit() for each in words_of(word, language))
