"""Joins a row of questions and answers into a `respond` step, for an agent that may ask in another order."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from simulator.dialogue.keywords import distinctive_words, rule_for
from simulator.languages import section_or_english
from simulator.languages.model import ReplayWords
from simulator.replays.drafting import Draft
from simulator.scoring.vocabulary import asks_again
from simulator.spec.scenario.dialogue import MAX_RULES
from simulator.tape.actions import SayAction

_MOST_TURNS = 100


def with_rules(drafts: Sequence[Draft], last_words: str, language: str | None) -> Iterator[Draft]:
    """The opening line stays a step, and so does one whose reply a cue speaks over."""

    def is_an_answer(at: int) -> bool:
        draft, following = drafts[at], drafts[at + 1] if at + 1 < len(drafts) else None
        is_said = draft.played is not None and isinstance(draft.played.action, SayAction)
        is_a_line = is_said and draft.step.keys().isdisjoint({"reply", "after"})
        is_spoken_over = bool(following and "after" in following.step)
        is_first = not any(each.played and each.played.action.takes_turn for each in drafts[:at])
        return is_a_line and bool(draft.asked) and not is_spoken_over and not is_first

    for are_answers, run in groupby(range(len(drafts)), is_an_answer):
        places = list(run)
        row = [drafts[at] for at in places]
        closing = drafts[places[-1] + 1].asked if places[-1] + 1 < len(drafts) else last_words
        rest: list[Draft] = []
        # The agent's turn after the last answer must have words of its own, by which to know the end.
        while are_answers and row:
            may_end_here = len(row) < MAX_RULES and not asks_again(closing, language)
            if may_end_here and (until := distinctive_words(closing, [each.asked for each in row], language)):
                yield _responding(row, until, closing, language)
                row = []
                break
            rest.insert(0, row.pop())
            closing = rest[0].asked
        yield from (*row, *rest)


def _responding(row: list[Draft], until: str, closing: str, language: str | None) -> Draft:
    rules = [
        rule_for(draft.asked, [closing, *(each.asked for each in row if each is not draft)], draft.step, language)
        for draft in row
    ]
    again = {"when": {"matches": section_or_english(ReplayWords, language).asks_again.pattern}, "again": True}
    max_turns = min(2 * len(row) + 2, _MOST_TURNS)
    return Draft({"respond": [*rules, again], "until": {"contains": until}, "max_turns": max_turns}, answers=row)
