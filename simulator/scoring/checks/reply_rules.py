"""What a dialogue's rules make of the agent's words. The caller asks during the call, and the scorer after it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from simulator.scoring.checks.word_match import contains, last_sentence, matches, words_of
from simulator.scoring.vocabulary import asks_caller_to_wait, is_filler
from simulator.spec.scenario.expectation import WORD_CHECKS
from simulator.tape.actions import Action, Condition, DialogueAction, SayAction, SpokenAction, only

_MOST_HINT_CHARACTERS = 300
_PLAIN_WORDS = regex.compile(r"(?:(?<=\\b)|(?<![\\\w]))(?:[^\W\d_]{3,}|\p{Han}{2})(?:[ '][^\W\d_]+)*")


class Choice(NamedTuple):
    is_met: bool = False
    rule: int | None = None
    has_more_to_come: bool = False


def holds(condition: Condition, heard: str, language: str | None) -> bool:
    """Raises TimeoutError for a pattern that backtracks without end."""
    text = last_sentence(heard, language) if condition.in_last_sentence else heard
    return any(map(str.isalnum, text)) and all(
        kind in WORD_CHECKS
        and (matches if kind == "matches" else contains)(text, wanted, language) != (kind == "not_contains")
        for kind, wanted in condition.checks
    )


def words_sought(conditions: Iterable[Condition]) -> list[str]:
    """The words that these conditions look for, also in patterns. No numbers: a hint must never correct a digit."""
    sought: list[str] = []
    for kind, wanted in (check for each in conditions for check in each.checks):
        sought += [wanted] if kind == "contains" else _PLAIN_WORDS.findall(wanted) if kind == "matches" else []
    return [each for each in dict.fromkeys(sought) if not any(map(str.isdigit, words_of(each)))]


def hints_for(step: Action) -> str:
    """The words that a dialogue or a revision listens for, to tell the recogniser."""
    conditions = [step.until, *(rule.when for rule in step.rules)] if isinstance(step, DialogueAction) else []
    if isinstance(step, SpokenAction) and step.revises:
        conditions = [Condition(tuple(("contains", words) for words in (*step.revises.new, *step.revises.task)))]
    return ", ".join(words_sought(conditions))[:_MOST_HINT_CHARACTERS]


def choose(step: DialogueAction, heard: str, lines: Sequence[SpokenAction], language: str | None) -> Choice:
    """`lines` are the caller's so far. `until` comes first, then the rules in their order."""
    if holds(step.until, heard, language):
        return Choice(is_met=True)
    used = [line.rule for line in only(SayAction, lines) if line.step == step.step]
    for number, rule in enumerate(step.rules if len(used) < step.max_turns else ()):
        if (rule.line or lines) and not (rule.once and number in used) and holds(rule.when, heard, language):
            return Choice(rule=number)
    is_a_sound = not any(map(str.isalnum, heard))
    only_acknowledges = is_filler(heard, language) and not step.goal
    asks_to_wait = asks_caller_to_wait(last_sentence(heard, language), language)
    return Choice(has_more_to_come=is_a_sound or only_acknowledges or asks_to_wait)
