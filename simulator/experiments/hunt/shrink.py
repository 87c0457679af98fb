"""Which steps a failure needs. The recipes here leave out the cue that is being followed up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from simulator.experiments.design import Placed
from simulator.experiments.hunt.evidence import RaceEvidence
from simulator.experiments.hunt.scenarios import Recipe
from simulator.experiments.hunt.survey import GREETING, Survey
from simulator.experiments.hunt.symptoms import AgentFailure


@dataclass(frozen=True)
class Shrinker:
    seen: RaceEvidence
    survey: Survey

    @cached_property
    def whole(self) -> Recipe:
        """The call that failed, up to the line after its cue."""
        design, turn = self.seen.first.call.design, self.seen.first.aim.turn
        kept = (step for step in design.kept if step <= self.survey.line_after(turn))
        return Recipe(tuple(kept), tuple(each for each in design.aims if each.turn < turn))

    @cached_property
    def own_turn(self) -> Recipe:
        """Most races need no more."""
        first, stretch = self.seen.first, self.seen.stretch
        turn = first.aim.turn
        needs_its_place = turn != GREETING and (stretch.tool or self.survey.is_foreseen(stretch, first.offset_ms, turn))
        return Recipe(tuple(step for step in self.whole.kept if step >= turn or needs_its_place), ())

    @cached_property
    def smallest(self) -> Recipe:
        """That is known to fail."""
        shrunk = self.seen.failed("shrink")
        return self._recipe_of(shrunk[-1].call) if shrunk else self._before_shrinking

    @cached_property
    def removals(self) -> list[Recipe]:
        """The smallest with one step less, for each step that has not been tried without."""
        needed, (kept, aims) = self._needed(), self.smallest
        without_a_cue = [
            Recipe(kept, tuple(other for other in aims if other is not each))
            for each in aims
            if ("cue", each.turn) not in needed
        ]
        has_a_cue = {self.seen.first.aim.turn, *(each.turn for each in aims)}
        lines = [step for step in reversed(kept) if step not in has_a_cue and ("line", step) not in needed]
        return without_a_cue + [Recipe(tuple(each for each in kept if each != step), aims) for step in lines]

    def _needed(self) -> set[tuple[str, int]]:
        seen, before = self.seen, self._before_shrinking
        needed: set[tuple[str, int]] = set()
        for call in seen.placed("shrink"):
            if (trial := seen.trial_in.get(call.id)) and seen.fails(trial):
                before = self._recipe_of(call)
            else:
                needed |= set(_parts(before)) - set(_parts(self._recipe_of(call)))
        shows_only_in_the_next_line = all(cast(AgentFailure, e.failure).step > e.aim.step for e in seen.failed())
        if shows_only_in_the_next_line:
            needed.add(("line", self.survey.line_after(seen.first.aim.turn)))
        return needed

    @property
    def _before_shrinking(self) -> Recipe:
        return self.own_turn if self.seen.failed("repeat") else self.whole

    def _recipe_of(self, call: Placed) -> Recipe:
        turns = {each.turn for each in call.design.aims}
        return Recipe(tuple(call.design.kept), tuple(each for each in self.whole.aims if each.turn in turns))


def _parts(recipe: Recipe) -> Iterator[tuple[str, int]]:
    yield from (("line", step) for step in recipe.kept)
    yield from (("cue", each.turn) for each in recipe.aims)
