"""Scoring what is already recorded."""

from pathlib import Path

from simulator.analysis.recordings.call import RecordingOptions, read_call
from simulator.analysis.recordings.channels import read_pair, read_stereo
from simulator.analysis.recordings.sides import ChannelName
from simulator.api.options import RUNS_FOLDER, GivenThresholds, PathLike, checked_thresholds, optional_path
from simulator.report.html.report import try_to_write_report
from simulator.runs.execute.rescore import ScoreOptions, score_recording, score_run_again
from simulator.runs.plan.plan import rules_for
from simulator.runs.results.result import RESULT_FILE, RunResult
from simulator.spec.config.config import load_models
from simulator.spec.config.models import required
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.file_names import as_text


def score(
    recording: PathLike,
    *,
    agent: PathLike | None = None,
    agent_channel: ChannelName | None = None,
    language: str | None = None,
    thresholds: GivenThresholds = (),
    baseline: PathLike | None = None,
    out: PathLike | None = None,
    config: PathLike | None = None,
    transcribe: bool = True,
) -> RunResult:
    """Does what `ringtest score` does. `recording` has two channels, or is the caller's file, or is a run's folder.

    Raises InputError where the command would exit with 2. Any other outcome is the result's `verdict`.
    """
    path = Path(recording)
    options = ScoreOptions(
        checked_thresholds(thresholds),
        transcribe,
        optional_path(baseline),
        lambda run_id: results_folder(out, run_id),
        load_models(optional_path(config)),
    )
    if agent_channel not in ("left", "right", None):
        raise InputError(Problem(f'is "left" or "right", not "{agent_channel}"', "--agent-channel"))
    if path.is_dir() or path.name == RESULT_FILE:
        if agent or agent_channel or language:
            raise InputError("--agent, --agent-channel and --language are for audio files. A saved run knows them.")
        return _with_its_report(score_run_again(path if path.is_dir() else path.parent, options), out)
    if agent and agent_channel:
        raise InputError("--agent names the agent's file, so there is no channel to choose. Leave out --agent-channel.")
    channels = read_pair(path, Path(agent)) if agent else read_stereo(path)
    needs_words = rules_for([options.thresholds], transcribe).needs_words
    listening = RecordingOptions(
        str(path),
        "right" if agent else agent_channel,
        language,
        transcribe,
        needs_words,
        required(options.models.recogniser),
    )
    return _with_its_report(score_recording(read_call(channels, listening), as_text(path.stem), options), out)


def _with_its_report(result: RunResult, out: PathLike | None) -> RunResult:
    try_to_write_report(result, results_folder(out, result.id))
    return result


def results_folder(out: PathLike | None, run_id: str) -> Path:
    return optional_path(out) or RUNS_FOLDER / run_id
