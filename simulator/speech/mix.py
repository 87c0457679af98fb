"""Sets the levels of a call's lines, bed and echo, so that their sum never clips."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulator.audio.dsp.levels import CEILING, active_level_db, decibels, gain, power_ratio
from simulator.caller.script import Sound
from simulator.spec.loading.file_names import as_text
from simulator.spec.loading.references import HANDS_FREE
from simulator.spec.scenario.network import Echo
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB
from simulator.spec.scenario.scenario import Scenario
from simulator.speech import sounds
from simulator.speech.cache import digest_of, is_leased, remembered
from simulator.speech.lines import RenderedLine
from simulator.tape.actions import SpokenAction


class MixedSound(NamedTuple):
    clip: RenderedLine
    gain: float

    @property
    def peak(self) -> float:
        return float(np.abs(self.clip.signal).max()) * self.gain


@dataclass(frozen=True)
class Mix:
    lines: dict[SpokenAction, Sound]
    bed: Sound | None
    echo: Echo | None
    backdrop: str
    turned_down_db: float


def sound_of(clip: RenderedLine, gain: float) -> Sound:
    return Sound(clip.path, gain) if clip.path and is_leased() else Sound("", gain, clip.signal.tobytes())


def mixed(lines: Mapping[SpokenAction, MixedSound], scenario: Scenario, rate: int) -> Mix:
    """Everything is turned down together, which keeps the SNR and distorts nothing. Lines never overlap each other."""
    noise, bed, echo = scenario.context, None, scenario.echo
    if noise.bed == HANDS_FREE:
        echo = echo or Echo(gain_db=float(np.clip(-noise.snr_db, -60, 0)))
    elif noise.bed != "none":
        loop = sounds.bed(noise.bed, rate, scenario.persona.language_code)
        bed = MixedSound(loop, gain(_speech_level_db(lines, rate) - noise.snr_db))
    peak = max((line.peak for line in lines.values()), default=0) + (bed.peak if bed else 0)
    scale = CEILING / max(peak, CEILING)
    return Mix(
        {action: sound_of(line.clip, line.gain * scale) for action, line in lines.items()},
        sound_of(bed.clip, bed.gain * scale) if bed else None,
        echo,
        " and ".join([f'the "{as_text(Path(noise.bed).name)}" noise'] * bool(bed) + ["its own echo"] * bool(echo)),
        -decibels(scale**2),
    )


def _speech_level_db(lines: Mapping[SpokenAction, MixedSound], rate: int) -> float:
    """The lines' level before `gain_db`, so that a quiet line does not make the room quiet too."""
    clips = [line.clip for action, line in lines.items() if action.takes_turn and not action.is_keys]
    if not clips:
        return SPEECH_LEVEL_DB
    powers = [power_ratio(_active_level_db(clip, rate)) for clip in clips]
    return decibels(float(np.average(powers, weights=[len(clip.signal) for clip in clips])))


def _active_level_db(clip: RenderedLine, rate: int) -> float:
    if not clip.path:
        return active_level_db(clip.signal, rate)
    recipe = ["active level", digest_of(clip.signal), rate]
    return float(remembered(recipe, lambda: str(active_level_db(clip.signal, rate))))
