"""How likely each silence after a cue is to be a stop, given all the tries of that cue in a run.

A reaction comes a steady time after the cue, wherever the cue falls. A pause or the end of a turn does not. Neither
that time nor the length of the agent's turns is known beforehand, so this is Bayes' rule over a grid of both.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.scoring.rules.cues import tolerances as limits
from simulator.scoring.rules.cues.evidence import is_plain, odds_of_a_stop
from simulator.scoring.rules.cues.record import CueRecord, Silence, Try

Grid = NDArray[np.float64]  # by turn length and delay, or what broadcasts to that. Times here are in seconds.

_REACTS = np.array([0, 0.5, 0.98])[:, None, None]  # the share of cues that an agent stops for
_AMONG_THOSE_THAT_DO = np.array([0.05, 0.95])
_PLAIN = 1e5
_ITS_OWN_FOR_SURE = 0.01
_SAME_PAUSE_MS = 30
_USUAL_TURN = (7.0, 0.9)  # median and spread, as are the next three
_USUAL_PAUSE, _LOOKUP, _UNTIL_IT_SPEAKS_AGAIN = (0.53, 0.35), (2.2, 0.4), (1.8, 0.7)
_PAUSES_PER_S, _WORTH_OF_THAT_S = 0.25, 8
_UNLIKE_ITS_OTHER_TURNS, _SCRIPTED = 0.05, 0.15  # the turn that a cue is aimed at
_ANY_TURN = 0.25  # however regular an agent has been, this share of its turns may be of any length
_STEADY_S = 0.09

_erf = np.vectorize(math.erf, otypes=[float])


class StopOdds(NamedTuple):
    is_plain: bool
    stop: float
    pause: float  # the rest is that the turn ended there


class WeighedStop(NamedTuple):
    vote: float
    odds: float  # by its own signs


@dataclass(frozen=True)
class Weighed:
    silences: tuple[StopOdds, ...] = ()
    reacted: float = 0  # the chance that it reacted, or was about to when its turn ended
    odds_of_reacting: float = 0
    stops: tuple[WeighedStop, ...] = ()  # the likely stops of all the tries


def weigh(own: Try, record: CueRecord) -> Weighed:
    """`record` is all that is known of the agent, with this try in it."""
    if not own.silences:
        return Weighed()
    alike = sorted((each for each in record.tries if each.group == own.group), key=lambda each: each.point_ms)
    return _weigh_all(replace(record, tries=tuple(alike)))[own]


def _density(x: float | Grid, median: float | Grid, spread: float | Grid) -> Grid:
    """Log-normal."""
    return np.asarray(np.exp(-0.5 * (np.log(x / median) / spread) ** 2) / (x * spread * math.sqrt(2 * math.pi)))


def _normal(x: float, mean: Grid, spread: float | Grid) -> Grid:
    return np.asarray(np.exp(-0.5 * ((x - mean) / spread) ** 2) / (spread * math.sqrt(2 * math.pi)))


def _above(z: float | Grid) -> Grid:
    return np.asarray(0.5 - 0.5 * _erf(z / math.sqrt(2)))


class _TurnLengths:
    """Each row is one kind of agent: from one with a script, whose turn always ends alike, to one that rambles."""

    def __init__(self) -> None:
        kinds = ((0.025, 120, 0.25), (0.15, 24, 0.2), (0.4, 10, 0.25), (0.7, 8, 0.3))
        medians = [np.geomspace(0.8, 25, count) for _, count, _ in kinds]
        weights = [_density(each, *_USUAL_TURN) * each for each in medians]
        self._median = np.concatenate(medians)[:, None]
        self._spread = np.concatenate([np.full(count, spread) for spread, count, _ in kinds])[:, None]
        priors = [each / each.sum() * kind[2] for each, kind in zip(weights, kinds, strict=True)]
        self._prior = np.concatenate(priors)[:, None]

    def ends_at(self, time: float) -> Grid:
        return (1 - _ANY_TURN) * _density(time, self._median, self._spread) + _ANY_TURN * _density(time, *_USUAL_TURN)

    def outlasts(self, time: float) -> Grid:
        usual = _above(math.log(time / _USUAL_TURN[0]) / _USUAL_TURN[1])
        return (1 - _ANY_TURN) * _above(np.log(time / self._median) / self._spread) + _ANY_TURN * usual + 1e-12

    def prior(self, heard_ms: tuple[float, ...]) -> Grid:
        learnt = self._prior.copy()
        for length in list(dict.fromkeys(round(ms / 1000, 1) for ms in heard_ms))[:12]:
            learnt *= self.ends_at(max(length, 0.1))
            learnt /= learnt.sum()
        # A script has a reply of its own for each step, of about the same length.
        typical = float(np.median(heard_ms)) / 1000 if heard_ms else _USUAL_TURN[0]
        scripted = (self._spread == self._spread.min()) * _density(self._median, max(typical, 0.5), 0.5) * self._median
        shares = (1 - _UNLIKE_ITS_OTHER_TURNS - _SCRIPTED, _UNLIKE_ITS_OTHER_TURNS, _SCRIPTED)
        kinds = (learnt, self._prior, scripted / scripted.sum())
        return np.asarray(sum(share * kind for share, kind in zip(shares, kinds, strict=True)))


class _Delays:
    """Each column is one way of stopping: at once, at the end of a word, or at the end of a phrase."""

    def __init__(self) -> None:
        means = np.geomspace(0.12, 6, 40)
        self._mean = np.tile(means, 3)[None, :]
        self._spread = np.concatenate([0.04 + 0.03 * means, 0.1 + 0.06 * means, 0.2 + 0.25 * means])[None, :]
        usual = np.repeat([0.6, 0.75, 1.25], len(means))
        self._weight: Grid = 0.95 * _density(self._mean, usual, 0.55) * self._mean + 0.05 / 4

    def prior(self, slowest: float) -> Grid:
        weight = self._weight * (self._mean <= slowest)
        return np.asarray(weight / weight.sum())

    def comes_at(self, time: float) -> Grid:
        """Some come early, since an agent that is in a pause when it decides has fallen silent already."""
        on_time, early = _normal(time, self._mean, self._spread), (time < self._mean) / self._mean
        return np.asarray(0.8 * on_time + 0.17 * early + 0.03 * _density(max(time, 0.3), 0.8, 0.7))

    def comes_after(self, time: float) -> Grid:
        early, any_time = np.maximum(0, 1 - time / self._mean), _above(math.log(time / 0.8) / 0.7)
        return np.asarray(0.8 * _above((time - self._mean) / self._spread) + 0.17 * early + 0.03 * any_time)


@cache
def _grids() -> tuple[_TurnLengths, _Delays]:
    return _TurnLengths(), _Delays()


class _Likelihoods(NamedTuple):
    """The likelihood of a try, by each way in which it may have come about."""

    deaf: Grid
    reacting: Grid
    stops: list[Grid]  # the part of `reacting` in which each silence is the stop
    pauses: list[Grid]  # of each silence: the chance that it is a pause, if it is the agent's own

    @property
    def whole(self) -> Grid:
        return np.asarray((1 - _REACTS) * self.deaf + _REACTS * self.reacting)


def _likelihoods(own: Try, record: CueRecord) -> _Likelihoods:
    turns, delays = _grids()
    point = max(own.point_ms / 1000, 0.05)
    # That it was still speaking shows how long its turns are, unless only such tries are known.
    lasted = turns.outlasts(point)
    going = np.ones((1, 1)) if record.missed else lasted
    deaf, reacting, stops, pauses = np.zeros((1, 1)), np.zeros((1, 1)), [], []
    for silence in own.silences:
        delay = max(silence.after_ms / 1000, 0.02)
        lasts = turns.outlasts(point + delay)
        going, lasted = going * lasts / lasted, lasts
        if_a_pause, if_the_end, if_a_stop = _what_follows(own, silence, record)
        ends = if_the_end * turns.ends_at(point + delay) / lasts
        scale = if_a_pause + if_the_end * 0.15  # as it counts once the turn is over, so that later silences cancel
        odds = min(odds_of_a_stop(silence, record), _PLAIN)
        odds *= _ITS_OWN_FOR_SURE if odds < _PLAIN and _is_in_its_script(own, silence, record) else 1
        stops.append(going * delays.comes_at(delay) * odds * if_a_stop / scale)
        pauses.append(if_a_pause / (if_a_pause + ends))
        deaf = deaf + going * ends / scale
        reacting = reacting + stops[-1] + going * ends / scale * delays.comes_after(delay)
        going = going * if_a_pause / scale
    watched = max(own.watched_ms / 1000, 0.02)
    going = going * np.minimum(1, turns.outlasts(point + watched) / lasted)
    return _Likelihoods(deaf + going, reacting + going * delays.comes_after(watched), stops, pauses)


def _what_follows(own: Try, silence: Silence, record: CueRecord) -> tuple[float, float, float]:
    """The rate of pauses of its length, and the density of that length after the end of a turn and after a stop."""
    rate = (len(record.pauses) + _PAUSES_PER_S * _WORTH_OF_THAT_S) / (record.speech_ms / 1000 + _WORTH_OF_THAT_S)
    if silence.lasts_ms is None:
        return 0.01 * rate, 0.35, 0.35
    length, heard = max(silence.lasts_ms / 1000, 0.4), [(each.lasts_ms or 0) / 1000 for each in record.pauses]
    usual = float(0.975 * _density(length, *_USUAL_PAUSE) + 0.025 * _density(length, *_LOOKUP))
    as_a_pause = (4 * usual + float(_density(length, np.array(heard), 0.15).sum())) / (4 + len(heard))
    later = 0.45 * float(_density(length, *_UNTIL_IT_SPEAKS_AGAIN))
    after_a_stop = 0.15 * as_a_pause + later
    if own.is_interrupt and not silence.may_precede_a_reply:  # few agents stop, only to come back over the caller
        return rate * as_a_pause, 0, 0.1 * after_a_stop
    # An agent that answers a cue, or resumes, does so a steady time after the cue or the stop. Its pauses vary.
    earlier = (each.longest_silence for each in record.tries[: record.tries.index(own)])
    if known := [(each.ends_ms / 1000, each.lasts_ms / 1000) for each in earlier if each and each.lasts_ms]:
        ends, lengths = np.array(known).T
        densities = _normal(silence.ends_ms / 1000, ends, _STEADY_S) + _normal(length, lengths, _STEADY_S)
        steady = float(densities.mean()) / 2
        later, after_a_stop = (0.25 * each + 0.5 * steady for each in (later, after_a_stop))
    return rate * as_a_pause, later if silence.may_precede_a_reply else 0, after_a_stop


def _is_in_its_script(own: Try, silence: Silence, record: CueRecord) -> bool:
    """The very same pause is in a turn that had no cue, or had it elsewhere."""
    if silence.lasts_ms is None:
        return False
    others = [(each.after_ms, each.lasts_ms) for each in record.pauses]
    # An agent that finishes its phrase stops at the same place for cues at two points, and replies as long after it.
    elsewhere = (each for each in record.tries if abs(each.point_ms - own.point_ms) >= limits.SAME_POINT_MS)
    is_too_short_for_that = silence.lasts_ms < limits.QUICKEST_ANSWER_MS
    others += [
        (each.point_ms + other.after_ms, other.lasts_ms)
        for each in elsewhere
        for other in each.silences
        if is_too_short_for_that or not (other.may_precede_a_reply and silence.may_precede_a_reply)
    ]
    place, length = own.point_ms + silence.after_ms, silence.lasts_ms
    return any(lasts and max(abs(at - place), abs(lasts - length)) < _SAME_PAUSE_MS for at, lasts in others)


def _votes(record: CueRecord) -> list[float]:
    """A script ends at the same delay every time, deaf or not. So tries that may be on the same words share a vote."""

    def is_open(each: Try) -> bool:
        return bool(each.silences) and not any(is_plain(silence, record) for silence in each.silences)

    def is_alike(one: Try, other: Try) -> bool:
        return abs(one.point_ms - other.point_ms) < limits.SAME_POINT_MS

    doubtful = list(filter(is_open, record.tries))
    return [1 / sum(is_alike(each, other) for other in doubtful) if each in doubtful else 1 for each in record.tries]


@lru_cache(maxsize=8)
def _weigh_all(record: CueRecord) -> dict[Try, Weighed]:
    turns, delays = _grids()
    is_interrupt = record.tries[0].is_interrupt
    slowest = (limits.SLOWEST_STOP_MS if is_interrupt else limits.REACH_MS) / 1000
    likelihoods = {each: _likelihoods(each, record) for each in dict.fromkeys(record.tries)}
    wholes = {each: likelihood.whole + 1e-300 for each, likelihood in likelihoods.items()}
    votes = _votes(record)
    log = sum(vote * np.log(wholes[each]) for each, vote in zip(record.tries, votes, strict=True))
    belief = np.exp(log - np.max(log)) * turns.prior(record.turns_ms) * delays.prior(slowest)
    by_share = belief.sum(axis=(1, 2))
    odds = float(by_share[1:] @ _AMONG_THOSE_THAT_DO / (by_share[0] + 1e-300))
    reacts = 0.5 if is_interrupt else 0.3  # the prior
    belief *= np.array([1 - reacts, *(reacts * _AMONG_THOSE_THAT_DO)])[:, None, None]
    belief /= belief.sum()
    found = {}
    for each, likelihood in likelihoods.items():
        share, chances = (belief * _REACTS / wholes[each]).sum(axis=0), []
        for silence, stop, pause in zip(each.silences, likelihood.stops, likelihood.pauses, strict=True):
            p_stop = float((share * stop).sum())
            p_pause = (1 - p_stop) * float((belief * pause).sum())
            chances.append(StopOdds(is_plain(silence, record), p_stop, p_pause))
        found[each] = Weighed(tuple(chances), float((share * likelihood.reacting).sum()), odds)
    stops = tuple(
        WeighedStop(vote, odds_of_a_stop(silence, record))
        for each, vote in zip(record.tries, votes, strict=True)
        for silence, chance in zip(each.silences, found[each].silences, strict=True)
        if chance.stop >= limits.THIS_SILENCE and (chance.is_plain or not silence.may_be_a_duck)
    )
    return {each: replace(weighed, stops=stops) for each, weighed in found.items()}
