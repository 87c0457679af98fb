"""Says what a comparison found, and never calls it "no difference" when the calls were too few."""

from collections.abc import Iterator, Sequence

from simulator.experiments.compare.differences import HEADLINES
from simulator.experiments.compare.pairs import IN_TURN
from simulator.experiments.design import SearchState
from simulator.experiments.records import Difference
from simulator.scoring.records import Verdict
from simulator.spec.readers import worded

ENOUGH_PAIRS = 20  # to show, 19 times in 20, a fault that comes in one call of seven

_NAMED = 3


def verdict_and_summary(state: SearchState, differences: Sequence[Difference]) -> tuple[Verdict, str]:
    first, *others = state.spec.targets
    ordered = sorted(differences, key=lambda each: each.metric not in HEADLINES)
    by_target = {other: [each for each in ordered if each.b_target == other] for other in others}
    is_live = all(call.design.purpose == IN_TURN for call in state.calls)
    more_calls = worded("Raise --repeat on both runs.", page="Repeat the calls more often, in both runs.")
    advice = "Raise the budget." if is_live else more_calls
    summary = " ".join(_sentences(first, other, own, advice) for other, own in by_target.items())
    return "pass" if all(map(_says_something, by_target.values())) else "inconclusive", summary


def _says_something(differences: Sequence[Difference]) -> bool:
    """That some times are the same says nothing while another is undecided."""
    times = {each.outcome for each in differences if each.unit != "rate" and each.pairs}
    is_sure = any(each.outcome in ("a_better", "b_better") or each.pairs >= ENOUGH_PAIRS for each in differences)
    return is_sure or times == {"same"}


def _sentences(first: str, other: str, differences: Sequence[Difference], advice: str) -> str:
    pairs = max((each.pairs for each in differences), default=0)
    if not pairs:
        return f"Nothing was measured on both {first} and {other}, so they were not compared."
    one, several = ("pair", "pairs") if differences[0].is_paired else ("unpaired call each", "unpaired calls each")
    size = f"{pairs} {one if pairs == 1 else several}"
    if not _says_something(differences):
        return f"With {size}, too little was measured to say whether {first} and {other} differ. {advice}"
    found = {name: [each.metric for each in differences if each.outcome == name] for name in ("a_better", "b_better")}
    winners = {other: found["b_better"], first: found["a_better"]}
    if claims := [f"{name} is better in {_some_of(metrics)}" for name, metrics in winners.items() if metrics]:
        return f"After {size}, {', and '.join(claims)}."
    sentences = [f"After {size}, no difference between {first} and {other} is sure."]
    if same := [each.metric for each in differences if each.outcome == "same"]:
        sentences.append(f"They are the same in {_some_of(same)}.")
    if undecided := [each.metric for each in differences if each.outcome == "undecided"]:
        sentences.append(f"The calls are too few to rule one out in {_some_of(undecided)}.")
    return " ".join(sentences)


def _some_of(names: Sequence[str]) -> str:
    *most, last = names if len(names) <= _NAMED else [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} more"]
    return f"{', '.join(most)} and {last}" if most else last


def warnings_about(state: SearchState) -> Iterator[str]:
    for place, name in enumerate(state.spec.targets):
        own = [call.score for call in state.calls if call.design.target == place]
        if lost := [score for score in own if not score.counted and score.end_reason != "cancelled"]:
            cause = next((f" {finding.message}" for finding in lost[0].findings), "")
            yield f"{len(lost)} of the {len(own)} calls of {name} were not measured, and count in no figure.{cause}"
