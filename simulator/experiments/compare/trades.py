"""What one setting wins and loses: an agent that stops or answers sooner is also wrong more often."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from simulator.experiments.design import SearchState
from simulator.experiments.records import Difference, Trade, TradePoint

FULL_SCENARIO = "trade-offs"


class _Axis(NamedTuple):
    label: str
    unit: str
    metrics: tuple[str, ...]  # the point is their mean
    needs: str  # in a scenario
    better: str  # these two are said of a target
    worse: str


_MISSES = _Axis(
    "missed interruptions", "rate", ("barge_in_success",), "interruption",
    "misses fewer interruptions", "misses more interruptions",
)  # fmt: skip
_FALSE_STOPS = _Axis(
    "false stops", "rate", ("backchannel_yield", "false_barge_in", "hold_success"), "murmur or sound",
    "makes fewer false stops", "makes more false stops",
)  # fmt: skip
_LATENCY = _Axis("response latency", "ms", ("response_latency_ms",), "reply", "answers sooner", "answers later")
_CUT_OFF = _Axis(
    "callers cut off", "rate", ("pause_takeover",), "thinking pause",
    "cuts callers off less often", "cuts callers off more often",
)  # fmt: skip
_TRADES: dict[Literal["barge_in", "turn_taking"], tuple[_Axis, _Axis]] = {
    "barge_in": (_MISSES, _FALSE_STOPS),
    "turn_taking": (_LATENCY, _CUT_OFF),
}


def trades_in(state: SearchState, differences: Sequence[Difference]) -> list[Trade]:
    targets = state.spec.targets
    return [
        Trade(
            name=name,
            x_label=x.label,
            x_unit=x.unit,
            y_label=y.label,
            y_unit=y.unit,
            points=[TradePoint(target=t, x=_value(x, t, differences), y=_value(y, t, differences)) for t in targets],
            summary=_summary(x, y, targets, differences),
        )
        for name, (x, y) in _TRADES.items()
    ]


def _value(axis: _Axis, target: str, differences: Sequence[Difference]) -> float | None:
    values: dict[str, float] = {}
    for each in (each for each in differences if each.metric in axis.metrics):
        if (value := {each.a_target: each.a, each.b_target: each.b}.get(target)) is not None:
            values.setdefault(each.metric, value if each.better == "lower" else 1 - value)
    return round(fmean(values.values()), 4) if values else None


def _summary(x: _Axis, y: _Axis, targets: Sequence[str], differences: Sequence[Difference]) -> str:
    measured = {each.metric for each in differences}
    if lacking := [axis.needs for axis in (x, y) if measured.isdisjoint(axis.metrics)]:
        return (
            f"The calls measured no {', and no '.join(lacking)}, so they do not show this trade. "
            f'The built-in scenario "{FULL_SCENARIO}" has interruptions, murmurs and pauses.'
        )
    return " ".join(_against_the_first(x, y, targets[0], other, differences) for other in targets[1:])


def _against_the_first(x: _Axis, y: _Axis, first: str, other: str, differences: Sequence[Difference]) -> str:
    def outcomes(axis: _Axis) -> set[str]:
        return {each.outcome for each in differences if each.b_target == other and each.metric in axis.metrics}

    wins = [axis.better for axis in (x, y) if outcomes(axis) & {"a_better", "b_better"} == {"b_better"}]
    losses = [axis.worse for axis in (x, y) if outcomes(axis) & {"a_better", "b_better"} == {"a_better"}]
    sentences = []
    if wins and losses:
        sentences.append(f"It is a trade: against {first}, {other} {wins[0]}, but {losses[0]}.")
    elif wins or losses:
        sentences.append(f"Against {first}, {other} {' and '.join(wins or losses)}.")
    for axis in (x, y):
        if outcomes(axis) == {"same"}:
            sentences.append(f"{other} has the same {axis.label} as {first}.")
        elif outcomes(axis) >= {"a_better", "b_better"}:
            sentences.append(f"{other} has fewer {axis.label} of one kind than {first}, and more of another.")
    if undecided := [a.label for a in (x, y) if outcomes(a) <= {"undecided", "same"} and outcomes(a) != {"same"}]:
        sentences.append(f"Whether {first} and {other} differ in {' or '.join(undecided)} is undecided.")
    return " ".join(sentences)
