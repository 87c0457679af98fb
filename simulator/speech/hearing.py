"""Asks Whisper about one clip of up to 30 s: what it says, how well given words fit it, and what it means."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.samples import Samples, Signal
from simulator.speech.recognition import RATE, is_stuck, levelled, max_length, whisper
from simulator.speech.whisper_files import model_for

_LEAST_CHANCE = 1e-9
_WINDOW_S = 30


class WhisperQuery(NamedTuple):
    text: str
    confidence: float  # the geometric mean of its tokens' probabilities. 0 if there are none, or Whisper was stuck.


class _Encoded(NamedTuple):
    model: Any
    features: Any
    frames: int

    def tokenizer(self, language: str | None, task: str = "transcribe") -> Any:
        from faster_whisper.tokenizer import Tokenizer

        model = self.model
        if language not in model.supported_languages:
            may_detect = model.model.is_multilingual
            language = model.model.detect_language(self.features)[0][0][0].strip("<|>") if may_detect else "en"
        return Tokenizer(model.hf_tokenizer, model.model.is_multilingual, task, language)

    def read(self, tokenizer: Any) -> Any:
        prompt = self.model.get_prompt(tokenizer, [], without_timestamps=True)
        options = {"beam_size": 1, "max_length": max_length(_WINDOW_S, tokenizer.language_code), "return_scores": True}
        return self.model.model.generate(self.features, [prompt], **options)[0]

    def align(self, tokenizer: Any, tokens: list[int]) -> Any:
        return self.model.model.align(self.features, tokenizer.sot_sequence, [tokens], self.frames)[0]


@lru_cache(2)
def _encoded(clip: bytes, name: str) -> _Encoded:
    """Encoding is most of the cost, so it is kept for the next question about the same clip."""
    from faster_whisper.audio import pad_or_trim

    model = whisper(name)
    spectrum = model.feature_extractor(np.pad(levelled(np.frombuffer(clip, np.float32)), (0, RATE // 2)))
    return _Encoded(
        model, model.encode(pad_or_trim(spectrum)), min(spectrum.shape[-1], _WINDOW_S * model.frames_per_second)
    )


def hear(clip: Signal, language: str | None, larger: str | None = None, task: str = "transcribe") -> WhisperQuery:
    """`larger` names a model to ask in place of the usual one. The task "translate" gives English."""
    return _heard(clip.tobytes(), language, larger or model_for(language), task)


@lru_cache(4)
def _heard(audio: bytes, language: str | None, model: str, task: str) -> WhisperQuery:
    encoded, clip = _encoded(audio, model), np.frombuffer(audio, np.float32)
    heard = encoded.read(tokenizer := encoded.tokenizer(language, task))
    text = str(tokenizer.decode(heard.sequences_ids[0])).strip()
    if not text or is_stuck(text, clip):
        return WhisperQuery("", 0)
    return WhisperQuery(text, round(float(np.exp(heard.scores[0])), 3))


def fits(clip: Signal, language: str | None, texts: Sequence[str], larger: str | None = None) -> list[float]:
    """The log probability that the clip says each text, in nats."""
    encoded = _encoded(clip.tobytes(), larger or model_for(language))
    tokenizer = encoded.tokenizer(language)
    chances = (encoded.align(tokenizer, tokenizer.encode(f" {text}")).text_token_probs for text in texts)
    return [float(np.log(np.maximum(each, _LEAST_CHANCE)).sum()) for each in chances]


def chance_of_a_full_stop(speech: Signal, last_phrase: Samples, rate: int, language: str | None) -> float | None:
    """How likely Whisper finds it that the speech ends where its sentence does. None if it hears no words."""
    clip = resample(speech, rate, RATE).astype(np.float32)
    encoded = _encoded(clip.tobytes(), model_for(language))
    tokenizer = encoded.tokenizer(language)
    text = tokenizer.decode(encoded.read(tokenizer).sequences_ids[0])
    marks = "\u3002\uff1f\uff01" if text.endswith(tuple("\u3002\uff1f\uff01")) else ".?!"
    # Words that it is stuck on never end, whatever the speech did.
    if is_stuck(text, clip) or not (words := tokenizer.encode(text.rstrip(f"{marks},-\u2026 "))):
        return None
    first = encoded.align(tokenizer, words + tokenizer.encode(marks[0]))
    words_end = min(step for token, step in first.alignments if token >= len(words))
    if words_end / encoded.model.tokens_per_second * rate < last_phrase:
        # Whisper often leaves out a broken-off phrase, and its full stop then belongs to the sentence before.
        return chance_of_a_full_stop(speech[last_phrase:], 0, rate, language)
    aligned = [first, *(encoded.align(tokenizer, words + tokenizer.encode(mark)) for mark in marks[1:])]
    return min(1.0, sum(float(each.text_token_probs[-1]) for each in aligned))
