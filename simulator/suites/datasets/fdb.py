"""Full-Duplex-Bench's TASK/ID folders. Each input.wav is played whole, whatever the agent does."""

from pathlib import Path, PurePosixPath
from typing import Any

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.file_names import as_text
from simulator.suites.datasets.item import DatasetItem, annotations_in, transcript, window

INPUT_FILE = "input.wav"
_CLEAN = "clean_"  # version 1.5 has each input a second time, without the overlap


def samples_in(folder: Path, files: set[str]) -> list[DatasetItem]:
    trial, text = _trial(folder, files)
    name, found = f"{folder.parent.name}/{folder.name}", []
    for prefix in ("", _CLEAN) if f"{_CLEAN}{INPUT_FILE}" in files else ("",):
        step = {"say": text, "audio": f"{prefix}{INPUT_FILE}", "whole": True, "reply": False}
        scenario = {
            "name": as_text(f"{name}/clean" if prefix else name),
            "tags": {"task": transcript(as_text(folder.parent.name))[:100]},
            "turn_gap": "2s",
            "steps": [step | {"trial": "fdb/unscored" if prefix else trial}],
        }
        found.append(DatasetItem(folder, scenario, PurePosixPath(name, f"{prefix}output.wav")))
    return found


def _trial(folder: Path, files: set[str]) -> tuple[object, str]:
    words = _entries(folder / "transcription.json") if "transcription.json" in files else []
    text = transcript(*(each.get("text") for each in words))
    if "interrupt.json" in files:
        first, (start_s, end_s) = _first_event(file := folder / "interrupt.json")
        trial = {"name": "fdb/interruption", "window": window(start_s, end_s, file, 'a "timestamp"')}
        return trial, transcript(first.get("context"), first.get("interrupt"))
    if "turn_taking.json" in files:  # its timestamp is the silence that followed the turn
        _, (end_s, _) = _first_event(file := folder / "turn_taking.json")
        return {"name": "fdb/turn-taking", "window": window(0, end_s, file, 'a "timestamp"')}, text
    if "pause.json" in files:
        return "fdb/pause", text
    return "fdb/backchannel" if "icc" in folder.parent.name.lower() else "fdb/unscored", text


def _entries(file: Path) -> list[dict[str, Any]]:
    found = annotations_in(file)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _first_event(file: Path) -> tuple[dict[str, Any], list[object]]:
    first = next(iter(_entries(file)), {})
    if not isinstance(times := first.get("timestamp"), list) or len(times) != 2:
        raise InputError(Problem('must be a list like [{"timestamp": [START, END]}], in seconds', str(file)))
    return first, times
