"""Recognition during a call. Whisper gets a shorter window than its usual 30 s, which is faster in proportion."""

from typing import Any, NamedTuple

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.samples import Signal, Span
from simulator.spec.config.models import Plugin
from simulator.speech import plugins
from simulator.speech.recognition import RATE, is_stuck, levelled, max_length, whisper_for, words_by_clip

# With 10 s it mishears more. That is good enough to time a cue, but not to choose a reply. With 6 s it repeats itself.
_WINDOW_FOR_A_TURN_S, _WINDOW_FOR_A_WORD_S = 15, 10
_SILENCE_AFTER_S = 2
_FRAMES_PER_S = 100


class TimedWord(NamedTuple):
    text: str
    span: Span


def recognise_quickly(clip: Signal, rate: int, language: str | None, plugin: Plugin | None, hints: str) -> str:
    clip = resample(clip, rate, RATE)
    if plugin:
        return plugins.recognise(plugins.recogniser_named(plugin, language), [clip], RATE)[0]
    if len(clip) <= (_WINDOW_FOR_A_TURN_S - _SILENCE_AFTER_S) * RATE:
        tokenizer, _, tokens = _decoded(clip, language, _WINDOW_FOR_A_TURN_S, hints)
        if not is_stuck(text := str(tokenizer.decode(tokens)).strip(), clip):
            return text
    return words_by_clip([clip], language, hints)[0].text


def recognise_last_words(clip: Signal, rate: int, language: str | None, task: str) -> str:
    """The clip lasts up to 8 s. The task is "transcribe" or "translate"."""
    clip = resample(clip, rate, RATE)
    tokenizer, _, tokens = _decoded(clip, language, _WINDOW_FOR_A_WORD_S, "", task)
    return "" if is_stuck(text := str(tokenizer.decode(tokens)).strip(), clip) else text


def recognise_with_hints(clip: Signal, rate: int, language: str | None, hints: str) -> str:
    return words_by_clip([resample(clip, rate, RATE)], language, hints)[0].text


def timed_words(clip: Signal, rate: int, language: str | None, hints: str) -> list[TimedWord]:
    """The clip lasts up to 28 s."""
    clip = resample(clip, rate, RATE)
    window_s = _WINDOW_FOR_A_WORD_S if len(clip) <= (_WINDOW_FOR_A_WORD_S - _SILENCE_AFTER_S) * RATE else 30
    tokenizer, encoded, tokens = _decoded(clip, language, window_s, hints)
    if not tokens or is_stuck(tokenizer.decode(tokens), clip):
        return []
    (words,) = whisper_for(language).find_alignment(tokenizer, [tokens], encoded, len(clip) * _FRAMES_PER_S // RATE)
    return [TimedWord(each["word"], Span(round(each["start"] * rate), round(each["end"] * rate))) for each in words]


def _decoded(
    clip: Signal, language: str | None, window_s: int, hints: str, task: str = "transcribe"
) -> tuple[Any, Any, list[int]]:
    from faster_whisper.tokenizer import Tokenizer

    model = whisper_for(language)
    padded = np.pad(levelled(clip), (0, max(0, window_s * RATE - len(clip))))
    encoded = model.encode(model.feature_extractor(padded)[:, : window_s * _FRAMES_PER_S])
    if language is None:
        language = model.model.detect_language(encoded)[0][0][0].strip("<|>") if model.model.is_multilingual else "en"
    tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, task, language)
    prompt = model.get_prompt(tokenizer, [], without_timestamps=True, hotwords=hints or None)
    (heard,) = model.model.generate(encoded, [prompt], beam_size=1, max_length=max_length(len(clip) / RATE, language))
    return tokenizer, encoded, [token for token in heard.sequences_ids[0] if token < tokenizer.eot]
