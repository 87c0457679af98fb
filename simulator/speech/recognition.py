"""Transcribes phrases after the call, with Whisper or a plugin. Given more than speech, they invent words."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from simulator.audio.files import resample
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Signal, samples_in, window_of
from simulator.spec.errors import InputError
from simulator.spec.models import Plugin
from simulator.speech import plugins
from simulator.speech.cache import file_identity, remembered
from simulator.speech.whisper_files import model_folder

RATE = 16_000
_WINDOW_S = 28.0  # Whisper hears 30 s at a time, and a shorter clip costs as much, so phrases are packed
_GAP_S = 1.0
_MARGIN_MS = 80
MOST_TOKENS = 160
_FASTEST_CHARACTERS_PER_S = 40


@cache
def whisper() -> Any:
    from faster_whisper import WhisperModel

    folder = model_folder()
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{folder}: is not a Whisper model that can be loaded: {error}") from None


def prepare(language: str | None) -> None:
    """Raises InputError if there can be no transcript."""
    known = _languages()
    if language and language not in known:
        raise InputError(f'the Whisper model does not know the language "{language}". Write a code such as en or de.')


def _languages() -> list[str]:
    """Remembered for files that have loaded before, since loading them would delay the first call by seconds."""
    files = [file_identity(str(model_folder() / name)) for name in ("model.bin", "tokenizer.json")]
    return remembered(["whisper languages", files], lambda: " ".join(whisper().supported_languages)).split()


def language_of(signal: Signal, rate: int, phrases: Sequence[Phrase]) -> str:
    """From plenty of speech at once. English if in doubt, since Whisper takes some accents for Welsh."""
    if not whisper().model.is_multilingual:
        return "en"
    speech = np.concatenate([signal[phrase.start : phrase.end] for phrase in next(_packs(phrases, rate))])
    language, sureness, _ = whisper().detect_language(levelled(resample(speech, rate, RATE)))
    return str(language) if sureness > 0.8 else "en"


def chance_of_a_full_stop(speech: Signal, last_phrase: Samples, rate: int, language: str | None) -> float | None:
    """How likely Whisper finds it that the speech ends where its sentence does. None if it hears no words."""
    from faster_whisper.audio import pad_or_trim
    from faster_whisper.tokenizer import Tokenizer

    model = whisper()
    spectrum = model.feature_extractor(np.pad(levelled(resample(speech, rate, RATE)), (0, RATE // 2)))
    encoded = model.encode(pad_or_trim(spectrum))
    if language not in model.supported_languages:
        language = model.model.detect_language(encoded)[0][0][0].strip("<|>") if model.model.is_multilingual else "en"
    tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", language)
    prompt = model.get_prompt(tokenizer, [], without_timestamps=True)
    (heard,) = model.model.generate(encoded, [prompt], beam_size=1, max_length=MOST_TOKENS)
    text = tokenizer.decode(heard.sequences_ids[0])
    marks = "\u3002\uff1f\uff01" if text.endswith(tuple("\u3002\uff1f\uff01")) else ".?!"
    if not (words := tokenizer.encode(text.rstrip(f"{marks},-\u2026 "))):
        return None
    closed = (words + tokenizer.encode(mark) for mark in marks)
    aligned = [model.model.align(encoded, tokenizer.sot_sequence, [each], spectrum.shape[-1])[0] for each in closed]
    words_end_s = min(step for token, step in aligned[0].alignments if token >= len(words)) / model.tokens_per_second
    if words_end_s * rate < last_phrase:
        # Whisper often leaves out a broken-off phrase, and its full stop then belongs to the sentence before.
        return chance_of_a_full_stop(speech[last_phrase:], 0, rate, language)
    return min(1.0, sum(float(each.text_token_probs[-1]) for each in aligned))


def transcribe(
    signal: Signal,
    rate: int,
    phrases: Sequence[Phrase],
    language: str | None,
    plugin: Plugin | None = None,
    hints: str = "",
) -> list[Phrase]:
    """Whisper takes `hints` for what sounds alike, such as "refill" and "refuel", and for words that it lacks."""
    margin = samples_in(_MARGIN_MS, rate)
    texts: list[str] = []
    for pack in [phrases] if plugin else _packs(phrases, rate):
        clips = [resample(window_of(signal, p.start - margin, p.length + 2 * margin), rate, RATE) for p in pack]
        texts += plugins.recognise(clips, RATE, plugin, language) if plugin else words_by_clip(clips, language, hints)
    return [replace(phrase, text=text) for phrase, text in zip(phrases, texts, strict=True)]


def _packs(phrases: Sequence[Phrase], rate: int) -> Iterator[list[Phrase]]:
    pack: list[Phrase] = []
    for phrase in phrases:
        if pack and sum(each.length / rate + _GAP_S + 0.2 for each in (*pack, phrase)) > _WINDOW_S:
            yield pack
            pack = []
        pack.append(phrase)
    if pack:
        yield pack


def levelled(clip: Signal) -> Signal:
    return clip * np.float32(0.5 / max(float(np.abs(clip).max()), 1e-6))


def is_stuck(text: str, clip: Signal) -> bool:
    """Now and then Whisper repeats itself, faster than anybody speaks."""
    return len(text) > 20 + _FASTEST_CHARACTERS_PER_S * len(clip) / RATE


def words_by_clip(clips: list[Signal], language: str | None, hints: str = "") -> list[str]:
    gap = np.zeros(round(_GAP_S * RATE), np.float32)
    audio = np.concatenate([part for clip in clips for part in (levelled(clip), gap)])
    starts_s = np.cumsum([0] + [len(clip) / RATE + _GAP_S for clip in clips[:-1]])
    segments, _ = whisper().transcribe(
        audio,
        language=language,
        temperature=0,  # the same audio gives the same words
        condition_on_previous_text=False,
        word_timestamps=len(clips) > 1,
        hotwords=hints or None,
    )
    texts = [""] * len(clips)
    for segment in segments:
        # A word's end is timed far better than its start, which often runs back across the gap.
        for end_s, text in [(word.end, word.word) for word in segment.words] if segment.words else [(0, segment.text)]:
            texts[max(0, bisect_right(starts_s.tolist(), end_s + _GAP_S / 3) - 1)] += text
    stuck_ones = list(map(is_stuck, texts, clips))
    if any(stuck_ones) and len(clips) > 1:
        return [text for clip in clips for text in words_by_clip([clip], language, hints)]
    return ["" if stuck else text.strip() for text, stuck in zip(texts, stuck_ones, strict=True)]
