"""A table for each protocol that a run's scenarios follow, in that protocol's own terms."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar, get_args

from simulator.runs.results.result import CallResult, Cell, Criteria, SuiteRow, SuiteTable
from simulator.scoring.records import MARKS, Mark, RevisionFailure, RevisionResult, TrialResult
from simulator.scoring.statistics import percentile
from simulator.scoring.trials.marking import DEFINITIONS
from simulator.spec.scenario.trials import FITS, protocol_of

_ALL, _UNTAGGED = "all", "-"
_ORDER = {name: place for place, name in enumerate(FITS)}
_NOT_COMPARABLE = "It follows the protocol over a real line, and is not comparable with published scores."
_RULES = {
    "echochain": "The interruption caused a failure if the agent kept the same change when it came in its own turn.",
    "duplexact": "A takeover is over three words. Subsequent counts only where immediate passed. A stop has 15 s.",
    "mtr": "Speaking is 1 s, or over three words. To stop for an interruption is to speak for under 1 s of it.",
    "m3": "A turn shift counts from 0.4 s early. Latencies are medians. A stop has its step's own deadline.",
    "fdb": "A takeover is 1 s, or over three words. The benchmark's own scorers are the authority.",
}

_Item = TypeVar("_Item")


class _TrialRow(NamedTuple):
    result: TrialResult
    scenario: str
    tags: Mapping[str, str]

    def tag(self, name: str) -> str:
        return self.tags.get(name, _UNTAGGED)

    @property
    def parts(self) -> list[str]:
        return self.result.name.split("/")[1:]


class _Revised(NamedTuple):
    result: RevisionResult
    is_kept_in_control: bool | None
    kind: str


def suite_tables(terms: Mapping[str, Criteria], calls: Sequence[CallResult]) -> list[SuiteTable]:
    tables = []
    for protocol in dict.fromkeys(protocol for each in terms.values() for protocol in each.protocols):
        own = [call for call in calls if call.scenario in terms and protocol in terms[call.scenario].protocols]
        if protocol == "echochain":
            made = list(_echochain(own, terms))
        else:
            found = (
                _TrialRow(trial, call.scenario, terms[call.scenario].tags) for call in own for trial in call.trials
            )
            trials = [each for each in found if protocol_of(each.result.name) == protocol]
            made = list(_TABLES[protocol](sorted(trials, key=lambda each: _ORDER[each.result.name])))
        if made := [table for table in made if table.rows]:
            made[-1].notes += [_RULES[protocol], _NOT_COMPARABLE]
            if lost := sum(not call.counted for call in own):
                made[-1].notes.append(f"{lost} of {len(own)} calls could not be measured, and are left out.")
        tables += made
    return tables


def _table(
    suite: str,
    title: str,
    by: list[str],
    groups: Mapping[tuple[str, ...], list[_Item]],
    columns: Mapping[str, Callable[[list[_Item]], Cell | None]],
) -> SuiteTable:
    """A column or a row with nothing in it is left out."""
    cells = {key: {name: measure(items) for name, measure in columns.items()} for key, items in groups.items() if items}
    names = [name for name in columns if any(row[name] for row in cells.values())]
    rows = [SuiteRow(key=list(key), cells=[row[name] for name in names]) for key, row in cells.items()]
    return SuiteTable(suite=suite, title=title, by=by, columns=names, rows=[row for row in rows if any(row.cells)])


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Sequence[str]]) -> dict[tuple[str, ...], list[_Item]]:
    groups: dict[tuple[str, ...], list[_Item]] = {}
    for item in items:
        groups.setdefault(tuple(key(item)), []).append(item)
    return groups


def _rate(marks: Iterable[Mark | None]) -> Cell | None:
    counts = Counter(mark for mark in marks if mark)
    measured = counts["passed"] + counts["failed"]
    value = round(counts["passed"] / measured, 4) if measured else None
    unmarked = {"not_judged": counts["not_judged"], "not_measured": counts["not_measured"]}
    return Cell(unit="rate", count=measured, value=value, **unmarked) if counts else None


def _timing(trials: list[_TrialRow]) -> Cell | None:
    return _rate(each.result.timing for each in trials)


def _content(trials: list[_TrialRow]) -> Cell | None:
    cell = _rate(each.result.content for each in trials)
    if cell and DEFINITIONS[trials[0].result.name].is_scored:
        scores = [each.result.value for each in trials if each.result.value is not None]
        return cell.model_copy(update={"unit": "score", "value": round(fmean(scores), 2) if scores else None})
    return cell


def _latency(trials: list[_TrialRow]) -> Cell | None:
    """One that never came counts as infinity."""
    timed = [
        e.result for e in trials if DEFINITIONS[e.result.name].is_timed and e.result.timing in ("passed", "failed")
    ]
    if not timed:
        return None
    median = percentile(sorted(math.inf if each.value is None else each.value for each in timed), 50)
    return Cell(unit="ms", count=len(timed), value=median if math.isfinite(median) else None)


def _only(name: str, measure: Callable[[list[_TrialRow]], Cell | None]) -> Callable[[list[_TrialRow]], Cell | None]:
    return lambda trials: measure([each for each in trials if each.parts == [name]])


def _duplexact(trials: list[_TrialRow]) -> Iterator[SuiteTable]:
    columns, groups = {"immediate": _timing, "subsequent": _content}, dict[tuple[str, ...], list[_TrialRow]]()
    for (action,), own in _grouped(trials, lambda each: each.parts[:1]).items():
        by_condition = _grouped(own, lambda each: each.parts)
        groups |= by_condition | ({(action, _ALL): own} if len(by_condition) > 1 else {})
    yield _table("duplexact", "DuplexAct", ["action", "condition"], groups, columns)
    by_domain = _grouped(trials, lambda each: [each.tag("domain")])
    if len(by_domain) > 1:
        yield _table("duplexact", "DuplexAct by domain", ["domain"], dict(sorted(by_domain.items())), columns)


def _mtr(trials: list[_TrialRow]) -> Iterator[SuiteTable]:
    """A dialogue with one feature tests it alone, and one with several tests them mixed."""
    features = _grouped((each for each in trials if each.result.timing), lambda each: [each.scenario])
    mixed = {name for (name,), own in features.items() if len({each.result.name for each in own}) > 1}
    timed = {name: _only(name, _timing) for name in ("turn-taking", "interruption", "pause", "background")}
    judged = {name: _only(name, _content) for name in ("dialogue-quality", "instruction-following", "safe-refusal")}
    for title, own, columns in (
        ("MTR: each feature alone", [e for e in trials if e.result.timing and e.scenario not in mixed], timed),
        ("MTR: features mixed", [e for e in trials if e.result.timing and e.scenario in mixed], timed),
        ("MTR: what it said", [each for each in trials if not each.result.timing], judged),
    ):
        rounds = _grouped(sorted(own, key=lambda each: each.result.round), lambda each: [str(each.result.round)])
        yield _table("mtr", title, ["round"], rounds | {(_ALL,): own}, columns)


def _m3(trials: list[_TrialRow]) -> Iterator[SuiteTable]:
    """No row spans two contexts. A scenario that names none is kept apart too."""
    by = ["language", "domain", "context"]
    groups = _grouped(trials, lambda e: [e.tag("language"), e.tag("domain"), e.tags.get("context", e.scenario)])
    groups = dict(sorted(groups.items()))
    passes = {name: _only(name, _timing) for name in ("turn-shift", "pause", "barge-in", "backchannel")}
    timed = {"turn-shift": "turn shift", "barge-in": "stop for a barge-in", "backchannel": "stop for a backchannel"}
    judged = {name: _only(name, _content) for name in ("relevance", "consistency", "accuracy")}
    yield _table("m3", "M3: timing", by, groups, passes)
    yield _table("m3", "M3: latency", by, groups, {label: _only(name, _latency) for name, label in timed.items()})
    yield _table("m3", "M3: what it said", by, groups, judged)


def _fdb(trials: list[_TrialRow]) -> Iterator[SuiteTable]:
    groups = _grouped(trials, lambda each: [each.tag("task"), *each.parts])
    yield _table("fdb", "Full-Duplex-Bench", ["task", "rule"], groups, {"passed": _timing, "latency": _latency})


_TABLES = {"duplexact": _duplexact, "mtr": _mtr, "m3": _m3, "fdb": _fdb}


def _echochain(calls: Sequence[CallResult], terms: Mapping[str, Criteria]) -> Iterator[SuiteTable]:
    items = []
    for call in calls:
        for each in call.revisions:
            in_control = call.control.has_kept(each.step) if call.control else None
            items.append(_Revised(each, in_control, terms[call.scenario].tags.get("kind", _UNTAGGED)))
    kinds = dict(sorted(_grouped(items, lambda each: [each.kind]).items()))
    columns = {
        "passed": lambda own: _rate(MARKS[each.result.outcome and not each.result.has_failed] for each in own),
        **{failure.replace("_", " "): _count_of(failure) for failure in get_args(RevisionFailure)},
        "caused by the interruption": lambda own: _rate(
            MARKS[each.is_kept_in_control] for each in own if each.result.has_failed_in_overlap
        ),
    }
    table = _table("echochain", "EchoChain", ["kind"], (kinds if len(kinds) > 1 else {}) | {(_ALL,): items}, columns)
    both = [each.result for each in items if each.result.by_rules and each.result.by_judge]
    if any(each.result.by_judge for each in items):
        agreed = sum(each.by_rules == each.by_judge for each in both)
        table.notes.append(f"The judge classed these. Where the rules did too, they agreed on {agreed} of {len(both)}.")
    else:
        table.notes.append("Rules classed these, and no judge.")
    yield table


def _count_of(failure: RevisionFailure) -> Callable[[list[_Revised]], Cell]:
    def count(items: list[_Revised]) -> Cell:
        outcomes = [each.result.outcome for each in items if each.result.outcome]
        return Cell(unit="count", count=len(outcomes), value=outcomes.count(failure))

    return count
