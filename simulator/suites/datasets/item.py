"""One of a data set's folders, and the annotations in it."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.yaml_file import MAX_FILE_BYTES
from simulator.spec.scenario.steps import MAX_LINE_CHARACTERS

NO_TRANSCRIPT = "(no transcript)"


@dataclass(frozen=True)
class DatasetItem:
    folder: Path
    scenario: dict[str, Any]
    output: PurePosixPath  # where its scorers look for the agent's audio
    inference: dict[str, Any] = field(default_factory=dict)  # how DuplexAct's scorers want it introduced


def annotations_in(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(Problem("is larger than the limit of 1 MB", str(file)))
        return json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(file))) from None
    except (ValueError, RecursionError) as error:
        raise InputError(Problem(f"is not valid JSON: {error}", str(file))) from None


def window(start_s: object, end_s: object, file: Path, names: str) -> dict[str, str]:
    times = [each for each in (start_s, end_s) if isinstance(each, int | float) and not isinstance(each, bool)]
    if len(times) < 2 or not (math.isfinite(times[1]) and 0 <= times[0] <= times[1]):
        raise InputError(Problem(f"needs {names}, as numbers of seconds in that order", str(file)))
    return {"start": f"{times[0]:.3f}s", "end": f"{times[1]:.3f}s"}


def transcript(*texts: object) -> str:
    """A data set's text is never a template."""
    text = " ".join(each.strip() for each in texts if isinstance(each, str)).replace("{", "(").replace("}", ")")
    return text.strip()[:MAX_LINE_CHARACTERS] or NO_TRANSCRIPT
