"""The result of a call that was not scored. If its tape is whole, `ringtest score` can still measure it."""

from contextlib import suppress
from pathlib import Path

from simulator.scoring.records import Score
from simulator.scoring.score import HELD_TO_THE_END, score_without_audio
from simulator.tape.tape import Ending, Tape

SCORE_IT_AGAIN = "`ringtest score` on the run's folder scores it."
CANCELLED_BEFORE_SCORING = Ending("cancelled", f"The run was cancelled before this call was scored. {SCORE_IT_AGAIN}")


def unscored(tape: Tape, why: Ending) -> Score:
    return score_without_audio(Tape(rate=tape.rate, length=tape.length, ending=why))


def whole_tape(folder: Path) -> Tape | None:
    """The tape, if its call ran to its end and can be scored from its files."""
    with suppress(OSError, ValueError):
        if (tape := Tape.load(folder)).ending.reason in HELD_TO_THE_END and not tape.is_masked:
            return tape
    return None
