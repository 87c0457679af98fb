"""Which of the agent's phrases may be kept. Each is withheld, in text and in audio, unless it is cleared here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from statistics import geometric_mean
from typing import NamedTuple

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span, samples_in
from simulator.redaction.languages import WORD, words_in
from simulator.redaction.mentions import masked_lines, masked_text, masked_together, without_words
from simulator.redaction.suspicion import sounds_faintly_like_a_secret, suspicion_of
from simulator.spec.scenario.languages import foreign_language_in
from simulator.spec.secrets import Secrets
from simulator.tape.tape import PlayedStep, Tape

# Whisper's chances, for a phrase's least likely word and for their mean.
_SURE_WORD, _SURE_PHRASE = 0.25, 0.7
_SURE_NAME = 0.7  # under this, a word may be its guess at a rare one
_FEWEST_LETTERS_PER_S, _LEEWAY_S = 9, 0.5  # real agents say 12 to 24. With fewer, the recogniser left words out.
_MOST_WORDS_IN_A_PIECE, _NEXT_PIECE_MS = 3, 2000
_NO_SIGN_OF_A_SECRET = ("unsure", "reply")


class OtherTranscript(NamedTuple):
    """Another account of what the agent said: live, by a second model, or by its own platform."""

    pieces: Sequence[str]
    span: Span  # the phrases that it covers begin in this span


@dataclass(frozen=True)
class Clearance:
    tape: Tape
    phrases: Sequence[Phrase]  # as Whisper heard them
    secrets: Secrets
    hearings: Sequence[OtherTranscript] = ()

    @cached_property
    def secret_lines(self) -> list[PlayedStep]:
        """The caller's lines that hold a secret, or a part of one that is spread over several."""
        said = self.tape.spoken
        masked = masked_lines([played.action.text for played in said], self.secrets, self.tape.language)
        return [played for played, text in zip(said, masked, strict=True) if text != played.action.text]

    @cached_property
    def withheld(self) -> dict[Phrase, str]:
        """The phrases that must not be kept, each with the name of the rule that withholds it."""
        found = {phrase: why for phrase in self.phrases if (why := self._objection_to(phrase))}
        texts = [phrase.text or "" for phrase in self.phrases]
        masked = masked_together(texts, self.secrets, self.tape.language)
        found |= {each: "secret" for each, a, b in zip(self.phrases, texts, masked, strict=True) if a != b}
        for hearing in self.hearings:
            for disputed in self._disputed_by(hearing):
                found |= {} if found.keys() & disputed else dict.fromkeys(disputed, "heard otherwise")
        return dict.fromkeys(self._beside(found), "beside") | found

    def _beside(self, found: dict[Phrase, str]) -> set[Phrase]:
        """The neighbours of suspect phrases. A read-back runs over several phrases, and one is easily misheard."""
        telling = {phrase for phrase, why in found.items() if why not in _NO_SIGN_OF_A_SECRET}
        turns = [line.start for line in self.tape.line_spans]
        pairs = [
            (earlier, later)
            for earlier, later in pairwise(self.phrases)
            if later.start - earlier.end < samples_in(_NEXT_PIECE_MS, self.tape.rate)
            and not any(earlier.end <= turn <= later.start for turn in turns)
        ]
        beside = set()
        for known, phrase in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
            if known in telling:
                beside.add(phrase)
                telling |= {phrase} if len(words_in(phrase.text or "")) <= _MOST_WORDS_IN_A_PIECE else set()
        return beside

    def cleared_part(self, hearing: OtherTranscript) -> list[str]:
        """Its pieces, with only the words that a cleared phrase has in the same place."""
        own, steps = self._aligned(hearing)
        kept = {
            theirs + offset
            for tag, ours, end, theirs, _ in steps
            for offset in range(end - ours if tag == "equal" else 0)
            if own[ours + offset] not in self.withheld
        }
        pieces, at = [], 0
        for piece in hearing.pieces:
            words = list(enumerate(WORD.finditer(piece), at))
            pieces.append(without_words(piece, [(found, place not in kept) for place, found in words]))
            at += len(words)
        is_all_cleared = own and not self.withheld.keys() & self._phrases_of(hearing)
        return list(hearing.pieces) if is_all_cleared and not self._is_suspect(" ".join(hearing.pieces)) else pieces

    def _objection_to(self, phrase: Phrase) -> str | None:
        text, language = phrase.text or "", self.tape.language
        if not words_in(text):
            return "no words"
        if why := suspicion_of(text, self.secrets, language):
            return why
        if foreign_language_in(text, language):
            return "language"
        if any(reply.start < phrase.end and phrase.start < reply.end for reply in self._replies):
            return "reply"
        guesses = (word for word, chance in zip(text.split(), phrase.chances, strict=False) if chance < _SURE_NAME)
        if any(sounds_faintly_like_a_secret(word, self.secrets) for word in guesses):
            return "sound-alike"
        return None if self._is_sure(phrase) else "unsure"

    def _is_sure(self, phrase: Phrase) -> bool:
        chances = phrase.chances
        if not chances or min(chances) < _SURE_WORD or geometric_mean(chances) < _SURE_PHRASE:
            return False
        letters = sum(4 if each.isdigit() else each.isalpha() for each in phrase.text or "")
        return letters >= _FEWEST_LETTERS_PER_S * (phrase.length / self.tape.rate - _LEEWAY_S)

    @cached_property
    def _replies(self) -> list[Span]:
        """From each line with a secret until the caller takes its turn again, once the agent has had its own."""
        turns = self.tape.line_spans
        replies, never = [], max([self.tape.length, *(phrase.end for phrase in self.phrases)])
        for line in filter(None, (played.span for played in self.secret_lines)):
            begun = next((phrase.start for phrase in self.phrases if phrase.start >= line.end), never)
            replies.append(Span(line.start, next((turn.end for turn in turns if turn.start > begun), never)))
        return replies

    def _is_suspect(self, text: str) -> bool:
        language = self.tape.language
        return bool(suspicion_of(text, self.secrets, language)) or masked_text(text, self.secrets, language) != text

    def _disputed_by(self, hearing: OtherTranscript) -> Iterator[set[Phrase]]:
        """Where it has words that could be part of a secret, and our transcript has others."""
        own, steps = self._aligned(hearing)
        words = [word for piece in hearing.pieces for word in WORD.findall(piece)]
        for tag, start, end, first, last in steps if self._is_suspect(" ".join(hearing.pieces)) else ():
            if tag in ("replace", "insert") and self._is_suspect(" ".join(words[first:last])):
                yield set(own[start:end] or own[max(0, start - 1) : start + 1])

    def _phrases_of(self, hearing: OtherTranscript) -> list[Phrase]:
        return [each for each in self.phrases if hearing.span.start <= each.start < hearing.span.end]

    def _aligned(self, hearing: OtherTranscript) -> tuple[list[Phrase], Sequence[tuple[str, int, int, int, int]]]:
        """The phrase of each word of ours, and the steps that turn those words into the hearing's."""
        ours = [(word, phrase) for phrase in self._phrases_of(hearing) for word in words_in(phrase.text or "")]
        theirs = [word for piece in hearing.pieces for word in words_in(piece)]
        steps = SequenceMatcher(None, [word for word, _ in ours], theirs, autojunk=False).get_opcodes()
        return [phrase for _, phrase in ours], steps
