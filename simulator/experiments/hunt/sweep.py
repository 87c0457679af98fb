"""Spreads cues over every moment, from coarse to fine, so that a hunt that is stopped has still searched evenly."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from simulator.experiments.design import Aim, Placed
from simulator.experiments.hunt.scenarios import Recipe
from simulator.experiments.hunt.survey import GREETING, Stretch, Survey
from simulator.experiments.hunt.trials import CueTrial
from simulator.experiments.records import STIMULI, RaceWindow, Stimulus, Sweep

_SPACING_MS = 100  # between the cues of one kind, with the default budget. The kinds fall between each other.
_FINEST_MS = 30
_WIDEST_MS = 140  # between the interruptions over the greeting, if there are calls to spare
_USUAL_CALLS = 49
_MOST_AIMS = 3  # at one point, which cues keep missing


class _Point(NamedTuple):
    stretch: Stretch
    stimulus: Stimulus
    offset_ms: float


class Sweeper:
    def __init__(
        self, survey: Survey, calls: Sequence[Placed], trials: Sequence[CueTrial], windows: Sequence[RaceWindow]
    ) -> None:
        self._survey, self._calls, self._trials, self._windows = survey, calls, trials, windows
        self._covered: dict[tuple[str, str], list[float]] = defaultdict(list)
        for trial in trials:
            self._covered[trial.aim.subject, trial.aim.stimulus].append(trial.offset_ms)

    def next_recipes(self, count: int, all_calls: int, most_lines: float) -> list[Recipe]:
        """`all_calls` is how many the sweep may take in all. The agent hangs up after `most_lines`."""
        planned = list(self._recipes(list(self._open_points(all_calls)), count, most_lines))
        return planned or list(self._recipes(list(self._spare_points()), count, most_lines))

    def _recipes(self, points: list[_Point], count: int, most_lines: float) -> Iterator[Recipe]:
        for _ in range(count):
            aims: list[Aim] = []
            for turn in (GREETING, *self._survey.sites):
                fitting = (each for each in points if self._fits(each, turn, aims, most_lines))
                if point := max(fitting, key=lambda each: self._worth(each, turn), default=None):
                    points.remove(point)
                    self._covered[point.stretch.subject, point.stimulus].append(point.offset_ms)
                    aims.append(self._aim_at(point, turn, aims))
            if aims:
                yield Recipe(tuple(range(self._survey.line_after(aims[-1].turn) + 1)), tuple(aims))

    def _aim_at(self, point: _Point, turn: int, earlier: Sequence[Aim]) -> Aim:
        """An earlier cue may change which reply comes, so a foreseen moment goes by the calls that began alike."""
        aim = Aim(subject=point.stretch.subject, step=0, setting=point.offset_ms, stimulus=point.stimulus, turn=turn)
        if self._is_foreseen(point, turn):
            alike = [
                each.correction_ms
                for each in self._trials
                if (each.aim.subject, each.aim.turn) == (aim.subject, turn)
                and self._survey.is_foreseen(point.stretch, each.aim.setting, turn)
                and [cue.stimulus for cue in each.call.design.aims if cue.turn < turn] == [c.stimulus for c in earlier]
            ]
            aim.correction_ms = median_high(alike or [0])
        return aim

    def sweeps(self) -> list[Sweep]:
        return [self._sweep(stretch) for stretch in self._survey.stretches.values()]

    def _sweep(self, stretch: Stretch) -> Sweep:
        trials = [each for each in self._trials if each.aim.subject == stretch.subject]
        by_stimulus = {kind: [each.point for each in trials if each.aim.stimulus == kind] for kind in STIMULI}
        return Sweep(
            anchor=stretch.anchor,
            tool=stretch.tool,
            from_ms=stretch.from_ms,
            to_ms=stretch.to_ms,
            tries=len(trials),
            could_miss_ms=max(self._widest_gap(stretch, [kind]) for kind in STIMULI),
            could_miss_for_any_cue_ms=self._widest_gap(stretch, STIMULI),
            points=by_stimulus,
        )

    def _widest_gap(self, stretch: Stretch, stimuli: Sequence[Stimulus]) -> float:
        return max((after - before for before, after in self._gaps(stretch, stimuli)), default=0)

    def _gaps(self, stretch: Stretch, stimuli: Sequence[Stimulus]) -> list[tuple[float, float]]:
        offsets = [each for kind in stimuli for each in self._covered[stretch.subject, kind]]
        known = [(each.low_ms, each.high_ms) for each in self._windows_in(stretch)]
        edges = [stretch.from_ms, stretch.to_ms, *offsets, *(edge for window in known for edge in window)]
        gaps = pairwise(sorted(min(max(each, stretch.from_ms), stretch.to_ms) for each in edges))
        return [(a, b) for a, b in gaps if not any(low <= a and b <= high for low, high in known)]

    def _windows_in(self, stretch: Stretch) -> list[RaceWindow]:
        return [each for each in self._windows if (each.anchor, each.tool) == (stretch.anchor, stretch.tool)]

    def _open_points(self, all_calls: int) -> Iterator[_Point]:
        aimed = [aim for call in self._calls for aim in call.design.aims]
        for stretch in self._survey.stretches.values():
            length, spacing = stretch.to_ms - stretch.from_ms, _SPACING_MS * min(1, _USUAL_CALLS / all_calls)
            if stretch.anchor == "greeting":  # a call has only one
                spacing = max(spacing, len(STIMULI) * length / all_calls)
            count = max(1, round(length / max(spacing, _FINEST_MS)))
            for place, stimulus in enumerate(STIMULI):
                tried = [each.setting for each in aimed if (each.subject, each.stimulus) == (stretch.subject, stimulus)]
                for number in range(count):
                    offset = round(stretch.from_ms + (number + (place + 0.5) / len(STIMULI)) * length / count)
                    point = _Point(stretch, stimulus, offset)
                    is_covered = self._distance(point, [stimulus]) <= 0.55 * length / count
                    if not (is_covered or tried.count(offset) >= _MOST_AIMS or self._is_known(point)):
                        yield point

    def _spare_points(self) -> Iterator[_Point]:
        """Before a hunt passes, the calls that were kept back narrow its widest gaps, which are over the greeting.

        An interruption is a sound, a voice and words at once, so it sets off the most races.
        """
        greetings = (each for each in self._survey.stretches.values() if each.anchor == "greeting")
        if self._windows or (stretch := next(greetings, None)) is None:
            return
        aims = (aim for call in self._calls for aim in call.design.aims)
        tried = [each.setting for each in aims if (each.subject, each.stimulus) == (stretch.subject, "interruption")]
        for before, after in self._gaps(stretch, ["interruption"]):
            offset = round((before + after) / 2)
            if after - before > _WIDEST_MS and tried.count(offset) < _MOST_AIMS:
                yield _Point(stretch, "interruption", offset)

    def _is_known(self, point: _Point) -> bool:
        """A failure there would only end the call. One that has no edges may hide a race of another kind of cue."""
        return any(
            each.low_ms <= point.offset_ms <= each.high_ms
            and (each.stimulus == point.stimulus or None not in (*each.low_interval, *each.high_interval))
            for each in self._windows_in(point.stretch)
        )

    def _fits(self, point: _Point, turn: int, earlier: Sequence[Aim], most_lines: float) -> bool:
        survey, interruptions = self._survey, sum(each.stimulus == "interruption" for each in earlier)
        lines = sum(step <= turn for step in survey.turns) + len(earlier) + 2  # it may answer any cue
        if lines > most_lines or not survey.has(point.stretch, point.offset_ms, turn):
            return False
        if not self._is_foreseen(point, turn):
            return True
        is_the_first = not any(survey.has(point.stretch, point.offset_ms, each) for each in survey.sites if each < turn)
        in_replies = [each.stimulus for each in earlier if each.turn != GREETING]  # each may change what it says next
        return is_the_first or (len(in_replies) < 2 and not interruptions)

    def _is_foreseen(self, point: _Point, turn: int) -> bool:
        return turn != GREETING and self._survey.is_foreseen(point.stretch, point.offset_ms, turn)

    def _worth(self, point: _Point, turn: int) -> float:
        """The farthest from any other cue comes first. One that fits few turns takes a turn that it does fit."""
        is_scarce = self._is_foreseen(point, turn) or point.stretch.anchor in ("tool", "agent_pause")
        own, of_any = self._distance(point, [point.stimulus]), self._distance(point, STIMULI)
        return (min(own, 1500) + 2 * min(of_any, 1000)) * (3 if is_scarce else 1)

    def _distance(self, point: _Point, stimuli: Sequence[Stimulus]) -> float:
        offsets = (each for kind in stimuli for each in self._covered[point.stretch.subject, kind])
        return min((abs(each - point.offset_ms) for each in offsets), default=math.inf)
