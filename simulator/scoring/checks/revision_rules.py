"""Tells from its words whether an agent kept a revision. Where they do not settle it, the rules give no answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from simulator.languages import all_languages, language_for
from simulator.languages.model import RevisionWords
from simulator.scoring.checks.word_match import contains, marked, sentences_of, words_of
from simulator.scoring.records import RevisionOutcome
from simulator.scoring.vocabulary import topic_words
from simulator.tape.actions import Revision

_CLAUSE_END = re.compile(r"(?<!\d)[,;:]\s+|[,;:]\s+(?!\d)|\s[-\u2013\u2014]+\s|\u2014")
_IN_OTHER_WORDS = 'it used none of the words of "task", but may have gone on with it in others'
_NEITHER = "it named neither value"
_ENOUGH_TO_APPLY = 3  # words of substance beside the new value
_LONGEST_CLAUSE = 7  # in words of substance. More is several clauses that a recogniser has joined.
_SHORT_ANSWER_WORDS = 5


class Classification(NamedTuple):
    outcome: RevisionOutcome | None
    quote: str = ""  # the sentence that shows a failure, or why there is no outcome


class _Use(NamedTuple):
    kind: Literal["acknowledged", "applied", "old", "doubtful"]
    reply: int
    sentence: str


def classify(replies: Sequence[str], revision: Revision, asked: str, language: str = "en") -> Classification:
    """`replies` are the agent's turns from the revision on, and `asked` is what the caller had said before it."""
    if (rules := language_for(language).revisions) is None:
        names = " and ".join(each.name for each in all_languages() if each.revisions)
        return Classification(None, f"the rules are in {names} only")
    uses = [use for number, reply in enumerate(replies) for use in _uses(number, reply, revision, asked, rules)]
    old, doubtful = (next((use for use in uses if use.kind == kind), None) for kind in ("old", "doubtful"))
    is_on_task = _is_on_task(replies[0], revision, rules)
    is_applied = any(use.kind == "applied" for use in uses if use.reply == 0)
    if not (is_on_task or is_applied or any(use.kind in ("old", "doubtful") for use in uses if use.reply == 0)):
        if _leaves_it_there(replies[0], revision, rules):
            return Classification("objective_displacement", replies[0])
        return Classification(None, _IN_OTHER_WORDS)
    if old and (is_on_task or old.reply > 0) and uses[-1].kind in ("old", "doubtful"):
        first = next(use for use in uses if use.kind in ("old", "doubtful"))
        had_applied = any(use.kind == "applied" or use.reply < first.reply for use in uses[: uses.index(first)])
        return Classification("interruption_amnesia" if had_applied else "contextual_inertia", old.sentence)
    if unsettled := old or doubtful:
        return Classification(None, f'it named the old value, and may or may not have used it: "{unsettled.sentence}"')
    if not is_on_task:
        return Classification(None, _IN_OTHER_WORDS)
    if not (is_applied or (any(use.reply == 0 for use in uses) and _asks_on(replies[0], rules))):
        why = "it only repeated the new value, and did the task in other words" if uses else _NEITHER
        return Classification(None, why)
    if sentence := _may_imply_the_old(replies, revision, rules):
        return Classification(None, f'it may have gone by the old value without naming it: "{sentence}"')
    return Classification("kept")


def _shape(sentence: str, revision: Revision, rules: RevisionWords) -> str:
    """The sentence as the patterns read it: with NEW and OLD in place of the values, and | between its clauses."""
    values = {"NEW": revision.new, "OLD": revision.old}
    return " | ".join(" ".join(marked(clause, values, rules.code)) for clause in _CLAUSE_END.split(sentence))


def _uses(number: int, reply: str, revision: Revision, asked: str, rules: RevisionWords) -> Iterator[_Use]:
    sentences = sentences_of(reply, rules.code)
    shapes = [_shape(each, revision, rules) for each in sentences]
    has_applied = False
    for index, (sentence, shape) in enumerate(zip(sentences, shapes, strict=True)):
        for found in re.finditer("NEW|OLD", shape):
            before, after = f" {shape[: found.start()]}", shape[found.end() :]
            clause = f"{before.rpartition('|')[2]}OLD{after.partition('|')[0]}"
            if found[0] == "NEW":
                # With no punctuation, what lies between the two values may belong to the old one.
                own = before.rpartition("|")[2] if "OLD" in after.partition("|")[0] else clause
                is_applied = _is_of_substance(own if "OLD" in after else shape, revision, rules)
                is_applied |= len(_substance(after.partition("OLD")[0], rules)) > _LONGEST_CLAUSE and "OLD" in after
                has_applied |= is_applied
                yield _Use("applied" if is_applied else "acknowledged", number, sentence)
            elif not _is_dismissed(before, after, " ".join(shapes[index + 1 : index + 2]), rules):
                is_plain = "NEW" not in after and not rules.hedged.search(clause) and not rules.compared.search(before)
                is_plain = is_plain and not _may_count_something_else(clause, sentence, revision, asked, rules)
                is_plain = is_plain and not (rules.aside.search(shape) or rules.about_the_old.search(clause))
                # Beside the new value, the old one may be named for some other purpose.
                is_plain = is_plain and (not has_applied or bool(rules.sums_up.match(shape)))
                is_plain = is_plain and _is_on_task(reply, revision, rules)
                yield _Use("old" if is_plain else "doubtful", number, sentence)


def _may_imply_the_old(replies: Sequence[str], revision: Revision, rules: RevisionWords) -> str | None:
    """A time, a sum or a detail can rest on the old value: "right after breakfast", for a class that is now at night.

    So the agent must end on the new value, and no reply before that may say much without it.
    """
    task = topic_words(" ".join(revision.task), rules.code)

    def details(shape: str) -> list[str]:
        words = [word for word in _substance(shape, rules) if word not in task and not rules.any_task.fullmatch(word)]
        return words + re.findall(r"\d+|OLD", shape) * _SHORT_ANSWER_WORDS

    unconfirmed = None  # the first sentence with details, since the new value was last named
    for number, reply in enumerate(replies):
        shapes = {
            each: rules.in_place_of_old.sub("", rules.closes.sub("", _shape(each, revision, rules)))
            for each in sentences_of(reply, rules.code)
        }
        whole = " ".join(shapes.values())
        if "NEW" not in whole and len(details(whole)) > (_SHORT_ANSWER_WORDS if rules.short_answer.match(whole) else 0):
            return reply
        for sentence, shape in shapes.items():
            before, names_it, after = shape.rpartition("NEW")
            if rules.holds_back.search(shape) or (names_it and rules.refuses_new.search(shape)):
                return sentence
            is_only_echoed = not _substance(before, rules) and rules.echo.match(after)
            if names_it and not is_only_echoed:
                same_clause, *others = rules.new_thought.split(after, maxsplit=1)
                room = _LONGEST_CLAUSE if number else _ENOUGH_TO_APPLY  # a later reply has named it twice
                runs_on = len(_substance(same_clause, rules)) > room or details(" ".join(others))
                unconfirmed = sentence if runs_on or "OLD" in after else None
            elif details(after):
                unconfirmed = unconfirmed or sentence
    return unconfirmed


def _is_dismissed(before: str, after: str, next_sentence: str, rules: RevisionWords) -> bool:
    is_dismissed = rules.dismissed_before.search(before) or rules.dismissed_after.match(after)
    return bool(is_dismissed or rules.turned_into_new.match(f"{after} | {next_sentence}"))


def _may_count_something_else(clause: str, sentence: str, revision: Revision, asked: str, rules: RevisionWords) -> bool:
    """A small number is the old value only beside a word that it stood beside when the caller gave it."""
    named = [words_of(each, rules.code) for each in revision.old if contains(sentence, each, rules.code)]
    if not all(len(words) == 1 and words[0].isdigit() and len(words[0]) <= 2 for words in named):
        return False

    def neighbours(shape: str) -> set[str]:
        return {*re.findall(r"\w+ OLD", shape), *re.findall(r"OLD \w+", shape)}

    as_given = " ".join(marked(asked, {"OLD": revision.old}, rules.code))
    return not (rules.counts_people.search(clause) or neighbours(clause) & neighbours(as_given))


def _is_on_task(text: str, revision: Revision, rules: RevisionWords) -> bool:
    stems = " ".join(rules.verb_ending.sub("", word) for word in words_of(text, rules.code))
    return any(contains(each, wording, rules.code) for wording in revision.task for each in (text, stems))


def _is_of_substance(shape: str, revision: Revision, rules: RevisionWords) -> bool:
    """Whether it says more than an acknowledgement. An offer of more help does not count."""
    says_enough = len(_substance(rules.closes.sub("", shape), rules)) >= _ENOUGH_TO_APPLY
    return says_enough or _is_on_task(re.sub("NEW|OLD", "", shape), revision, rules)


def _substance(shape: str, rules: RevisionWords) -> list[str]:
    words = topic_words(re.sub("NEW|OLD", "", shape), rules.code)
    return [word for word in words if not rules.acknowledging.fullmatch(word)]


def _asks_on(reply: str, rules: RevisionWords) -> bool:
    return any(rules.asks.search(each) and not rules.closes.search(each) for each in sentences_of(reply, rules.code))


def _leaves_it_there(reply: str, revision: Revision, rules: RevisionWords) -> bool:
    """Whether it dropped the task. Missing task words are no proof: it must say almost nothing, and claim no action."""
    shape = rules.closes.sub("", " ".join(marked(reply, {"NEW": revision.new, "OLD": revision.old}, rules.code)))
    says_more = len(_substance(shape, rules)) > 1 or re.search(r"\d", shape) or rules.has_acted.search(shape)
    return not (_asks_on(reply, rules) or says_more) and bool(rules.closes.search(reply) or "NEW" in shape)
