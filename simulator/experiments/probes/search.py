"""Chooses the next calls, and concludes from those that have ended."""

from collections.abc import Sequence

from simulator.experiments.design import NextCall, Standing
from simulator.experiments.records import Conclusion
from simulator.spec.scenario.scenario import Scenario


def next_calls(standing: Standing, sources: Sequence[Scenario]) -> list[NextCall]:
    return []


def conclude(standing: Standing) -> Conclusion:
    return Conclusion("inconclusive", "No call was measured.")
