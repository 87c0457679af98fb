"""The error for anything that the user can fix before a call is dialled."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from simulator.spec.readers import named_file, worded

_MOST_CHOICES = 100


@dataclass(frozen=True)
class Problem:
    message: str
    where: str = ""  # "file:line", or an option's name
    field: str = ""  # "steps[1].after"

    def __str__(self) -> str:
        where = worded(self.where, page="") if self.where.startswith("--") else named_file(self.where)
        return ": ".join(part for part in (where, self.field, self.message) if part)


class InputError(Exception):
    """Bad usage or a bad file. Not a ValueError, so that it passes through pydantic with its own location."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [Problem(problem) if isinstance(problem, str) else problem for problem in problems]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class UnsetVariable(InputError):
    """The file is valid, but it needs an environment variable or a plugin that this machine lacks."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not known, and what would be."""
    choices = sorted(known)
    if close := difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.7):
        return f'unknown {kind} "{name}". Did you mean "{close[0]}"?'
    if not choices:
        return f'unknown {kind} "{name}". None is defined.'
    if len(choices) > _MOST_CHOICES:  # a folder then stands for what is in it
        choices = sorted({each.partition("/")[0] for each in choices})
    return f'unknown {kind} "{name}". Choose from: {", ".join(choices)}.'
