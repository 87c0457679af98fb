"""What the agent's channel shows with no recogniser: its phrases, its voice, its keys and the caller's echo."""

import numpy as np

from simulator.audio.dtmf import find_presses
from simulator.audio.echo_removal import LineEcho, remove_echo
from simulator.audio.levels import active_level_db, block_power, level_db, power_ratio
from simulator.audio.phrase import Phrase
from simulator.audio.phrase_finder import concealed, find_phrases
from simulator.audio.pitch import voiced_semitones
from simulator.audio.samples import Signal, samples_in, window_of
from simulator.caller.tape import Tape
from simulator.scoring.observations import HeardEcho, Observations, Voice

_AUDIBLE_ON_HOLD = power_ratio(-45)
_FULL_SCALE = 0.98  # mu-law's largest value
_FIRST_MS, _LEAD_MS = 5, 30
_FULL_STRENGTH_DB, _OUT_OF_NOTHING_DB = 8, 20


def hear(tape: Tape, caller: Signal, agent: Signal, known: Observations | None = None) -> tuple[Observations, Signal]:
    """With the agent's audio as the other models should get it: no echo, nothing on hold, and short holes filled."""
    agent, echo = remove_echo(agent, caller, tape.rate, sent_is_ours=tape.is_simulated)
    on_hold = [agent[start:end] for start, end in tape.holds if end - start > tape.rate // 10]
    had_sound_on_hold = any(block_power(sound, tape.rate).max() > _AUDIBLE_ON_HOLD for sound in on_hold if len(sound))
    agent = agent.copy() if tape.holds else agent
    for start, end in tape.holds:  # music or an announcement is no reply
        agent[start:end] = 0
    whole = concealed(agent, tape.rate, tape.holes)
    if known:
        return known, whole
    phrases = find_phrases(agent, tape.rate, tape.holes, echo, is_whole=tape.ending.is_the_agents, is_opus=tape.is_opus)
    observed = observations_of(phrases, whole, tape.rate, echo)
    observed.had_sound_on_hold = had_sound_on_hold
    if any(action.wants("dtmf") for action in tape.actions):
        observed.tones = find_presses(whole, tape.rate)
    return observed, whole


def observations_of(phrases: list[Phrase], audio: Signal, rate: int, echo: LineEcho | None = None) -> Observations:
    return Observations(
        phrases=phrases,
        voice=_voice(phrases, audio, rate) if phrases else None,
        echo=HeardEcho(echo.gain_db, echo.delay) if echo else None,
    )


def _voice(phrases: list[Phrase], audio: Signal, rate: int) -> Voice:
    speech = np.concatenate([audio[phrase.start : phrase.end] for phrase in phrases])
    return Voice(
        round(active_level_db(speech, rate), 1),
        round(100 * float(np.mean(np.abs(speech) >= _FULL_SCALE)), 3),
        _began_in_a_word(phrases[0], audio, rate),
        {each.start: voiced_semitones(audio[each.start : each.end], rate).round(2).tolist() for each in phrases},
    )


def _began_in_a_word(phrase: Phrase, audio: Signal, rate: int) -> bool | None:
    """No voice is at full strength in its first 5 ms. A cut that falls on a weak sound is not seen."""
    lead = samples_in(_LEAD_MS, rate)
    opening_db = level_db(window_of(audio, phrase.start, samples_in(_FIRST_MS, rate)))
    speech_db = active_level_db(audio[phrase.start : phrase.end], rate)
    before_db = level_db(window_of(audio, phrase.start - lead, lead - samples_in(2, rate)))
    if opening_db > speech_db - _FULL_STRENGTH_DB and opening_db > before_db + _OUT_OF_NOTHING_DB:
        return True
    return False if before_db < speech_db - _OUT_OF_NOTHING_DB - _FULL_STRENGTH_DB else None
