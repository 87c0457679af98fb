"""How long a reply lasts if nothing cuts it. A race that silences the agent hides where its turn would have ended."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median_high

from simulator.experiments.design import Aim, Design, Placed
from simulator.experiments.hunt.symptoms import failures_in
from simulator.experiments.readings import LineAndReply, event_at, is_fit, reply_at
from simulator.scoring.records import Event, Score, Speech
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS

_THE_SAME_MS = 100

_Lead = tuple[object, ...]  # all that the caller did before a reply


class ReplyLengths:
    def __init__(self, calls: Sequence[Placed], plain: Mapping[int, LineAndReply]) -> None:
        """`plain` has the turns of a call with no cue."""
        self._heard: dict[_Lead, list[float]] = defaultdict(list)
        for call in (each for each in calls if is_fit(each.score)):
            for turn, length_ms in _whole_replies(call, plain):
                self._heard[_lead(call.design, turn)].append(length_ms)
        steps = [later - earlier for heard in self._heard.values() for earlier, later in pairwise(heard)]
        self.are_repeatable = median_high(map(abs, steps or [0])) <= _THE_SAME_MS  # a language model's seldom are

    def after(self, design: Design, turn: int) -> float | None:
        """In the calls that began just as this one."""
        heard = self._heard.get(_lead(design, turn))
        return median_high(heard) if heard and self.are_repeatable else None


def _lead(design: Design, turn: int) -> _Lead:
    cues = (each for each in design.aims if each.turn < turn)
    return (
        *(step for step in design.kept if step <= turn),
        *((each.turn, each.subject, each.stimulus, each.setting + each.correction_ms) for each in cues),
    )


def _whole_replies(call: Placed, plain: Mapping[int, LineAndReply]) -> Iterator[tuple[int, float]]:
    score, design = call.score, call.design
    broke_at = min((each.step for each in failures_in(score)), default=math.inf)
    for place, turn in enumerate(design.kept):
        step = place + sum(each.turn < turn for each in design.aims)
        if broke_at <= step + 2:  # a mute agent shows only in the line after the cue
            return
        reply, usual = reply_at(score, step), plain.get(turn)
        if not (usual and usual.line and reply.line and reply.line.text == usual.line.text and reply.onset):
            continue  # a control may have lines of its own
        aim = next((each for each in design.aims if each.turn == turn), None)
        last = reply.speech[-1] if aim is None else _ended_beside(reply, aim, score)
        if last and last.ending == "natural" and last.end_ms < score.duration_ms - _THE_SAME_MS:  # not by a hang-up
            yield turn, last.end_ms - reply.onset


def _ended_beside(reply: LineAndReply, aim: Aim, score: Score) -> Speech | None:
    """The phrase that ends the turn, if the cue was aimed there. Later speech answers the cue."""
    cue = event_at(score, aim.step) if aim.subject == "turn_end" else None
    before = [each for each in reply.speech if cue and each.start_ms < (cue.start_ms or 0)]
    return before[-1] if cue and before and not goes_on_over(cue, reply, before[-1]) else None


def goes_on_over(cue: Event, reply: LineAndReply, phrase: Speech) -> bool:
    """Whether more speech came after that phrase, too soon to be an answer to the cue."""
    return any(phrase.end_ms < each.start_ms < (cue.end_ms or 0) + MIN_CUE_DELAY_MS for each in reply.speech)
