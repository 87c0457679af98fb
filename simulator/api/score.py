"""`simulator.score`: scores a recorded call, or a saved run again."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from simulator.analysis.recordings.call import RecordingOptions, read_call
from simulator.analysis.recordings.channels import read_pair, read_stereo
from simulator.analysis.recordings.sides import AgentChannel, ChannelName
from simulator.api.finished_run import FinishedRun
from simulator.api.options import (
    RUNS_FOLDER,
    GivenThresholds,
    PathLike,
    checked_thresholds,
    optional_path,
    parsed_thresholds,
)
from simulator.report.html.report import try_to_write_report
from simulator.runs.execute.rescore import ScoreOptions, score_recording, score_run_again
from simulator.runs.plan.plan import analysis_for
from simulator.runs.results.result import RESULT_FILE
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
) -> FinishedRun:
    """Does what `ringtest score` does. `recording` has two channels, or is the caller's file, or is a run's folder.

    Raises InputError where the command would exit with 2. Any other outcome is the result's `verdict`.
    """
    path = Path(recording)
    is_a_run = path.is_dir() or path.name == RESULT_FILE  # whose kind decides which thresholds fit
    checked = parsed_thresholds(thresholds) if is_a_run else checked_thresholds(thresholds)
    models = load_models(optional_path(config))
    options = ScoreOptions(checked, transcribe, optional_path(baseline), partial(results_folder, out), models)
    if agent_channel not in ("left", "right", None):
        raise InputError(Problem(f'is "left" or "right", not "{agent_channel}"', "--agent-channel"))
    if is_a_run:
        if agent or agent_channel or language:
            raise InputError("--agent, --agent-channel and --language are for audio files. A saved run knows them.")
        result = score_run_again(path if path.is_dir() else path.parent, options)
    elif agent and agent_channel:
        raise InputError("--agent names the agent's file, so there is no channel to choose. Leave out --agent-channel.")
    else:
        channels = read_pair(path, Path(agent)) if agent else read_stereo(path)
        side: ChannelName | None = "right" if agent else agent_channel
        needs_words = analysis_for([checked], transcribe).needs_words
        reading = RecordingOptions(str(path), side, language, transcribe, needs_words, required(models.recogniser))
        call = read_call(channels, reading)
        if agent_channel:
            call = replace(call, agent_channel=AgentChannel(channel=agent_channel, reasons=[]))
        result = score_recording(call, as_text(path.stem), options, as_text(Path(agent).name) if agent else None)
    try_to_write_report(result, folder := results_folder(out, result.id))
    return FinishedRun.of(result, folder)


def results_folder(out: PathLike | None, run_id: str) -> Path:
    return optional_path(out) or RUNS_FOLDER / run_id
