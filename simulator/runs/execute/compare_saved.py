"""Compares runs that are already over. It gives a new run's folder, which holds the calls of them all."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from simulator.experiments.compare.pairs import SAVED_PAIR, SAVED_UNPAIRED
from simulator.experiments.design import Design, ExperimentSpec
from simulator.runs.execute.rescore import link_or_copy
from simulator.runs.plan.plan import new_run_id
from simulator.runs.results.baseline import stimulus_changes
from simulator.runs.results.conclude import judge_run
from simulator.runs.results.folder import call_path, prepare_folder, refusing_if_unwritable
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import CallResult, RunResult
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.file_names import as_text

_Variant = tuple[str, frozenset[tuple[str, str]]]


class _Saved(NamedTuple):
    folder: Path
    run: RunResult

    @property
    def name(self) -> str:
        return as_text(str(self.folder))


def compare_saved(folders: Sequence[Path], labels: Mapping[str, str], out: Path | None, runs_folder: Path) -> RunResult:
    saved = [_Saved(folder, open_run(folder, "compare")) for folder in folders]
    _require_comparable(saved, out)
    shared = set.intersection(*({_variant(call) for call in each.run.calls} for each in saved))
    if not shared:
        has = " ".join(f"{each.name} has: {', '.join(s.name for s in each.run.scenarios)}." for each in saved)
        raise InputError(Problem(f"the runs share no scenario with the same params. {has}", "compare"))
    sides = [[call for call in each.run.calls if _variant(call) in shared] for each in saved]
    changes = list(_stimulus_warnings(saved, {name for name, _ in shared}))
    calls = _with_designs(sides, is_paired=not changes and _seeds_match(sides))
    now = datetime.now(UTC)
    result = RunResult(
        id=new_run_id(now),
        status="finished",
        seed=saved[0].run.seed,
        target=saved[0].name,
        labels=dict(labels),
        created_at=now,
        planned_calls=len(calls),
        experiment=ExperimentSpec(kind="compare", budget=len(calls), targets=[each.name for each in saved]),
        warnings=[*changes, *_left_out(saved, sides)],
        calls=calls,
    )
    folder = out or runs_folder / result.id
    prepare_folder(folder, result.id)
    with refusing_if_unwritable(folder):
        for each, side in zip(saved, sides, strict=True):
            _copy_calls(side, each.folder, folder)
        judge_run(result, {}, {}, None).save(folder)
    return result


def _variant(call: CallResult) -> _Variant:
    return call.scenario, frozenset(call.params.items())


def _require_comparable(saved: Sequence[_Saved], out: Path | None) -> None:
    owners: dict[str, str] = {}
    for each in saved:
        if each.run.experiment:
            message = f'{each.name} is from "ringtest {each.run.experiment.kind}". Name folders from "ringtest run".'
            raise InputError(Problem(message, "compare"))
        if twin := next((owners[call.id] for call in each.run.calls if call.id in owners), None):
            raise InputError(Problem(f"{twin} and {each.name} hold the same calls. Name another run.", "compare"))
        if out and out.resolve() == each.folder.resolve():
            raise InputError(Problem("is one of the runs to compare. Name another folder.", "--out"))
        owners |= {call.id: each.name for call in each.run.calls}


def _stimulus_warnings(saved: Sequence[_Saved], names: set[str]) -> Iterator[str]:
    first, *others = saved
    terms = {scenario.name: scenario.terms for scenario in first.run.scenarios if scenario.name in names}
    for other in others:
        for scenario in (each for each in other.run.scenarios if each.name in terms):
            if parts := stimulus_changes(terms[scenario.name], scenario.terms):
                yield (
                    f'"{scenario.name}" differs in {", ".join(parts)} between {first.name} and {other.name}. '
                    "So the calls are not paired, and a difference may come from that and not from the agents."
                )


def _left_out(saved: Sequence[_Saved], sides: Sequence[Sequence[CallResult]]) -> Iterator[str]:
    for each, side in zip(saved, sides, strict=True):
        if count := len(each.run.calls) - len(side):
            share = f"{count} of the {len(each.run.calls)} calls of {each.name}"
            yield f"{share} are left out, since another run lacks their scenario or params."


def _seeds_match(sides: Sequence[Sequence[CallResult]]) -> bool:
    """Pairs leave out the calls that have no partner. If those are most of a run, the unpaired test shows more."""
    pairs = set.intersection(*({(_variant(call), call.seed) for call in side} for side in sides))
    return all(2 * len(pairs) > len(side) for side in sides)


def _with_designs(sides: Sequence[Sequence[CallResult]], *, is_paired: bool) -> list[CallResult]:
    sources: dict[_Variant, int] = {}
    numbers: dict[int, int] = {}
    calls = []
    for target, side in enumerate(sides):
        for call in side:
            design = Design(
                purpose=SAVED_PAIR if is_paired else SAVED_UNPAIRED,
                target=target,
                source=sources.setdefault(_variant(call), len(sources)),
                number=numbers.setdefault(call.seed, len(numbers)) if is_paired else 0,
            )
            calls.append(call.model_copy(update={"design": design}))
    return calls


def _copy_calls(calls: Sequence[CallResult], source: Path, folder: Path) -> None:
    for call in calls:
        old, new = source / call_path(call.id), folder / call_path(call.id)
        if old.is_dir() and not new.exists():
            shutil.copytree(old, new, copy_function=link_or_copy, ignore=shutil.ignore_patterns("*.js"))
