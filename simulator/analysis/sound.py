"""What the agent's channel shows with no recogniser: its phrases, its voice, its keys and the caller's echo."""

from itertools import pairwise

import numpy as np

from simulator.audio.dsp.call_progress import Tone
from simulator.audio.dsp.dtmf import find_presses
from simulator.audio.dsp.echo_removal import LineEcho, remove_echo
from simulator.audio.dsp.levels import active_level_db, block_power, level_db, power_ratio
from simulator.audio.dsp.pitch import held_share, voiced_semitones
from simulator.audio.dsp.tones import find_tones, without_tones
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal
from simulator.audio.vad.offline import concealed, find_phrases
from simulator.audio.vad.onsets import begins_in_a_word
from simulator.scoring.observations import HeardEcho, Observations, VoiceFeatures
from simulator.tape.actions import expects
from simulator.tape.tape import Tape

_AUDIBLE_ON_HOLD = power_ratio(-45)
_FULL_SCALE = 0.98  # mu-law's largest value


def hear(tape: Tape, caller: Signal, agent: Signal, known: Observations | None = None) -> tuple[Observations, Signal]:
    """Also returns the agent's audio for the other models: no echo, nothing on hold, and short holes filled."""
    agent, echo = remove_echo(agent, caller, tape.rate, sent_is_ours=tape.is_simulated)
    on_hold = [agent[start:end] for start, end in tape.holds if end - start > tape.rate // 10]
    had_sound_on_hold = any(block_power(sound, tape.rate).max() > _AUDIBLE_ON_HOLD for sound in on_hold if len(sound))
    agent = agent.copy() if tape.holds else agent
    for start, end in tape.holds:  # music or an announcement is no reply
        agent[start:end] = 0
    whole = concealed(agent, tape.rate, tape.holes)
    if known:
        return known, whole
    tones = find_tones(whole, tape.rate)
    speech = without_tones(agent, tape.rate, tones)
    is_whole = tape.ending.is_the_agents
    phrases = find_phrases(speech, tape.rate, tape.holes, echo, is_whole=is_whole, is_opus=tape.is_opus)
    observed = observations_of(phrases, tones, whole, tape.rate, echo)
    observed.had_sound_on_hold = had_sound_on_hold
    if expects(tape.actions, "dtmf"):
        observed.keys = find_presses(whole, tape.rate)
    return observed, whole


def observations_of(
    phrases: list[Phrase], tones: list[Tone], audio: Signal, rate: int, echo: LineEcho | None = None
) -> Observations:
    return Observations(
        phrases=phrases,
        tones=tones,
        voice=_voice(phrases, audio, rate) if phrases else None,
        echo=HeardEcho(echo.gain_db, echo.delay) if echo else None,
    )


def _voice(phrases: list[Phrase], audio: Signal, rate: int) -> VoiceFeatures:
    clips = {phrase.start: audio[phrase.start : phrase.end] for phrase in phrases}
    speech = np.concatenate(list(clips.values()))
    return VoiceFeatures(
        round(active_level_db(speech, rate), 1),
        round(100 * float(np.mean(np.abs(speech) >= _FULL_SCALE)), 3),
        begins_in_a_word(phrases[0], audio, rate),
        {start: voiced_semitones(clip, rate).round(2).tolist() for start, clip in clips.items()},
        {start: round(level_db(clip), 1) for start, clip in clips.items()},
        {start: held_share(clip, rate) for start, clip in clips.items()},
        [each.start for cut, each in pairwise(phrases) if cut.ending == "cut" and begins_in_a_word(each, audio, rate)],
    )
