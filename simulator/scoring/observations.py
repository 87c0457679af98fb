"""All that was heard in a call's audio. With the tape, it is all that scoring reads."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel

from simulator.audio.dsp.call_progress import Tone
from simulator.audio.dsp.dtmf import Press
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples
from simulator.spec.scenario.expectation import CheckKind


class Judgement(NamedTuple):
    is_met: bool | None
    reason: str
    answer: str = ""  # as the judge wrote it, where it had more to choose from than pass and fail


@dataclass(frozen=True)
class MetricReading:
    """One sample of a metric."""

    value: float | None  # None: it never came
    at: Samples
    step: int | None = None
    fault: str | None = None  # what the agent did wrong. It fails the call, unless a threshold sets this rate.
    remark: str | None = None  # a finding that fails nothing by itself
    uncertainty: Samples | None = None
    is_lower_bound: bool = False
    check: CheckKind | None = None


@dataclass(frozen=True)
class HeardEcho:
    """The caller's echo in the agent's channel."""

    gain_db: float
    delay: Samples


@dataclass(frozen=True)
class VoiceFeatures:
    loudness_db: float
    clipping_percent: float
    began_in_a_word: bool | None  # of its first phrase. None where noise hides how that began.
    pitches: dict[Samples, list[float]]  # by the start of each phrase: its voiced frames, in semitones
    levels_db: dict[Samples, float] = field(default_factory=dict)  # by phrase too
    held: dict[Samples, float] = field(default_factory=dict)  # by phrase: the share of harmonics that stay put
    taken_up: list[Samples] = field(default_factory=list)  # phrases that begin inside a word, after one that was cut


class Fit(NamedTuple):
    """How well some words fit a stretch of speech, by one model."""

    text: str  # its own reading
    margin: float  # how much less likely it finds that reading with those words in it, in nats
    lead: float | None = None  # where only this model reads them: how much less likely it finds the other's words
    is_hinted: bool = False  # it read them once it was told how a rare word is spelled


class SecondHearing(NamedTuple):
    text: str
    sureness: float
    is_larger: bool


class Observations(BaseModel):
    format: Literal[1] = 1
    phrases: list[Phrase] = []
    voice: VoiceFeatures | None = None
    tones: list[Tone] = []
    keys: list[Press] = []  # as tones, which are listened for only where keys are expected
    echo: HeardEcho | None = None
    had_sound_on_hold: bool = False  # that sound is not in `phrases`
    full_stops: dict[Samples, float] = {}  # by a phrase's end: the chance that its sentence ends there too
    hinted: dict[int, list[Phrase]] = {}  # by step: heard again, with the words that it had missed
    fits: dict[str, list[Fit]] = {}  # by a check's phrases and words
    second_hearings: dict[Samples, SecondHearing] = {}  # by the start of a turn that was hard to make out
    judgements: dict[int, dict[str, Judgement]] | None = None  # by step and subject. None if there is no judge.
    readings: dict[str, list[MetricReading]] = {}  # of users' own metrics, which may listen to the audio
    failure: str = ""  # the error of a judge or a recogniser
