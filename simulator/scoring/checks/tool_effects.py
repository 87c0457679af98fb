"""What the tool log shows of one tool's work: which calls took effect, and which were taken back.

Each answer is True, False, or None where the log does not tell.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from simulator.audio.samples import Samples
from simulator.languages import language_for, section_or_english
from simulator.languages.model import ToolResultWords
from simulator.scoring.checks.tools import listed_calls
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.inside.tool_calls import MergedToolCall, blind_spot, tool_calls_of
from simulator.scoring.vocabulary import normalised
from simulator.tape.actions import ExpectAction, PlannedAnswer

_ANSWERS_WITHIN_MS = 500  # of a stand-in's delay


def any_of(findings: Iterable[bool | None]) -> bool | None:
    found = set(findings)
    return True if True in found else None if None in found else False


def words_in_name(tool: str) -> str:
    """ "bookRoom" and "book_room" give "book room "."""
    return "".join(f"{word.lower()} " for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool))


@dataclass(frozen=True)
class ToolEffects:
    talk: Conversation
    action: ExpectAction
    tool: str

    @cached_property
    def calls(self) -> list[MergedToolCall]:
        return [each for each in tool_calls_of(self.talk) if each.name == self.tool]

    @cached_property
    def others(self) -> list[MergedToolCall]:
        """A delegation to the agent's own backend has no effect but that of the tools which the backend calls."""
        others = (each for each in tool_calls_of(self.talk) if each.name != self.tool)
        return [each for each in others if not (each.delegation and each.delegation.is_the_agents_own)]

    @cached_property
    def gap(self) -> str:
        """Why a call of the tool may be missing, as a clause that follows "but"."""
        has_no_name = any(each.name is None for each in self.others)
        blind = blind_spot(self.talk, self.tool, *self.action.undone_by)
        return blind or "a tool call was reported without its name." * has_no_name

    @property
    def untested(self) -> str:
        """Why the call did not test what the scenario meant it to, as such a clause too."""
        if not self._planned or all(map(self._was_answered_by_us, self.calls)):
            return ""
        return f"its stand-in did not answer {self.tool}. Point the agent's tools at the target's collector."

    @property
    def shown(self) -> str:
        calls = tool_calls_of(self.talk)
        if not calls:
            return "It called no tool."
        return f"It called {listed_calls(self.talk, calls, self._answer_of)}."

    def succeeded(self, call: MergedToolCall) -> bool | None:
        """A result such as {"status": "declined"} is an answer, but may be no success."""
        planned = self._planned if call.name == self.tool else None
        if call.outcome == "ok":
            return None if planned and self._words.refusal.search(planned.result) else True
        return False if call.outcome == "error" else None

    def surely_succeeded(self, call: MergedToolCall) -> bool:
        """An agent's own "ok" only says that the tool returned something."""
        return bool(self.succeeded(call)) and self._was_answered_by_us(call)

    def hung(self, call: MergedToolCall) -> bool:
        """The request reached a stand-in, and the agent never got its answer."""
        if call.source == "stand_in":
            return call.outcome in (None, "cancelled")
        return call.outcome is None and self._was_answered_by_us(call)

    def may_have_acted(self, call: MergedToolCall) -> bool | None:
        """True if the agent has to reckon with its effect."""
        return self.hung(call) or self.succeeded(call)

    def was_taken_back(self, call: MergedToolCall) -> bool | None:
        """Whether another tool undid it, or changed it."""
        return any_of(self.takes_back(each) for each in self.others if each.start >= call.start)

    def was_amended(self, call: MergedToolCall) -> bool | None:
        """Whether another tool gave it new values. One that only cancels did not."""
        later = (each for each in self.others if each.start >= call.start)
        names = ((each, words_in_name(each.name or "")) for each in later)
        return any_of(self.takes_back(each) for each, name in names if not self._words.undoes.search(name))

    def cancellations(self, before: Samples) -> list[Exchange]:
        """The caller's lines that take the request back. One in an earlier turn than the tool's was about another."""
        lines = (each for each in self._lines(before) if not self.calls or each.listened_until > self.calls[0].start)
        if self._words.undoes.search(words_in_name(self.tool)):  # then "cancel it" is the request itself
            lines = (each for each in lines if self.calls and each.line.start > self.calls[0].start)
        return [each for each in lines if self._words.caller_cancels.search(self._said(each))]

    def corrections(self, before: Samples) -> list[Exchange]:
        """The caller's lines that change a request which has gone to the tool."""
        lines = (each for each in self._lines(before) if self.calls and each.line.end > self.calls[0].start)
        return [each for each in lines if self.corrects(each)]

    def corrects(self, line: Exchange) -> bool | None:
        said = self._said(line)
        if line.action.revises or self._words.caller_corrects.search(said):
            return True
        if self._words.caller_cancels.search(said) or self._words.caller_asks_for_news.search(said):
            return False
        return True if line.played.tool_start is not None else None

    def _lines(self, before: Samples) -> list[Exchange]:
        return [each for each in self.talk.lines[1:] if each.line.start < before]

    def _said(self, line: Exchange) -> str:
        return normalised(line.action.text, self.talk.language) if language_for(self.talk.language).tool_results else ""

    def takes_back(self, call: MergedToolCall) -> bool | None:
        if call.name is None:
            return None
        name, words = words_in_name(call.name), self._words
        if self.action.undone_by:
            return call.name in self.action.undone_by and self.succeeded(call)
        if words.only_reads.match(name) or self.succeeded(call) is False:
            return False
        return self.succeeded(call) if words.undoes.search(name) or words.changes.search(name) else None

    def _was_answered_by_us(self, call: MergedToolCall) -> bool:
        """A speech model's tool calls come as the line's events, which do not say who answered them."""
        if call.source != "events" or not self._planned:
            return call.source == "stand_in"
        if call.end is None or call.outcome == "cancelled":
            return self._planned.delay > 0
        is_on_time = abs(call.end - call.start - self._planned.delay) <= self.talk.timeline.samples(_ANSWERS_WITHIN_MS)
        return is_on_time and call.outcome == ("error" if self._planned.fails else "ok")

    def _answer_of(self, call: MergedToolCall) -> str:
        if call.end is None:
            return " (never answered)" if self.hung(call) else ""
        how = {"error": "failed", "cancelled": "given up on"}.get(call.outcome or "", "answered")
        return f" ({how} at {self.talk.seconds(call.end)})"

    @property
    def _planned(self) -> PlannedAnswer | None:
        return next((each for each in self.action.planned_answers if each.tool == self.tool), None)

    @property
    def _words(self) -> ToolResultWords:
        """Tools have English names, whatever the call's language."""
        return section_or_english(ToolResultWords, self.talk.language)
