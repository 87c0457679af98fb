"""Transcribes phrases after the call, with Whisper or a plugin. Given music or tones, recognisers invent words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from more_itertools import constrained_batches

from simulator.audio.codecs.files import resample
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, samples_in, window_of
from simulator.languages import language_for
from simulator.languages.punctuation import ends_in_a_stop
from simulator.spec.config.models import WHISPER, Plugin
from simulator.spec.errors import InputError
from simulator.spec.readers import named_file, text_of_error
from simulator.speech import plugins
from simulator.speech.cache import file_identity, remembered
from simulator.speech.interfaces import Recogniser
from simulator.speech.whisper_files import model_folder, model_for

RATE = 16_000
_WINDOW_S = 28  # Whisper hears 30 s at a time, and a shorter clip costs as much, so phrases are packed
_GAP_S = 1.0
_MARGIN_MS, _NOISY_MARGIN_MS, _WIDEST_MARGIN_MS = 80, 250, 500
MOST_TOKENS = 224  # that Whisper writes for one window
_USUAL_TOKENS = 80
_FASTEST_CHARACTERS_PER_S, _FAST_CHARACTERS_PER_S = 40, 28
_ONE_WORD_OVER_AND_OVER = re.compile(r"(?<!\S)([^\s\d]+)(?: \1){11}")  # a number may have many zeros
_LAST_WORD_S, _LAST_SOUND_S = 0.7, 0.25
_UNLIKELY_WORD = 0.1
_SURELY_WORDS_S = 2
_SURELY_WORDS_UNMARKED_S = 1  # where it writes no full stops, it may drop every phrase after one that is said again


class Transcript(NamedTuple):
    text: str
    chances: tuple[float, ...] = ()  # Whisper's probability for each word


class Whisper(Recogniser):
    """The only recogniser that gets hints, or whose confidence is used: the margins of checks were measured on it."""

    def transcribe(self, clips: Sequence[Signal]) -> list[str]:
        return [each.text for clip in clips for each in words_by_clip([clip], self.language)]

    def prepare(self) -> None:
        prepare(self.language)


def whisper(name: str | None = None) -> Any:
    """That model, or the one for English."""
    return _loaded(name or model_for(None))


def whisper_for(language: str | None) -> Any:
    return whisper(model_for(language))


@cache
def _loaded(name: str) -> Any:
    from faster_whisper import WhisperModel

    folder = model_folder(name)
    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)
    except (RuntimeError, ValueError) as error:
        why = text_of_error(error, folder)
        raise InputError(f"{named_file(folder)}: is not a Whisper model that can be loaded: {why}") from None


def prepare(language: str | None) -> None:
    """Raises InputError if there can be no transcript."""
    # The list is cached, since loading the model would delay the first call by seconds.
    folder = model_folder(model_for(language))
    files = [file_identity(str(folder / name)) for name in ("model.bin", "tokenizer.json")]
    known = remembered(
        ["whisper languages", files], lambda: " ".join(whisper_for(language).supported_languages)
    ).split()
    if language and language not in known:
        raise InputError(f'the Whisper model does not know the language "{language}". Write a code such as en or de.')


def language_of(signal: Signal, rate: int, phrases: Sequence[Phrase]) -> str:
    """Detects it from up to 28 s of speech. English if in doubt, since Whisper takes some accents for Welsh."""
    return sure_language_of(signal, rate, phrases) or "en"


def sure_language_of(signal: Signal, rate: int, phrases: Sequence[Phrase]) -> str | None:
    if not whisper().model.is_multilingual:
        return None
    speech = np.concatenate([signal[phrase.start : phrase.end] for phrase in next(packs_of(phrases, rate))])
    language, probability, _ = whisper().detect_language(levelled(resample(speech, rate, RATE)))
    return str(language) if probability > 0.8 else None


def transcribe(
    signal: Signal,
    rate: int,
    phrases: Sequence[Phrase],
    language: str | None,
    plugin: Plugin | None = None,
    hints: str = "",
) -> list[Phrase]:
    """`hints` are hotwords for Whisper: rare words, and those that sound like others, such as "refill"."""
    recogniser = plugins.recogniser_named(plugin or Plugin(plugin=WHISPER), language)
    if isinstance(recogniser, Whisper) and not plugin:
        packs = (_clips_of(signal, rate, pack, _NOISY_MARGIN_MS) for pack in packs_of(phrases, rate, language))
        heard = [each for clips in packs for each in words_by_clip(clips, language, hints)]
    else:
        clips = _clips_of(signal, rate, phrases, _NOISY_MARGIN_MS) if phrases else []
        heard = [Transcript(text) for text in plugins.recognise(recogniser, clips, RATE)]
    return [replace(phrase, text=each.text, chances=each.chances) for phrase, each in zip(phrases, heard, strict=True)]


def _clips_of(signal: Signal, rate: int, phrases: Sequence[Phrase], noisy_ms: float) -> list[Signal]:
    """Noise can hide a whole syllable from the speech detector, so there each clip reaches further."""
    least, clips = samples_in(_MARGIN_MS, rate), []
    for before, phrase, after in zip([None, *phrases], phrases, [*phrases[1:], None], strict=False):
        reach = samples_in(noisy_ms, rate) if phrase.ends_in_noise else least
        lead = max(least, min(reach, (phrase.start - before.end) // 2 if before else reach))
        tail = max(least, min(reach, (after.start - phrase.end) // 2 if after else reach))
        clips.append(resample(window_of(signal, phrase.start - lead, lead + phrase.length + tail), rate, RATE))
    return clips


def speech_of(signal: Signal, rate: int, phrases: Sequence[Phrase]) -> Signal:
    """Joins the phrases into one clip. On a quiet line, each is followed by a short pause."""
    clips = _clips_of(signal, rate, phrases, _WIDEST_MARGIN_MS)
    pauses = (0 if phrase.ends_in_noise else RATE // 5 for phrase in phrases)
    return np.concatenate([np.pad(clip, (0, pause)) for clip, pause in zip(clips, pauses, strict=True)])


def packs_of(phrases: Sequence[Phrase], rate: int, language: str | None = None) -> Iterator[list[Phrase]]:
    """Whisper stops writing after so many tokens, so a language that takes many gets shorter packs."""
    window_s = min(_WINDOW_S, MOST_TOKENS / language_for(language).tokens_per_second)

    def seconds(phrase: Phrase) -> Any:
        return phrase.length / rate + _GAP_S + (0.5 if phrase.ends_in_noise else 0.2)

    return map(list, constrained_batches(phrases, int(window_s), get_len=seconds, strict=False))


def max_length(seconds: float, language: str | None) -> int:
    """Room for that much speech, and little more, since Whisper may repeat itself. CTranslate2 halves it."""
    return 2 * min(MOST_TOKENS, max(_USUAL_TOKENS, round(1.3 * seconds * language_for(language).tokens_per_second)))


def levelled(clip: Signal) -> Signal:
    return clip * np.float32(0.5 / max(float(np.abs(clip).max()), 1e-6))


def is_stuck(text: str, clip: Signal) -> bool:
    """Now and then Whisper repeats itself: faster than anybody speaks, or one word over and over."""
    return len(text) > 20 + _FASTEST_CHARACTERS_PER_S * len(clip) / RATE or bool(_ONE_WORD_OVER_AND_OVER.search(text))


def words_by_clip(clips: list[Signal], language: str | None, hints: str = "") -> list[Transcript]:
    gap = np.zeros(round(_GAP_S * RATE), np.float32)
    audio = np.concatenate([part for clip in clips for part in (levelled(clip), gap)])
    starts_s = np.cumsum([0] + [len(clip) / RATE + _GAP_S for clip in clips[:-1]]).tolist()
    words: list[list[Any]] = [[] for _ in clips]
    place = 0
    for word in _timed_words(audio, language, hints):
        # A word's end is timed far better than its start, which often runs back across the gap.
        if not word.word.startswith((".", "-")):  # else it is the rest of a word, as in "a.m."
            place = max(0, bisect_right(starts_s, word.end + _GAP_S / 3) - 1)
        words[place].append(word)
    heard = [_without_trailing_hallucination(own, language) for own in words]
    if len(clips) > 1 and any(is_stuck(each.text, clip) for each, clip in zip(heard, clips, strict=True)):
        return [words_by_clip([clip], language, hints)[0] for clip in clips]
    for place, (each, clip) in enumerate(zip(heard, clips, strict=True)):
        if is_stuck(each.text, clip):
            heard[place] = Transcript("")
        elif len(clips) > 1 and _is_misaligned(each.text, len(clip) / RATE, language):
            heard[place] = words_by_clip([clip], language, hints)[0]
    return heard


def _is_misaligned(text: str, seconds: float, language: str | None) -> bool:
    """In a pack, Whisper may skip a clip, or give it more words than it has room for."""
    letters = sum(map(str.isalpha, text))
    longest_s = _SURELY_WORDS_S if language_for(language).has_full_stops else _SURELY_WORDS_UNMARKED_S
    return letters > 4 + _FAST_CHARACTERS_PER_S * seconds or (not text and seconds > longest_s)


def _timed_words(audio: Signal, language: str | None, hints: str) -> Iterator[Any]:
    """Stops at the end of the speech. Whisper would decode again from its last word, and hallucinate there."""
    model = whisper_for(language)
    segments, _ = model.transcribe(
        audio,
        language=language,
        temperature=0,  # the same audio gives the same words
        condition_on_previous_text=False,
        word_timestamps=True,
        hotwords=hints or None,
    )
    speech_s = len(audio) / RATE - _GAP_S
    for segment in segments:
        if segment.seek and segment.seek / model.frames_per_second > speech_s - _LAST_WORD_S:
            return
        yield from segment.words
        if segment.words and segment.words[-1].end > speech_s - _LAST_SOUND_S:
            return


def _without_trailing_hallucination(words: list[Any], language: str | None) -> Transcript:
    """Whisper fills the silence after a sentence with a "Bye." or a "you" of very low probability."""
    if len(words) > 1 and words[-1].probability < _UNLIKELY_WORD and ends_in_a_stop(words[-2].word):
        words = words[:-1]
    chances: list[float] = []
    for word in words:
        chance = round(float(word.probability), 3)
        is_new = word.word.startswith(" ") or not chances or not language_for(language).has_spaces
        chances.append(chance if is_new else min(chance, chances.pop()))
    return Transcript("".join(word.word for word in words).strip(), tuple(chances))
