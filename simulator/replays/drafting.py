"""Drafts the scenario's steps. They are timed from the agent's turns, unless the original clock is kept."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from simulator.audio.phrase import Phrase, gaps_between, text_of
from simulator.audio.samples import Samples
from simulator.audio.timeline import THINKING_PAUSE_MS
from simulator.replays.anonymous import anonymised, has_a_replaced_address, other_keys
from simulator.replays.clips import Clips
from simulator.replays.original import Original, ReplayOptions
from simulator.scoring.rules.idle_prompts import is_a_prompt
from simulator.spec.scenario.steps import (
    MAX_LINE_CHARACTERS,
    MIN_CUE_DELAY_MS,
    REPLY_TIMEOUT_MS,
    TURN_GAP_MS,
    split_at_pauses,
)
from simulator.tape.actions import EARLY_REPLY_MS, CueAction, DistractAction, ProtestAction
from simulator.tape.tape import PlayedStep

NO_WORDS = "..."

_STAND_IN_SOUND = "cough"
_LONGEST_TEXT = MAX_LINE_CHARACTERS * 4 // 5  # stand-ins and pauses may lengthen it
_SLOWER_MS = 1000
_LONGEST_TURN_GAP_S = 60
_LONGEST_RETRY_S = 15


@dataclass
class Draft:
    """A step, and what it was made from."""

    step: dict[str, Any]
    played: PlayedStep | None = None
    asked: str = ""  # what the agent had said since the line before
    answers: list["Draft"] = field(default_factory=list)  # the lines that a `respond` step stands for


def duration(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}".rstrip("0").rstrip(".") + "s"


class Drafter:
    def __init__(self, original: Original, options: ReplayOptions, clips: Clips) -> None:
        self.left_out: list[PlayedStep] = []
        self._original = original
        self._agent = original.agent
        self._options = options
        self._clips = clips
        self._last_line: Draft | None = None
        self._since: Samples = 0  # the agent's turn begins with its first phrase from here on
        self._quoted_until: Samples = 0

    def drafts(self, at_fault: set[int | None]) -> Iterator[Draft]:
        for played in self._original.steps:
            span, action = played.line, played.action
            if self._options.rules and not (action.takes_turn or action.step in at_fault):
                continue  # it would tie the line before it to its place
            if not self._options.original_clock:
                yield from self._waits(self._agent.beginning_in(self._since, span.start + 1))
            turn = self._agent.beginning_in(self._since, span.start + 1)
            is_cue = isinstance(action, CueAction) and (bool(turn) or self._options.original_clock)
            step = self._sound(played, is_cue) if is_cue or action.takes_turn else None
            if step is None:
                self.left_out.append(played)
                continue
            start = self._clips.spans.get(played, span).start
            if self._options.original_clock:
                step |= {"at": duration(self._agent.ms(start))} | ({"after": "1s"} if is_cue and action.is_keys else {})
            elif is_cue:
                step["after"] = duration(max(MIN_CUE_DELAY_MS, round(self._agent.ms(start - turn[0].start))))
            if is_cue:
                step |= self._retry() if action.step in at_fault else {"optional": True}
            asked = self._quote(span.start if action.takes_turn else self._next_line(span.start))
            draft = Draft(step | self._reply_options(played), played, asked)
            if not self._options.original_clock:
                self._allow_for_gaps(turn, draft)
            yield draft
            if action.takes_turn:
                self._last_line = draft
                self._since = max(span.start + 1, span.end - self._agent.samples(EARLY_REPLY_MS) if is_cue else 0)
        self._allow_for_gaps(self._agent.beginning_in(self._since, self._original.length), None)

    def _next_line(self, since: Samples) -> Samples:
        starts = (played.line.start for played in self._original.steps if played.action.takes_turn)
        return next((start for start in starts if start > since), self._original.length)

    def last_words(self) -> str:
        return self._quote(self._original.length)

    def _quote(self, until: Samples) -> str:
        since, self._quoted_until = self._quoted_until, until
        return self._plain(text_of(self._agent.beginning_in(since, until)))

    def _waits(self, turn: list[Phrase]) -> Iterator[Draft]:
        """A `wait` step for each time that the caller stayed silent until the agent prompted it."""
        for before, phrase in pairwise(turn):
            if is_a_prompt(phrase, before.end, self._agent):
                self._allow_for_gaps(self._agent.beginning_in(self._since, phrase.start), None)
                silence_s = math.ceil(self._agent.ms(phrase.start - before.end) / 1000) - 1
                yield Draft({"wait": f"{silence_s}s"}, asked=self._quote(phrase.start))
                self._since, self._last_line = phrase.start, None

    def _allow_for_gaps(self, turn: list[Phrase], waiting: Draft | None) -> None:
        """Widens `turn_gap` where the real caller waited through a long pause, such as a lookup."""
        longest_ms = max((self._agent.ms(gap.length) for gap in gaps_between(turn)), default=0)
        line = self._last_line.played if self._last_line else None
        if turn and waiting and line and not line.action.expects_reply:  # nothing else waits for what came after it
            longest_ms = max(longest_ms, self._agent.ms(turn[0].start - line.line.end) + _SLOWER_MS)
        if longest_ms > TURN_GAP_MS - 300 and (draft := self._last_line or waiting):
            draft.step["turn_gap"] = f"{min(math.ceil(longest_ms / 1000 + 0.7), _LONGEST_TURN_GAP_S)}s"

    def _sound(self, played: PlayedStep, is_cue: bool) -> dict[str, Any] | None:
        """The step's verb, with its text and clip. None if it has no clip, and no words for a persona to say."""
        action = played.action
        protest = {"agent": "holds"} if is_cue and isinstance(action, ProtestAction) else {}
        if action.is_keys:
            return {"dtmf": other_keys(action.text) if self._options.revoice else action.text} | protest
        clip = None if self._options.revoice else self._clips.line(played)
        text = self._plain(action.text) if clip else self._voiced(played)
        if isinstance(action, DistractAction) and not text:
            return {"distract": {"sound": clip or _STAND_IN_SOUND}}
        if not (clip or text):
            return None
        verb = action.verb if is_cue else "say"
        said = {"aside": text} if verb == "distract" else text or NO_WORDS
        return {verb: said} | ({"audio": clip} if clip else {}) | protest

    def _voiced(self, played: PlayedStep) -> str:
        """The line's text for a persona, with its thinking pauses written out, unless it holds an e-mail address."""
        whole, (parts, pauses_ms) = self._plain(played.action.text), self._parts(played)
        texts = [self._plain(part) for part in parts]
        if not all(texts) or has_a_replaced_address(whole, self._original.language):
            return whole
        marks = ["", *(f" [pause {duration(pause_ms)}] " for pause_ms in pauses_ms)]
        return "".join(mark + text for mark, text in zip(marks, texts, strict=True))

    def _parts(self, played: PlayedStep) -> tuple[list[str], list[float]]:
        phrases = [phrase for phrase in self._original.caller.beginning_in(*played.line) if phrase.text]
        if not phrases or text_of(phrases) != played.action.text:
            with suppress(ValueError):  # a saved call's own text
                return split_at_pauses(played.action.text)
            return [played.action.text], []
        parts, pauses_ms = [phrases[0].text or ""], []
        for before, phrase in pairwise(phrases):
            pause_ms = self._agent.ms(phrase.start - before.end)
            if pause_ms >= THINKING_PAUSE_MS and self._original.evidence != "words":
                parts.append("")
                pauses_ms.append(round(pause_ms, -2))
            parts[-1] += f" {phrase.text}"
        return parts, pauses_ms

    def _plain(self, text: str) -> str:
        """Brackets and braces would be read as a pause or a variable."""
        text = re.sub(r"\[pause [^\]]{1,20}\]|[\[\]{}]", " ", text[:_LONGEST_TEXT])
        text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
        text = anonymised(text, self._original.language) if self._options.revoice else text
        return text if any(map(str.isalnum, text)) else ""

    def _reply_options(self, played: PlayedStep) -> dict[str, Any]:
        action = played.action
        if not action.takes_turn:
            return {}
        if not action.expects_reply:
            return {"reply": False}
        timeout_ms = self._agent.ms(action.timeout)
        return {"timeout": duration(timeout_ms)} if timeout_ms != REPLY_TIMEOUT_MS else {}

    def _retry(self) -> dict[str, Any]:
        """The cue that the test is about must be measured, so the caller may ask its question once more."""
        line = self._last_line
        if not (line and line.played and line.played.action.expects_reply) or self._options.original_clock:
            return {}
        text = line.step.get("say") or line.step.get("interrupt")
        if not text or line.played.action.length > _LONGEST_RETRY_S * self._agent.rate:
            return {}
        audio = {"audio": line.step["audio"]} if "audio" in line.step else {}
        return {"retry": {"say": text, **audio, "times": 2}}
