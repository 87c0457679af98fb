"""Compares like with like.

The lines of one voice are not independent, nor are its calls. So a voice gives one figure to each group that it is in.
The groups of a tag are measured on the same task, and in the same conditions: habit, phone and surroundings.
Other tags, such as accent and sex, come with the voice and cannot all be matched. A gap must outlast each of them.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from more_itertools import map_reduce

from simulator.runs.groups.misses import LineMark, marks_by_call
from simulator.runs.groups.records import EVERYONE, MEASURES, CallerGroup, GroupMeasure, GroupMiss, GroupRate
from simulator.runs.groups.significance import Permutations, can_tell_apart, level_for_each, permutation_test
from simulator.runs.results.result import CallResult
from simulator.scoring.statistics import wilson_interval
from simulator.spec.loading.selectors import PLAIN

LEAST_GAP = 0.1  # that matters
LEAST_VOICES = 2  # of a group that can be called worse

_MOST_MISSES = 20
_MOST_GROUPS = 50  # of one tag. With more, it names callers and does not group them.

_Marks = Mapping[str, list[LineMark]]


class _Members(NamedTuple):
    tag: str
    value: str
    calls: list[CallResult]
    others: list[CallResult]  # that it is compared with
    also_differs_in: list[str]


def groups_of(calls: Sequence[CallResult]) -> list[CallerGroup]:
    """Empty unless several tagged personas did the same task."""
    tagged = [call for call in calls if call.tags]
    if len({call.params.get("persona", call.persona) for call in tagged}) < 2:
        return []
    tags = sorted(dict.fromkeys(tag for call in tagged for tag in call.tags), key=lambda tag: tag in PLAIN)
    if not (rows := [row for tag in tags for row in _rows_of(tag, [call for call in tagged if tag in call.tags])]):
        return []
    marks = {measure: marks_by_call(tagged, measure) for measure in MEASURES}
    groups: list[CallerGroup] = []
    tests: list[tuple[GroupRate, Permutations, bool]] = []
    for row in (_Members(EVERYONE, EVERYONE, tagged, [], []), *rows):
        rates = {measure: _rate(row.calls, marks[measure], measure) for measure in MEASURES}
        for measure, rate in rates.items():
            own, others = (_by_voice(each, marks[measure]) for each in (row.calls, row.others))
            if rate and len(own) >= LEAST_VOICES and can_tell_apart(len(own), len(others)):
                test = permutation_test(own, others)
                rate.others, rate.p_value = _shown(fmean(others), measure), float(f"{test.p_value:.3g}")
                tests.append((rate, test, _has_a_gap(row, marks[measure])))
        measured = [call for call in row.calls if call.counted]
        counts = {"calls": len(measured), "voices": len({call.voice for call in measured})}
        names = {"tag": row.tag, "value": row.value, "also_differs_in": row.also_differs_in}
        groups.append(CallerGroup.model_validate({**names, **counts, **rates}))
    level = level_for_each([test for _, test, _ in tests])
    for rate, test, has_a_gap in tests:
        rate.is_worse = has_a_gap and test.p_value <= level
    return groups


def _rows_of(tag: str, calls: Sequence[CallResult]) -> Iterator[_Members]:
    by_value = map_reduce(calls, lambda call: call.tags[tag])
    by_task = map_reduce(calls, _task_of, lambda call: call.tags[tag], set)
    if len(by_value) > _MOST_GROUPS or all(len(values) < 2 for values in by_task.values()):
        return
    alike = _most_alike(tag, calls)
    compared = map_reduce(alike, lambda call: call.tags[tag])
    plain = PLAIN.get(tag) if PLAIN.get(tag) in compared else None
    for value in sorted(by_value, key=lambda each: each != PLAIN.get(tag)):
        if value in compared:
            # Against the plain group where there is one, so that one bad condition does not hide another.
            others = [call for call in alike if call.tags[tag] != value and plain in (None, call.tags[tag])]
            yield _Members(tag, value, compared[value], others, [])
        else:
            usual, own = _settings_in(alike, tag), _settings_in(by_value[value], tag)
            yield _Members(
                tag, value, by_value[value], [], [name for name in own if own[name] != usual[name]] or ["task"]
            )


def _most_alike(tag: str, calls: Sequence[CallResult]) -> list[CallResult]:
    """The calls of the setting that has the most of the tag's groups, and of others that had just the same callers."""
    by_callers: dict[frozenset[tuple[str, str | None]], list[CallResult]] = {}
    for own in map_reduce(calls, lambda call: tuple(_setting_of(call, tag).values())).values():
        by_callers.setdefault(frozenset((call.tags[tag], call.voice) for call in own), []).extend(own)
    return by_callers[max(by_callers, key=lambda callers: (len({value for value, _ in callers}), len(callers)))]


def _task_of(call: CallResult) -> Hashable:
    return call.scenario, *(each for each in call.params.items() if each[0] not in ("persona", "noise"))


def _setting_of(call: CallResult, tag: str) -> dict[str, Hashable]:
    return {"task": _task_of(call)} | {name: call.tags.get(name) for name in PLAIN if name != tag}


def _settings_in(calls: Sequence[CallResult], tag: str) -> dict[str, set[Hashable]]:
    parts = (part for call in calls for part in _setting_of(call, tag).items())
    return dict(map_reduce(parts, lambda part: part[0], lambda part: part[1], set))


def _has_a_gap(row: _Members, marks: _Marks) -> bool:
    """Whether it matters, and at least half of it stays among callers who share a voice, or any one other tag."""

    def gap_within(key: Callable[[CallResult], object]) -> float | None:
        own, others = map_reduce(row.calls, key), map_reduce(row.others, key)
        sides = [(_by_voice(own[each], marks), _by_voice(others[each], marks)) for each in own if each in others]
        if not (sides := [each for each in sides if all(each)]):
            return None
        return fmean([fmean(a) - fmean(b) for a, b in sides], [len(a) * len(b) / len(a + b) for a, b in sides])

    def by_tag(tag: str) -> Callable[[CallResult], object]:
        return lambda call: call.tags.get(tag)

    gap, tags = gap_within(lambda call: None) or 0, {tag for call in row.calls for tag in call.tags}
    rest = [gap_within(lambda call: call.voice), *(gap_within(by_tag(tag)) for tag in tags)]
    return gap >= LEAST_GAP and all(each is None or each >= gap / 2 for each in rest)


def _by_voice(calls: Sequence[CallResult], marks: _Marks) -> list[float]:
    """Each voice's share of misses."""
    lines = ((call.voice, mark.is_a_miss) for call in calls for mark in marks.get(call.id, ()))
    return list(map_reduce(lines, lambda line: line[0], lambda line: line[1], fmean).values())


def _rate(calls: Sequence[CallResult], marks: _Marks, measure: GroupMeasure) -> GroupRate | None:
    if not (shares := _by_voice(calls, marks)):
        return None
    own, rate = {call.id: marks.get(call.id, []) for call in calls}, _shown(fmean(shares), measure)
    firsts = ((call, next((each for each in lines if each.is_a_miss), None)) for call, lines in own.items())
    return GroupRate(
        rate=rate,
        interval=wilson_interval(rate, len(shares)),
        lines=sum(map(len, own.values())),
        voices=len(shares),
        is_lower_bound=any(each.is_assumed for lines in own.values() for each in lines),
        misses=list(islice((GroupMiss(call=call, at_ms=each.at_ms) for call, each in firsts if each), _MOST_MISSES)),
    )


def _shown(misses: float, measure: GroupMeasure) -> float:
    return round(1 - misses if measure == "answered" else misses, 4)
