"""From the agent's audio to the caller's choice. It runs in a worker process, as a pattern may be slow too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simulator.audio.samples import Signal, Span
from simulator.caller.questions import LastWords
from simulator.languages import language_for, needs_translation
from simulator.languages.punctuation import COMMAS, SENTENCE_BREAK
from simulator.scoring.checks.reply_rules import Choice, choose, hints_for
from simulator.scoring.checks.word_match import contains, sounds_like, words_of
from simulator.scoring.stock_phrases import is_a_notice
from simulator.scoring.vocabulary import ends_in_a_promise, ends_in_a_question, is_unfinished, may_be_a_misheard_promise
from simulator.spec.config.models import Plugin
from simulator.speech import live_recognition, plugins, recognition
from simulator.speech.failures import ModelFailed
from simulator.tape.actions import DialogueAction, SpokenAction

_MOST_PIECES_OF_A_WORD = 4


@dataclass(frozen=True)
class SttSettings:
    rate: int
    language: str | None
    plugin: Plugin | None


class Understood(NamedTuple):
    texts: list[str]
    choice: Choice


def warm_up(plugin: Plugin | None, language: str | None, needs_whisper: bool) -> None:
    """Loads the models, or the first turn would wait for them."""
    contains("one", "1", language)
    if plugin:
        plugins.check_recogniser(plugin, None)
    if needs_whisper:
        recognition.whisper_for(language)


def understand(
    stt: SttSettings,
    step: DialogueAction,
    pieces: Sequence[Signal | str],
    lines: Sequence[SpokenAction],
    *,
    with_hints: bool,
) -> Understood:
    """Each piece of the turn is audio, or the words that it gave before. Raises ModelFailed."""

    def recognise(clip: Signal) -> str:
        if with_hints and not stt.plugin:
            return live_recognition.recognise_with_hints(clip, stt.rate, stt.language, hints_for(step))
        # A model has a line for anything, so its turns never come to a last try.
        hints = hints_for(step) if step.kind == "improvise" else ""
        return live_recognition.recognise_quickly(clip, stt.rate, stt.language, stt.plugin, hints)

    texts = [piece if isinstance(piece, str) else recognise(piece) for piece in pieces]
    try:
        return Understood(texts, choose(step, " ".join(texts), lines, stt.language))
    except TimeoutError:
        raise ModelFailed("A pattern of this dialogue takes too long to match. Simplify it.") from None


def hear_last_words(stt: SttSettings, clip: Signal, *, is_the_opening: bool) -> tuple[str, LastWords | None]:
    heard = live_recognition.recognise_last_words(clip, stt.rate, stt.language, "transcribe")
    last_words = last_words_of(heard, stt.language)
    may_be_filler = last_words == "sentence" and not language_for(stt.language).fillers
    if last_words in (None, "question") or not (is_the_opening or may_be_filler):
        return heard, last_words
    said = heard
    if needs_translation(stt.language):
        said = live_recognition.recognise_last_words(clip, stt.rate, stt.language, "translate")
    if is_the_opening and is_a_notice(said, stt.language):
        return heard, "notice"
    return heard, "promise" if may_be_filler and ends_in_a_promise(said, "en") else last_words


def last_words_of(heard: str, language: str | None) -> LastWords | None:
    if not any(map(str.isalnum, heard)):
        return None
    last_sentence = re.split(SENTENCE_BREAK, heard.strip())[-1]
    if ends_in_a_promise(heard, language):
        return "promise"
    if ends_in_a_question(heard, language):
        return "question"
    if may_be_a_misheard_promise(last_sentence, language):  # to wait in vain costs only time
        return "promise"
    is_left = last_sentence.endswith((*COMMAS, "-", "...", "\u2026", ":"))
    return "unfinished" if is_left or is_unfinished(last_sentence, language) else "sentence"


def find_word(stt: SttSettings, clip: Signal, wanted: str) -> tuple[str, Span | None]:
    """All that was heard, and where in the clip the word is."""
    words = live_recognition.timed_words(clip, stt.rate, stt.language, wanted)
    heard, longest = (
        "".join(word.text for word in words).strip(),
        len(words_of(wanted, stt.language)) + _MOST_PIECES_OF_A_WORD,
    )
    for last in range(len(words)):
        for first in range(last, max(-1, last - longest), -1):
            text = "".join(word.text for word in words[first : last + 1])
            if contains(text, wanted, stt.language) or sounds_like(text, wanted):
                return heard, Span(words[first].span.start, words[last].span.end)
    return heard, None
