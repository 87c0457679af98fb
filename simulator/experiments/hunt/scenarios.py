"""Makes a hunt's calls: some of the scenario's steps, with cues put among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import Any, NamedTuple

from simulator.experiments.design import SURVEY, Aim, Design, NextCall
from simulator.experiments.hunt.survey import GREETING, Survey
from simulator.experiments.lines import lines_for
from simulator.spec.scenario.any_step import Step, takes_the_turn
from simulator.spec.scenario.dialogue import DialogueStep
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import Backchannel, Distract, Dtmf, Interrupt, Line, Machine, Say, Wait

_FEWEST_LINES = 6
_SOUND = "cough"
_AFTER_ITS_TURN = "3s"  # for any answer to a sound


class Recipe(NamedTuple):
    kept: tuple[int, ...]  # of the plain steps
    aims: tuple[Aim, ...]  # at most one after each


@dataclass(frozen=True)
class CallMaker:
    source: Scenario

    @cached_property
    def plain_steps(self) -> list[Step]:
        """The scenario with no cue or check of its own. A short one is said again, so that a call holds more trials."""
        steps = [plain for step in self.source.steps for plain in _plain(step)]
        lines = sum(isinstance(step, Line) for step in steps)
        if not lines or any(isinstance(step, DialogueStep) for step in steps):
            questions = lines_for(self.source.persona).questions
            return [*steps, *(Say(say=each, crisp=True) for each in questions[: max(1, _FEWEST_LINES - lines)])]
        return list(islice(cycle(steps), max(len(steps), len(steps) * _FEWEST_LINES // lines)))

    def survey(self) -> NextCall:
        return self._call(self.plain_steps, Design(purpose=SURVEY, kept=list(range(len(self.plain_steps)))))

    def with_cues(
        self, recipe: Recipe, survey: Survey, purpose: str, follows: str = "", without: Sequence[Aim] = ()
    ) -> NextCall:
        """A control is `without` some cues. The words of an interruption are said in their own turn."""
        steps: list[Step] = []
        aims = []
        for turn in (GREETING, *recipe.kept):
            steps += [] if turn == GREETING else [self.plain_steps[turn]]
            if aim := next((each for each in recipe.aims if each.turn == turn), None):
                aims.append(aim.model_copy(update={"step": len(steps)}))
                steps.append(self._cue(aim, survey.placing(aim)))
            elif any((each.turn, each.stimulus) == (turn, "interruption") for each in without):
                steps.append(Say(say=lines_for(self.source.persona).interruption))
        steps = steps or self.plain_steps[:1]
        return self._call(steps, Design(purpose=purpose, aims=aims, kept=list(recipe.kept), follows=follows))

    def _cue(self, aim: Aim, placing: dict[str, Any]) -> Step:
        lines, keys = lines_for(self.source.persona), {**placing, "optional": True}
        if aim.stimulus == "interruption":
            return Interrupt.model_validate({"interrupt": lines.interruption, **keys})
        if aim.subject == "turn_end":
            keys["timeout"] = _AFTER_ITS_TURN
        if aim.stimulus == "murmur":
            return Backchannel.model_validate({"backchannel": lines.murmur, **keys})
        return Distract.model_validate({"distract": {"sound": _SOUND}, **keys})

    def _call(self, steps: Iterable[Step], design: Design) -> NextCall:
        plain: dict[str, Any] = {"steps": list(steps), "thresholds": {}, "reasons": {}, "verify": None}
        plain["time_limit"] = max(self.source.time_limit, Scenario.model_fields["time_limit"].default)  # it is longer
        design.is_pooled = False  # it must be judged as it would be in a file of its own
        return NextCall(self.source.model_copy(update=plain), design)


def _plain(step: Step) -> Iterator[Step]:
    if isinstance(step, Machine):
        yield step
    elif isinstance(step, Line) and takes_the_turn(step):
        keys = {name: getattr(step, name) for name in ("audio", "gain_db", "timeout", "turn_gap", "reply")}
        if isinstance(step, Dtmf):
            yield Dtmf.model_construct(dtmf=step.text, **keys)  # all of it has been checked
        else:
            yield Say.model_construct(say=step.text, crisp=isinstance(step, Say) and step.crisp, **keys)
    elif isinstance(step, Wait) or (isinstance(step, DialogueStep) and not step.until.ends_the_call):
        yield step
