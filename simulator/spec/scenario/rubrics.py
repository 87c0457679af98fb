"""The ready rubrics, which a `judge` check names. They are in rubrics.toml."""

import difflib
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from simulator.spec.loading.document import Strict

Detail = Literal["facts", "task", "instruction"]


class ReadyRubric(Strict):
    about: str
    text: str
    takes: Detail | None = None
    needs_tool_calls: bool = False
    needs_languages: bool = False


@cache
def ready_rubrics() -> dict[str, ReadyRubric]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: ReadyRubric.model_validate(table) for name, table in tables.items()}


def name_meant_by(text: str) -> str | None:
    """The ready rubric that a free text names, or nearly. The judge would get only those words."""
    if " " in text or not any(joint in text for joint in "-_"):
        return None
    return next(iter(difflib.get_close_matches(text.lower().replace("_", "-"), ready_rubrics(), cutoff=0.75)), None)
