"""The outcome of one check."""

from dataclasses import dataclass

from simulator.audio.samples import Samples
from simulator.spec.scenario.expectation import CheckKind
from simulator.tape.actions import Action

_SHOWN_CHARACTERS = 400


@dataclass(frozen=True)
class Check:
    action: Action
    at: Samples
    is_met: bool | None  # None: it could not be measured
    message: str = ""
    is_left_out: bool = False  # an optional rubric with no judge, or a check after a dialogue that failed
    kind: CheckKind | None = None  # of an `expect` that the call reached


def shortened(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."
