"""How our personas and sounds come across to others: to Whisper, and to stock speech detectors."""

import asyncio
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from simulator.audio.codecs.g711 import PCMU, RATE
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.audio.phrase import Phrase
from simulator.audio.samples import to_pcm, to_signal
from simulator.audio.vad.silero import WINDOW_MS, speech_probability
from simulator.languages import language_for
from simulator.scoring.checks.word_match import words_of
from simulator.spec.loading.library import BUILT_IN, Library, files_under
from simulator.spec.scenario.steps import split_at_pauses
from simulator.speech.habits import with_habits
from simulator.speech.recognition import transcribe
from simulator.speech.render import render_script
from tests.support.virtual import scenario_of

PERSONAS = [file.stem for file in files_under(BUILT_IN / "personas")]
SENTENCES = (
    "I would like to move my appointment to Thursday afternoon if that is possible.",
    "The parcel was supposed to arrive last week and nobody has told me where it is.",
    "Could you send the new card to my office instead of my home?",
    "My internet has been down since this morning and I need it for work.",
    "We are a family of four and we want a table near the window.",
    "Please cancel the second order because I only meant to buy one.",
    "How long does it usually take before the money is back in my account?",
    "I think that you have charged me twice for the same month.",
)


def as_sent(steps, **options):
    """Each step's sound after G.711, with no bed."""
    script = render_script(scenario_of(steps, Path(BUILT_IN), **{"noise": "none"} | options), RATE)
    sounds = (script.lines[action] for action in script.actions)
    return [to_signal(PCMU.decode(PCMU.encode(to_pcm(np.load(s.path) * s.gain)).tobytes())) for s in sounds]


def whisper_reads(clips, language="en"):
    edges = np.cumsum([0, *(len(clip) + RATE for clip in clips)])
    phrases = [Phrase(int(start), int(start) + len(clip)) for start, clip in zip(edges, clips, strict=False)]
    signal = np.concatenate([np.pad(clip, (0, RATE)) for clip in clips])
    return [phrase.text for phrase in transcribe(signal, RATE, phrases, language)]


def word_error(persona, sentences):
    """Against all that its habits make it say, but for hesitations. A language with no spaces counts characters."""
    caller = persona_named(persona)
    language = language_for(caller.language_code)
    heard = whisper_reads(as_sent([{"say": text} for text in sentences], persona=persona), language.code)
    spoken = [part for text in sentences for part in split_at_pauses(with_habits(text, caller))[0]]
    said, read = (
        [word for word in words_of(" ".join(texts), language.code) if word not in ("um", "uh")]
        for texts in (spoken, heard)
    )
    if not language.has_spaces:
        said, read = "".join(said), "".join(read)
    return Levenshtein.distance(said, read) / len(said)


def sound_of(persona, sentences):
    """Pitch in Hz, words a minute, and level in dBFS."""
    speech = np.concatenate(as_sent([{"say": text} for text in sentences], persona=persona))
    hz = 2 ** (np.median(voiced_semitones(speech, RATE)) / 12)
    return float(hz), len(" ".join(sentences).split()) * 60 * RATE / len(speech), float(20 * np.log10(speech.std()))


def persona_named(name):
    return Library(BUILT_IN).persona(name)


def _longest_run(flags):
    return max(map(len, "".join("x" if flag else " " for flag in flags).split()), default=0)


def trips_silero(clip):
    """With Silero's own defaults: from above 0.5 until under 0.35, for 250 ms."""
    is_speech, flags = False, []
    for probability in speech_probability(np.pad(clip, RATE // 2)):
        is_speech = probability >= (0.35 if is_speech else 0.5)
        flags.append(is_speech)
    return _longest_run(flags) * WINDOW_MS >= 250


def trips_pipecat(clip):
    """Its own analyser, as an agent gets it: Silero and a least volume."""
    from loguru import logger

    logger.disable("pipecat")
    from pipecat.audio.vad.silero import SileroVADAnalyzer
    from pipecat.audio.vad.vad_analyzer import VADState

    async def states():
        analyser, pcm = SileroVADAnalyzer(), to_pcm(np.pad(clip, RATE // 2))
        analyser.set_sample_rate(RATE)
        return [await analyser.analyze_audio(pcm[at : at + 160].tobytes()) for at in range(0, len(pcm) - 160, 160)]

    return VADState.SPEAKING in asyncio.run(states())


def trips_energy(clip):
    """Above -40 dBFS for 100 ms."""
    frames = clip[: len(clip) // 160 * 160].reshape(-1, 160)
    return _longest_run(frames.std(axis=1) > 0.01) >= 5
