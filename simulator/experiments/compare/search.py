"""Chooses the next calls, and concludes from those that have ended.

A pair is one call to each target, with the same scenario and seed. Pairs are placed in batches, a round for each
target. Every other batch takes the targets backwards, so that a drift in the machine or the network favours neither.
"""

import math
import random
from collections.abc import Sequence

from simulator.experiments.compare.differences import Tested, compare_all
from simulator.experiments.compare.moves import with_cues_moved
from simulator.experiments.compare.pairs import IN_TURN
from simulator.experiments.compare.summary import ENOUGH_PAIRS, verdict_and_summary, warnings_about
from simulator.experiments.compare.trades import trades_in
from simulator.experiments.design import Design, NextCall, SearchState
from simulator.experiments.records import Conclusion
from simulator.spec.scenario.scenario import Scenario

_BEFORE_STOPPING = 6  # pairs, so that a rate has had its chance to lean


def next_calls(state: SearchState, sources: Sequence[Scenario]) -> list[NextCall]:
    targets = range(len(state.spec.targets))
    most = state.spec.budget // len(targets)
    size = min(state.concurrency, math.ceil(most / 2))  # each order gets its turn
    placed = {(call.design.number, call.design.target) for call in state.calls}
    for batch, first in enumerate(range(0, most, size)):
        numbers = range(first, min(first + size, most))
        for turn, target in enumerate(reversed(targets) if batch % 2 else targets):
            if wanted := [number for number in numbers if (number, target) not in placed]:
                is_between_batches = turn == 0 and len(wanted) == len(numbers)
                if is_between_batches and _is_over(state, first, len(sources)):
                    return []
                return [_call(number, target, state.seed, sources) for number in wanted]
    return []


def conclude(state: SearchState) -> Conclusion:
    differences = [each.difference for each in compare_all(state)]
    verdict, summary = verdict_and_summary(state, differences)
    trades = trades_in(state, differences) if differences else []
    return Conclusion(verdict, summary, comparison=differences, trades=trades, warnings=list(warnings_about(state)))


def _call(number: int, target: int, seed: int, sources: Sequence[Scenario]) -> NextCall:
    """Each lap plays every scenario once. The order is shuffled, so a lap that is cut short is a fair sample."""
    lap, place = divmod(number, len(sources))
    source = random.Random(f"{seed} lap {lap}").sample(range(len(sources)), len(sources))[place]
    scenario = with_cues_moved(sources[source], random.Random(f"{seed} {number}")) if lap else sources[source]
    return NextCall(scenario, Design(purpose=IN_TURN, target=target, number=number, source=source))


def _is_over(state: SearchState, pairs: int, scenarios: int) -> bool:
    if pairs < max(_BEFORE_STOPPING, scenarios):
        return False
    compared = list(compare_all(state))
    by_target = ([each for each in compared if each.difference.b_target == name] for name in state.spec.targets[1:])
    return all(_is_settled(each, pairs) for each in by_target)


def _is_settled(compared: Sequence[Tested], pairs: int) -> bool:
    if any(each.is_leaning for each in compared):
        return False
    differences = [each.difference for each in compared]
    if any(each.outcome in ("a_better", "b_better") for each in differences):
        return True
    # To show that two rates are the same takes over a hundred pairs, so one that does not lean is not waited for.
    waited_for = (each for each in differences if each.unit != "rate" and each.pairs)
    return pairs >= ENOUGH_PAIRS and all(each.outcome == "same" for each in waited_for)
