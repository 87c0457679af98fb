"""Writes the smallest scenario that fails in each of a hunt's windows, with its audio, so that it can be committed."""

import re
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from simulator.runs.plan.plan import Plan, index_of
from simulator.runs.results.result import RunResult
from simulator.scoring.metrics.wording import repeated_reply
from simulator.spec.loading.document import with_each_text
from simulator.spec.loading.file_names import as_text
from simulator.spec.loading.scenario_text import plain_scenario_text
from simulator.spec.loading.templates import filled
from simulator.spec.scenario.any_step import Step
from simulator.spec.scenario.audio_files import digest_of, with_each_file
from simulator.spec.scenario.steps import Cue
from simulator.spec.secrets import MASK

WINDOWS_FOLDER = "windows"

_NAME = re.compile(r"[0-9]+\.yaml")


def write_window_files(plan: Plan, result: RunResult, folder: Path) -> None:
    """Sets each window's `scenario`. Raises OSError."""
    set_aside_earlier_windows(result, folder)
    for number, window in enumerate(result.windows, 1):
        file = folder / WINDOWS_FOLDER / f"{number}.yaml"
        file.parent.mkdir(exist_ok=True)
        scenario = plan.scenarios[index_of(window.call)]
        dumped = scenario.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"retries", "about"})
        data = with_each_file(with_each_text(dumped, ".000ms", _plain_time), partial(_copied, file.parent))
        data["steps"] = list(map(_as_written, scenario.steps, data["steps"]))
        if scenario.vars:  # one that held a secret is left for the run to give, since no variable can name a secret
            data["vars"] = {name: None if "{{" in value else value for name, value in scenario.vars.items()}
        if scenario.history:  # nor can a past turn
            data["history"] = with_each_text(data["history"], "{{", lambda _, text: filled(text, lambda _: MASK))
        moment = f"the call of {window.tool}" if window.tool else window.anchor
        edges = f"from {window.low_ms:.0f} to {window.high_ms:.0f} ms"
        head: dict[str, Any] = {
            "name": f"{window.symptom}-for-{window.stimulus}-at-{window.anchor}".replace("_", "-"),
            "about": f"Failed for {window.stimulus}s {edges} after {moment}.",
        }
        if window.symptom == "answers_twice":  # which fails no call by itself
            data["thresholds"] = {repeated_reply.name: "rate<=0"}
        file.write_text(plain_scenario_text(head | data | head), encoding="utf-8")
        window.scenario = file.relative_to(folder).as_posix()


def copy_window_files(earlier: RunResult, source: Path, result: RunResult, folder: Path) -> None:
    """For a hunt that was scored again. A window keeps its file if the same call still shows it."""
    files = {window.call: window.scenario for window in earlier.windows}
    if not folder.samefile(source):
        set_aside_earlier_windows(result, folder)
        if result.windows and (source / WINDOWS_FOLDER).is_dir():
            shutil.copytree(source / WINDOWS_FOLDER, folder / WINDOWS_FOLDER, dirs_exist_ok=True)
    there = {file.relative_to(folder).as_posix() for file in _scenario_files(folder)}
    for window in result.windows:
        window.scenario = name if (name := files.get(window.call)) in there else None


def set_aside_earlier_windows(result: RunResult, folder: Path) -> None:
    """A hunt in a folder that is used again loses none. Their audio stays, since it is named by its content."""
    if result.experiment and result.experiment.kind == "hunt":
        for file in _scenario_files(folder):
            file.rename(file.with_stem(f"{file.stem}-before-{result.id}"))


def _as_written(step: Step, keys: dict[str, Any]) -> dict[str, Any]:
    """A cue from a tool call is not played if none is reported, and the scenario must not pass for that."""
    if isinstance(step, Cue) and step.tool:
        keys.pop("optional", None)
    return {step.verb: keys[step.verb]} | keys


def _scenario_files(folder: Path) -> list[Path]:
    return [file for file in (folder / WINDOWS_FOLDER).glob("*.yaml") if _NAME.fullmatch(file.name)]


def _plain_time(_: object, text: str) -> str:
    return re.sub(r"^([0-9]+)\.000ms$", r"\1ms", text)


def _copied(folder: Path, path: str) -> str:
    if not Path(path).is_file():  # one of the service's stored clips
        return path
    name = f"audio/{digest_of(path)[:8]}-{as_text(Path(path).name)}"
    (folder / name).parent.mkdir(exist_ok=True)
    shutil.copyfile(path, folder / name)
    return name
