"""Scores what is already recorded: a call from elsewhere, or a saved run again. Both give a new run's folder."""

import os
import shutil
import wave
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from simulator.analysis.call import score_folder
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.recordings.call import RecordedCall
from simulator.runs.execute.unscored import unscored, whole_tape
from simulator.runs.plan.model_needs import settle_models
from simulator.runs.plan.plan import analysis_for, new_run_id, threshold_problems
from simulator.runs.plan.rounds import threshold_misfits
from simulator.runs.results.baseline import load_baseline
from simulator.runs.results.conclude import judge_run
from simulator.runs.results.experiment import load_probe_baseline
from simulator.runs.results.folder import call_path, prepare_folder
from simulator.runs.results.journal import open_run
from simulator.runs.results.result import CallResult, Control, Criteria, Identity, RunResult
from simulator.runs.results.rulings import carry_rulings_over, history_of
from simulator.runs.results.window_files import copy_window_files
from simulator.scoring.metrics.custom import MetricFailed
from simulator.scoring.records import Score
from simulator.scoring.rules.cues.record import MOST_POOLED, Pool
from simulator.scoring.score import HELD_TO_THE_END, score_call
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.tape.tape import (
    CONTROL_RECORDING_FILE,
    CONTROL_TAPE_FILE,
    OBSERVATIONS_FILE,
    RECORDING_FILE,
    TAPE_FILE,
    Ending,
    Tape,
)


@dataclass(frozen=True)
class ScoreOptions:
    thresholds: Mapping[str, list[str]]
    transcribe: bool
    baseline: Path | None
    folder_for: Callable[[str], Path]  # of a run's id
    models: Models


def score_recording(call: RecordedCall, name: str, options: ScoreOptions, agent_file: str | None) -> RunResult:
    terms = {name: Criteria(planned_calls=1, stimulus={"recording": call.fingerprint})}
    baseline = load_baseline(options.baseline, terms) if options.baseline else None
    result = _new_result(status="finished", target=name, seed=0, planned_calls=1, agent_file=agent_file)
    result.agent_channel, result.warnings = call.agent_channel, list(call.warnings)
    folder, call_id = options.folder_for(result.id), f"{result.id}-1"
    prepare_folder(folder, result.id)
    call.save(folder / call_path(call_id))
    analysis = analysis_for([options.thresholds], options.transcribe)
    score = score_call(call.talk, analysis.waived, analysis.limits)
    recording = (call_path(call_id) / RECORDING_FILE).as_posix()
    identity = Identity(id=call_id, scenario=name, persona="", seed=0)
    result.calls = [CallResult(**dict(identity), **dict(score), ended_at=result.created_at, recording=recording)]
    judge_run(result, terms, options.thresholds, baseline).save(folder)
    return result


def score_run_again(source: Path, options: ScoreOptions) -> RunResult:
    """The run's own thresholds still hold, and those given now are added."""
    earlier = open_run(source, "score")
    terms = {scenario.name: scenario.terms for scenario in earlier.scenarios}
    baseline = _baseline_for(earlier, options)
    thresholds = {metric: list(rules) for metric, rules in options.thresholds.items()}
    for threshold in earlier.thresholds:
        if threshold.scenario is None and threshold.rule not in thresholds.get(threshold.metric, []):
            thresholds.setdefault(threshold.metric, []).append(threshold.rule)
    tapes = {call.id: _tape_of(call, source) for call in earlier.calls}
    analysis = {name: analysis_for([own.thresholds, thresholds], options.transcribe) for name, own in terms.items()}
    if earlier.experiment:
        names = (call.scenario for call in earlier.calls)
        analysis = dict.fromkeys(names, analysis_for([], options.transcribe, earlier.experiment))
    # It keeps all that says which run it was, and none of what was judged.
    kept = ("status", "error", "seed", "planned_calls", "labels", "schedule", "named_by", "agent_channel")
    of_the_target = ("target", "target_params", "is_target_shortened", "server", "experiment", "agent_file")
    result = _new_result(**{field: getattr(earlier, field) for field in (*kept, *of_the_target)})
    if masked := [call_id for call_id, tape in tapes.items() if tape and tape.is_masked]:
        tapes |= dict.fromkeys(masked)
        share = f"{len(masked)} of {len(tapes)} calls"
        result.warnings.append(f"{share} had a secret taken out, and so keep their first samples and verdicts.")
    if unkept := sum(call.counted and call.recording is None for call in earlier.calls):
        share = f"{unkept} of {len(tapes)} calls"
        result.warnings.append(f"{share} have no audio, and so keep their first samples and verdicts.")
    if any(call.deliveries for call in earlier.calls):
        result.warnings.append(f"Nothing was sent again. The deliveries and backends' scores are of run {earlier.id}.")
    for call in earlier.calls:
        if tape := tapes[call.id]:
            name = call.scenario
            analysis[name], warnings = settle_models(analysis[name], tape.actions, tape.language, options.models)
            result.warnings += [warning for warning in warnings if warning not in result.warnings]
    folder = options.folder_for(result.id)
    prepare_folder(folder, result.id)
    for call in earlier.calls:
        result.calls.append(_score_again(call, tapes[call.id], source, folder, analysis[call.scenario]))
    for place, call in enumerate(result.calls):
        if (tape := tapes[call.id]) and call.cue_record and any(each.silences for each in call.cue_record.tries):
            pool = _pool_for(place, result.calls)
            score = score_folder(folder / call_path(call.id), tape, analysis[call.scenario], pool, again=True)
            result.calls[place] = _with_score(earlier.calls[place], score).model_copy(update={"control": call.control})
    if left := _count_rulings(earlier) - _count_rulings(result):
        where = f"so their rulings ({left}) are only in run {earlier.id}"
        result.warnings.append(f"Some findings that were reviewed did not come out the same, {where}.")
    judge_run(result, terms, thresholds, baseline, earlier.load)
    copy_window_files(earlier, source, result, folder)
    result.save(folder)
    return result


def _count_rulings(result: RunResult) -> int:
    return sum(len(history_of(call)) for call in result.calls)


def _baseline_for(earlier: RunResult, options: ScoreOptions) -> RunResult | None:
    """Raises InputError for a threshold or a baseline that does not fit that kind of run."""
    spec, source = earlier.experiment, Document({"thresholds": options.thresholds}, "options")
    problems = (
        threshold_misfits(spec, options.thresholds, source) if spec else threshold_problems(options.thresholds, source)
    )
    if problems:
        raise InputError(*problems)
    if options.baseline is None:
        return None
    if spec is None:
        return load_baseline(options.baseline, {scenario.name: scenario.terms for scenario in earlier.scenarios})
    if spec.kind != "probe" or not earlier.calls:
        raise InputError(Problem(f"does not go with this run of {spec.kind}", "--baseline"))
    return load_probe_baseline(options.baseline, spec.only, earlier.calls[0].persona)


def _new_result(**fields: Any) -> RunResult:
    now = datetime.now(UTC)
    return RunResult(id=new_run_id(now), created_at=now, **fields)


def _tape_of(call: CallResult, source: Path) -> Tape | None:
    """None for a call that left nothing to score."""
    folder = source / call_path(call.id)
    if call.recording is None:
        return None
    if call.verdict == "error" and call.end_reason not in HELD_TO_THE_END:
        return whole_tape(folder)  # of a call whose scoring crashed, or never began
    try:
        wave.open(recording := str(folder / RECORDING_FILE)).close()
        return Tape.load(folder)
    except OSError as error:
        raise InputError(Problem(f"{error.strerror}, so the run cannot be scored again", error.filename)) from None
    except (wave.Error, EOFError):
        raise InputError(Problem("is damaged, so the run cannot be scored again", recording)) from None
    except ValueError:
        raise InputError(Problem("is damaged, or from a newer ringtest", str(folder / TAPE_FILE))) from None


def _score_again(
    call: CallResult, tape: Tape | None, source: Path, folder: Path, analysis: AnalysisOptions
) -> CallResult:
    old, new = source / call_path(call.id), folder / call_path(call.id)
    if old.is_dir() and not new.exists():
        made_anew = shutil.ignore_patterns("*.js", OBSERVATIONS_FILE)  # by the report, and by scoring
        shutil.copytree(old, new, copy_function=link_or_copy, ignore=made_anew)
    if tape is None:
        return call
    try:
        score = score_folder(new, tape, analysis)
    except MetricFailed as error:  # the other calls are still worth having
        score = unscored(tape, Ending("simulator_error", f"The call could not be scored: {error}"))
    return _with_score(call, score).model_copy(update={"control": _control_again(call, old, analysis)})


def _pool_for(place: int, calls: Sequence[CallResult]) -> Pool:
    """The cue records of the call's own other attempts, and of the nearest calls of its scenario."""
    own, nearby = calls[place], range(max(0, place - MOST_POOLED), min(len(calls), place + MOST_POOLED))
    others = [calls[each] for each in sorted(nearby, key=lambda each: abs(each - place))[1:]]
    records = [each.cue_record for each in own.other_attempts]
    records += [record for each in others if each.pooled_with == own.pooled_with for record in each.cue_records]
    return records[: 2 * MOST_POOLED]


def _with_score(call: CallResult, score: Score) -> CallResult:
    return carry_rulings_over(call, call.model_copy(update=dict(score)))


def _control_again(call: CallResult, folder: Path, analysis: AnalysisOptions) -> Control | None:
    """A control that cannot be scored again keeps its first result."""
    with suppress(OSError, ValueError):
        if call.control and not (tape := Tape.load(folder, CONTROL_TAPE_FILE)).is_masked:
            score = score_folder(folder, tape, analysis, recording=CONTROL_RECORDING_FILE)
            return Control.of(score, call.control.recording)
    return call.control


def link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
