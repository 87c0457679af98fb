"""Scores a call that may hold a secret from its encrypted recording, and then stores only what is cleared."""

import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from simulator.analysis.call import observe
from simulator.analysis.options import AnalysisOptions
from simulator.audio.codecs.encrypted import read_encrypted
from simulator.audio.codecs.files import write_recording
from simulator.audio.dsp.dtmf import find_presses
from simulator.audio.phrase import Phrase, span_over, text_of
from simulator.audio.samples import Pcm, Signal, Span, to_signal
from simulator.redaction.calls import MASKED_KEY, gate_for, hearings_on, with_cleared_evidence
from simulator.redaction.clearing import Clearance, OtherTranscript
from simulator.redaction.composition import could_hold_keys
from simulator.redaction.gate import Gate
from simulator.redaction.inside import cleared_arguments, our_own_words
from simulator.redaction.recording import mask_speech, merged, unexplained_sounds
from simulator.redaction.walk import texts_in
from simulator.scoring.checks.expectations import scopes
from simulator.scoring.conversation import Censor, Conversation
from simulator.scoring.records import Score
from simulator.scoring.rules.cues.record import Pool
from simulator.scoring.score import score_call, score_without_audio
from simulator.spec.errors import InputError
from simulator.spec.readers import text_of_error
from simulator.spec.secrets import MASK
from simulator.speech.recognition import transcribe
from simulator.tape.tape import ENCRYPTED_FILE, MAX_RECORDING_RATE, RECORDING_FILE, Tape

_MARGIN_MS = 100
_PITCHES_HZ = (120, 205)  # of the two sides, or one would pass for the other's echo


class ScoringFailed(Exception):
    """In place of an error whose message may quote what was said."""


def score_encrypted(folder: Path, tape: Tape, options: AnalysisOptions, audio_key: bytes, pool: Pool = ()) -> Score:
    if not options.secrets:
        raise ScoringFailed("the target's secrets are not known here, so nothing of the call can be cleared")
    try:
        return _scored_and_stored(folder, tape, options, audio_key, pool)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        why = f": {text_of_error(error)}" if isinstance(error, OSError | InputError) else ""
        where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}, in {place.name}"
    raise ScoringFailed(Gate(options.secrets).redacted(where + why))


def _scored_and_stored(folder: Path, tape: Tape, options: AnalysisOptions, audio_key: bytes, pool: Pool) -> Score:
    file, rate = folder / ENCRYPTED_FILE, min(tape.rate, MAX_RECORDING_RATE)
    channels = read_encrypted(file, audio_key) if tape.length or file.exists() else np.zeros((0, 2), np.int16)
    talk, agent = Conversation(tape), np.zeros(0, np.float32)
    if len(channels):
        talk, agent = observe(tape, channels, rate, options, pool)
    phrases = _with_chances(talk, agent) if options.recogniser else talk.timeline.phrases
    clearance = Clearance(talk.tape, phrases, options.secrets, [*hearings_on(talk.tape), *_other_hearings(talk)])
    censor = Censor(lambda text: our_own_words([text], clearance)[0], partial(cleared_arguments, clearance=clearance))
    talk = replace(talk, censor=censor)
    score = score_call(talk, options.waived, options.limits)
    gate = _gate_of(talk, clearance)
    spans = _write_cleared_audio(folder, talk, channels, agent, clearance) if len(channels) else []
    stored = gate.redacted(with_cleared_evidence(clearance)).model_copy(update={"length": tape.length})
    stored.is_masked = bool(spans) or stored != tape
    stored.save(folder)
    score = gate.redacted(score)
    # These repeat the evidence piece by piece, and the same words may be cleared in one place and not in another.
    score.line_events = score_without_audio(stored).line_events
    for speech, phrase, heard in zip(score.agent_speech, talk.timeline.phrases, phrases, strict=True):
        if phrase.text:
            speech.text = MASK if heard in clearance.withheld else options.secrets.masked(phrase.text)
    for key in score.agent_keys if could_hold_keys(options.secrets) else ():
        key.key = MASKED_KEY
    score.blanked_ms = [(talk.timeline.ms(start), talk.timeline.ms(end)) for start, end in spans]
    return score


def _with_chances(talk: Conversation, agent: Signal) -> list[Phrase]:
    """A vendor's recogniser does not say how sure it is, so Whisper listens too. With no Whisper, none is cleared."""
    with suppress(InputError):
        return transcribe(agent, talk.tape.rate, talk.timeline.phrases, talk.tape.language)
    return talk.timeline.phrases


def _other_hearings(talk: Conversation) -> Iterator[OtherTranscript]:
    observed = talk.observed
    for phrase in talk.timeline.phrases:
        yield OtherTranscript([phrase.text or ""], phrase.span)
    for phrases in observed.hinted.values():
        yield OtherTranscript([text_of(phrases)], span_over(phrases))
    for turn in talk.turns:
        if again := observed.second_hearings.get(turn[0].start):
            yield OtherTranscript([again.text], span_over(turn))
    for key, fits in observed.fits.items():
        yield from (OtherTranscript([fit.text], Span(*map(int, key.split()[:2]))) for fit in fits)


def _gate_of(talk: Conversation, clearance: Clearance) -> Gate:
    heard = {piece for hearing in clearance.hearings for piece in hearing.pieces}
    gate = gate_for(clearance, (text for text in texts_in(talk.observed) if text not in heard))
    checked = scopes(talk).values() if could_hold_keys(gate.secrets) else ()
    keys = ("".join(key for key, at in talk.agent_keys if scope.start <= at.start <= scope.end) for scope in checked)
    pressed = dict.fromkeys(filter(None, keys), MASK)
    translated = {phrase.translation: MASK for phrase in talk.timeline.phrases if phrase.translation}
    return replace(gate, withheld={**pressed, **translated, **gate.withheld})


def _write_cleared_audio(
    folder: Path, talk: Conversation, channels: Pcm, agent: Signal, clearance: Clearance
) -> list[Span]:
    """Returns the spans that it masked. Both channels are masked, since either may hold an echo of the other."""
    tape, margin = talk.tape, talk.timeline.samples(_MARGIN_MS)
    rate = min(tape.rate, MAX_RECORDING_RATE)
    ours = [part for each in talk.spoken for part in each.spoken_parts]
    theirs = [phrase.span for phrase in talk.timeline.phrases]
    found = [phrase.span for phrase in clearance.withheld]
    found += [played.span for played in clearance.secret_lines if played.span]
    found += tape.holds  # what is said on hold is not transcribed
    if could_hold_keys(clearance.secrets):
        found += [press.span for press in (*tape.agent_keys, *find_presses(agent, tape.rate))]
    late = max(talk.observed.echo.delay if talk.observed.echo else 0, tape.echo_delay) + margin
    echoes = [Span(start, end + late) for start, end in ours]
    found += unexplained_sounds(agent, tape.rate, [*theirs, *echoes, *(tone.span for tone in talk.observed.tones)])
    spans = merged((Span(span.start - margin, span.end + late) for span in found), tape.length)

    def at_rate(stretches: list[Span]) -> list[Span]:
        return [Span(start * rate // tape.rate, end * rate // tape.rate) for start, end in stretches]

    sides = [to_signal(channel) for channel in channels.T]
    for side, speech, pitch_hz in zip(sides, (ours, theirs), _PITCHES_HZ, strict=True):
        mask_speech(side, rate, at_rate(spans), at_rate(speech), pitch_hz)
    write_recording(folder / RECORDING_FILE, sides[0], sides[1], rate)
    return spans
