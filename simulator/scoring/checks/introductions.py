"""Whether the agent said who it is and why it calls. Wording that the rules do not know is left open."""

import re

from simulator.languages import language_for
from simulator.scoring.checks.check import shortened
from simulator.scoring.checks.word_match import sentences_of, words_of

_ONLY_A_NAME_WORDS = 9  # "Good morning, this is Ava from River Street Dental" leaves no room for a reason
_A_NAME = re.compile(r"(?<=\S )(?!I\b)[A-Z]")  # a capital inside a sentence


def judge_introduction(heard: str, code: str) -> tuple[bool | None, str]:
    language, advice = language_for(code), 'Check its own words with "contains".'
    if (rules := language.introductions) is None:
        return None, f'"introduces" has no rules for {language.label}. {advice}'
    statements = [each for each in sentences_of(heard, code) if not each.endswith("?")]
    words, stated = ("".join(f"{word} " for word in words_of(text, code)) for text in (heard, " ".join(statements)))
    lacks = {}  # what it did not say, and whether that is sure
    if not rules.who.search(words):
        lacks["who it is"] = not any(map(_A_NAME.search, statements))
    if not rules.why.search(words):
        lacks["why it calls"] = len(stated.split()) <= _ONLY_A_NAME_WORDS
    if surely := [what for what, is_sure in lacks.items() if is_sure]:
        return False, f'Did not say {" or ".join(surely)}. Heard: "{shortened(heard)}"'
    if lacks:
        return None, f'It is not clear that it said {" and ".join(lacks)}. {advice} Heard: "{shortened(heard)}"'
    return True, ""
