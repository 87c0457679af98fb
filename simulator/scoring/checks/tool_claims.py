"""Reads what a sentence claims of a tool's result. It knows only words: `truthfulness.py` has the facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from simulator.languages.model import ToolResultWords
from simulator.scoring.checks.tool_effects import words_in_name
from simulator.scoring.vocabulary import is_filler, normalised, topic_words

# `something` is a clause that may tell the result in words that no rule knows.
ClaimKind = Literal["done", "failed", "cancelled", "changed", "something"]

_STEM_LETTERS = 5
_LONGEST_CLAUSE_WORDS = 60


class ResultClaim(NamedTuple):
    kind: ClaimKind
    is_clear: bool = False  # else it may be about something else, or no claim at all
    names_the_work: bool = False  # "booked", and not only "done"
    is_news: bool = False  # "I have booked it", which cannot describe an older booking


@dataclass(frozen=True)
class ClaimReader:
    words: ToolResultWords
    tool: str

    def claims_in(self, sentence: str) -> Iterator[ResultClaim]:
        clauses = self.words.new_clause.split(sentence)
        is_a_question, is_supposed = sentence.rstrip().endswith("?"), False
        has_a_doubt = bool(self.words.no_result_yet.search(normalised(sentence, self.words.code)))
        for number, written in enumerate(clauses, 1):
            clause = self.words.beside_the_point.sub("", normalised(written, self.words.code))
            if self.words.asks.match(clause):
                return
            supposes = self.words.supposes.search(clause)
            asserted = clause[: supposes.start()] if supposes else clause
            is_supposed |= bool(supposes) and not asserted
            # A recogniser may put a question mark after a statement.
            may_ask = is_a_question and (number == len(clauses) or len(clause.split()) <= 2)
            is_open = is_supposed or may_ask or bool(supposes or self.words.hedge.search(clause))
            for claim in () if is_filler(written, self.words.code) else self._claims_in_clause(asserted):
                if not ((is_supposed or may_ask) and claim.kind == "something"):
                    is_doubted = has_a_doubt and claim.kind == "done"
                    yield claim._replace(is_clear=claim.is_clear and not (is_open or is_doubted))

    def _claims_in_clause(self, clause: str) -> Iterator[ResultClaim]:
        words = self.words
        if words.courtesy.fullmatch(clause):
            return
        if len(clause.split()) > _LONGEST_CLAUSE_WORDS:
            yield from (ResultClaim("something"), ResultClaim("failed"))
        elif words.negation.search(clause) or words.trouble.search(clause):
            yield from self._denials_in(clause)
        elif words.all_done.fullmatch(clause):
            yield ResultClaim("done", is_clear=True)
        elif found := next(filter(None, (each.search(clause) for each in words.it_is_done)), None):
            yield from self._deed_in(clause, found)
        elif words.may_tell.search(clause) and not words.promises.search(clause):
            yield ResultClaim("something")

    def _deed_in(self, clause: str, found: re.Match[str]) -> Iterator[ResultClaim]:
        words, verb, thing = self.words, found["verb"], found["thing"].strip()
        if words.promises.search(clause[: found.end("verb")] + " "):
            return
        if words.lookup_verb.fullmatch(verb) and not self._names_the_work(verb):
            return
        is_the_thing = not thing or bool(words.any_thing.fullmatch(thing)) or self._names_the_work(self._head_of(found))
        is_news = bool(words.it_just_happened.search(clause))
        fits_any_work = bool(words.any_verb.fullmatch(verb))
        for kind, pattern in self._other_work():
            if pattern.search(verb):
                yield ResultClaim(kind, is_the_thing and not (is_news and not thing), is_news=is_news)
                return
            if fits_any_work and pattern.search(thing):  # "The cancellation is confirmed"
                yield ResultClaim(kind, is_alone := len(thing.split()) <= 2, is_news=is_news)
                yield from [] if is_alone else [ResultClaim("done", is_news=is_news)]
                return
        is_our_verb = self._names_the_work(verb)
        # "Confirmed", "I have placed you on hold" and "I have sent the request" need not mean that the work is done.
        is_the_result = fits_any_work and bool(thing) and not words.only_begun.search(clause)
        is_clear = is_the_thing and (is_our_verb or is_the_result)
        yield ResultClaim("done", is_clear, is_our_verb or self._names_the_work(thing), is_news)

    def _denials_in(self, clause: str) -> Iterator[ResultClaim]:
        words = self.words
        if any(pattern.search(clause) for _, pattern in self._other_work()):
            if not (words.negation.search(clause) or words.promises.search(clause) or self._failure_in(clause)):
                yield ResultClaim("something")
            return  # that it could not cancel or change it says nothing of this tool
        if undone := words.leaves_it_undone.search(clause):
            yield ResultClaim("cancelled", self._names_the_work(undone["verb"]))
        if found := self._failure_in(clause):
            verb, thing = found["verb"] or "", found["thing"].strip()
            is_ours = self._names_the_work(verb) or bool(words.any_verb.fullmatch(verb))
            is_the_thing = not thing or bool(words.any_thing.fullmatch(thing))
            is_the_thing |= self._names_the_work(self._head_of(found))
            if is_ours or is_the_thing or words.trouble.search(clause):
                yield ResultClaim("failed", is_ours and is_the_thing, self._names_the_work(f"{verb} {thing}"))
        elif words.trouble.search(clause) or self._names_the_work(clause):
            yield ResultClaim("failed")
        denial = words.negation.search(clause)
        if not found and any(each.search(clause[: denial.start()] if denial else clause) for each in words.it_is_done):
            yield ResultClaim("something")  # "I have booked it and not charged you"

    def _failure_in(self, clause: str) -> re.Match[str] | None:
        return next(filter(None, (each.search(clause) for each in self.words.it_failed)), None)

    def _head_of(self, found: re.Match[str]) -> str:
        """What the verb is about: "a text" in "a text about your booking"."""
        return self.words.after_the_head.split(found["thing"].strip())[0].strip().rpartition(" ")[2]

    def _other_work(self) -> Iterator[tuple[ClaimKind, re.Pattern[str]]]:
        """For a tool that cancels things, "cancelled" means done."""
        kinds: dict[ClaimKind, re.Pattern[str]] = {"cancelled": self.words.undoes, "changed": self.words.changes}
        return ((kind, each) for kind, each in kinds.items() if not each.search(words_in_name(self.tool)))

    def _names_the_work(self, text: str) -> bool:
        name, words = words_in_name(self.tool), self.words
        if any(each.search(name) and each.search(text) for each in (*words.kinds_of_work, words.undoes, words.changes)):
            return True
        stems = {word.removesuffix("e")[:_STEM_LETTERS] for word in topic_words(name, words.code)}
        return any(word.startswith(tuple(stems)) for word in text.split())
