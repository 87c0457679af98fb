"""A run's folder: where a call's files go, making it ready, and opening it again."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulator.runs.results.result import CALLS_FILE, MAX_CALLS_IN_DOCUMENT, RESULT_FILE, CallResult, RunResult
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.text_file import decode

REPORT_FILE = "report.html"
JOURNAL_FILE = "journal.jsonl"


def call_path(call_id: str) -> Path:
    return Path("calls", call_id)


def has_plain_paths(call: CallResult) -> bool:
    """A result from elsewhere must not make us read or write outside its folder."""
    files = map(Path, call.files)
    is_a_name = re.fullmatch(r"\w[\w.-]*", call.id) is not None
    return is_a_name and all(file.parent == call_path(call.id) and file.name != ".." for file in files)


def load_result(path: Path, option: str) -> RunResult:
    """`path` is a run's folder, or its result file."""
    file = path / RESULT_FILE if path.is_dir() else path
    try:
        result = RunResult.model_validate_json(decode(file.read_bytes()))
        if not result.calls and result.planned_calls > MAX_CALLS_IN_DOCUMENT:
            lines = file.with_name(CALLS_FILE).read_bytes().splitlines()
            result.calls = [CallResult.model_validate_json(line) for line in lines]
    except OSError as error:
        raise InputError(Problem(f"{error.filename}: {error.strerror}. Name a run's folder.", option)) from None
    except ValueError:
        raise InputError(Problem(f"{file} is not a result, or is from a newer ringtest", option)) from None
    return with_plain_paths(result, file, option)


def with_plain_paths(result: RunResult, file: Path, option: str) -> RunResult:
    if not all(map(has_plain_paths, result.calls)):
        raise InputError(Problem(f"{file} has a call whose id or files lie outside its folder", option))
    return result


def is_saved_in(folder: Path, run_id: str) -> bool:
    try:
        return bool(json.loads((folder / RESULT_FILE).read_bytes())["id"] == run_id)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def prepare_folder(folder: Path, run_id: str) -> None:
    with refusing_if_unwritable(folder):
        (folder / "calls").mkdir(parents=True, exist_ok=True)
        set_aside_earlier_result(folder, run_id)


def set_aside_earlier_result(folder: Path, run_id: str) -> None:
    """A folder that is used again loses nothing, and a stale result is never taken for the new run's."""
    for name in (JOURNAL_FILE, RESULT_FILE, CALLS_FILE, REPORT_FILE):
        if (earlier := folder / name).exists():
            earlier.rename(earlier.with_stem(f"{earlier.stem}-before-{run_id}"))


@contextmanager
def refusing_if_unwritable(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Choose another folder with --out."
        raise InputError(f"cannot write results to {folder}: {error.strerror}. {advice}") from None
