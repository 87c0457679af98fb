"""The dialogue policy: answers one caller's requests, such as for its next line, from the agent's audio."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Protocol, TypeVar

import numpy as np
from more_itertools import constrained_batches

from simulator.audio.samples import Samples, Signal, Span, samples_in, to_signal
from simulator.caller.questions import PolicyReply, PolicyRequest
from simulator.caller.track import Track
from simulator.dialogue.improviser import next_line
from simulator.dialogue.listening import SttSettings, find_word, hear_last_words, last_words_of, understand
from simulator.engine.messages import Heard
from simulator.processes import ChildDied
from simulator.scoring.stock_phrases import is_a_notice
from simulator.spec.config.models import LanguageModel, Models, Plugin
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.spec.secrets import Secrets
from simulator.speech.failures import ModelFailed
from simulator.speech.render import render_answer
from simulator.tape.actions import CueAction, DialogueAction, SayAction, SpokenAction

_KEPT_S = 300
_LEAD_MS, _TAIL_MS = 200, 150
_MOST_FOR_LAST_WORDS_MS = 5500
_PIECE_MS = 10_000  # each new phrase is recognised with those before it in its piece, which are its context

_Result = TypeVar("_Result")
Work = Literal["recogniser", "model", "voice"]


class Workers(Protocol):
    async def run(self, work: Work, job: Callable[[], _Result]) -> _Result:
        """Raises ModelFailed if it takes too long."""


@dataclass(frozen=True)
class CallerProfile:
    """All that a policy needs besides the agent's audio."""

    persona: Persona
    models: Models
    secrets: Secrets
    recogniser: Plugin | None = None
    improviser: LanguageModel | None = None
    turned_down_db: float = 0


class DialoguePolicy:
    def __init__(self, profile: CallerProfile, workers: Workers) -> None:
        self._profile = profile
        self._workers = workers
        self._audio = Track(0)
        self._rate = 0
        self._texts: dict[tuple[Span, ...], str] = {}

    def hear(self, heard: Heard) -> None:
        self._rate = heard.rate
        self._audio.write(heard.start, heard.pcm)
        if heard.start - self._audio.start > 2 * _KEPT_S * heard.rate:
            self._audio.release(heard.start - _KEPT_S * heard.rate)

    async def think(self, question: PolicyRequest) -> PolicyReply:
        """Raises ModelFailed."""
        stt = SttSettings(self._rate, self._profile.persona.language_code, self._profile.recogniser)
        if question.need == "word":
            return await self._find_word(question, stt)
        if question.need == "last words":
            return await self._hear_last_words(question, stt)
        step, lines = question.action, [played.action for played in question.lines]
        assert isinstance(step, DialogueAction)
        is_last_try = question.need == "last try" and not stt.plugin
        pieces = list(self._pieces(question.speech))
        cached = {} if is_last_try else self._texts
        known = [cached[piece] if piece in cached else self._clip(piece) for piece in pieces]
        job = partial(understand, stt, step, known, lines, with_hints=is_last_try)
        texts, choice = await self._workers.run("recogniser", job)
        self._texts = dict(zip(pieces, texts, strict=True))
        reply = PolicyReply(question.number, " ".join(filter(None, texts)), choice.is_met, choice.has_more_to_come)
        is_answerable = choice.rule is not None or choice.is_met
        ends_with = "question" if is_answerable else last_words_of(reply.heard, stt.language)
        reply = replace(reply, last_words="sentence" if ends_with == "promise" else ends_with)  # it waits by itself
        if not (lines or is_answerable) and is_a_notice(reply.heard, stt.language):
            return replace(reply, has_more_to_come=True)
        if choice.rule is not None:
            if line := step.rules[choice.rule].line:
                return replace(reply, line=line)
            return replace(reply, line=_again(lines[-1], step.answer, choice.rule), sounds_like=lines[-1])
        has_a_turn_left = sum(line.step == step.step for line in lines) < step.max_turns
        is_ours = not (choice.is_met or (choice.has_more_to_come and question.speech))
        may_end = bool(step.until.wants("done") and lines)
        if step.goal and question.need != "words" and (has_a_turn_left or may_end) and is_ours:
            reply = replace(reply, has_more_to_come=False)
            improvised = await self._improvise(question, reply, may_end)
            return improvised if has_a_turn_left or improvised.is_met else reply
        return reply

    async def _improvise(self, question: PolicyRequest, reply: PolicyReply, may_end: bool) -> PolicyReply:
        who, dialogue = self._profile, question.action
        persona, secrets = who.persona, who.secrets
        assert isinstance(dialogue, DialogueAction)
        assert who.improviser is not None
        try:
            write = partial(
                next_line, who.improviser, dialogue.goal, persona, question.lines, reply.heard, secrets, may_end
            )
            if (answer := await self._workers.run("model", write)) is None:
                return replace(reply, is_met=True)
            step, written = answer
            speak = partial(
                render_answer, step, dialogue.answer, persona, self._rate, who.turned_down_db, who.models, secrets
            )
            line, sound = await self._workers.run("voice", speak)
        except (ModelFailed, InputError) as error:
            raise ModelFailed(f"The improviser failed: {error}") from None
        return replace(reply, line=replace(line, improvised=written), sound=sound)

    async def _hear_last_words(self, question: PolicyRequest, stt: SttSettings) -> PolicyReply:
        """If the recogniser fails, the call goes on without the last words."""
        clip = self._clip(question.speech)[-self._samples(_MOST_FOR_LAST_WORDS_MS) :]
        job = partial(hear_last_words, stt, clip, is_the_opening=not question.lines)
        try:
            heard, last_words = await self._workers.run("recogniser", job)
        except (ModelFailed, InputError, ChildDied):
            heard, last_words = "", None
        return PolicyReply(question.number, heard, last_words=last_words)

    async def _find_word(self, question: PolicyRequest, stt: SttSettings) -> PolicyReply:
        start = question.speech[0].start - self._samples(_LEAD_MS)
        clip = to_signal(self._audio.read(start, question.speech[-1].end + self._samples(_TAIL_MS) - start))
        assert isinstance(question.action, CueAction)
        heard, word = await self._workers.run("recogniser", partial(find_word, stt, clip, question.action.word))
        if word:
            word = Span(start + word.start, min(start + word.end, question.speech[-1].end))
        return PolicyReply(question.number, heard, word=word)

    def _pieces(self, speech: Sequence[Span]) -> Iterator[tuple[Span, ...]]:
        margins, longest = self._samples(_LEAD_MS + _TAIL_MS), self._samples(_PIECE_MS)
        return constrained_batches(speech, longest, get_len=lambda phrase: phrase.length + margins, strict=False)

    def _clip(self, piece: Sequence[Span]) -> Signal:
        """The audio of those phrases, with long silences left out."""
        parts, taken_until = [], 0
        for phrase in piece:
            start = max(taken_until, phrase.start - self._samples(_LEAD_MS))
            taken_until = phrase.end + self._samples(_TAIL_MS)
            parts.append(self._audio.read(start, taken_until - start))
        return to_signal(np.concatenate(parts))

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._rate)


def _again(line: SpokenAction, answer: SayAction, rule: int) -> SayAction:
    timing = line if isinstance(line, SayAction) and line.step == answer.step else answer
    return replace(timing, text=line.text, is_keys=line.is_keys, length=line.length, pauses=line.pauses, rule=rule)
