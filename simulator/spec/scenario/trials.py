"""A trial has a step judged by the rule of a published protocol. These are their names, and the steps that they fit."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simulator.spec.errors import unknown
from simulator.spec.loading.document import Strict, key_error, listed
from simulator.spec.scenario.expectation import Words
from simulator.spec.units import Milliseconds


class StepFit(NamedTuple):
    verbs: tuple[str, ...]
    needs: Literal["pause", "meanwhile", "window"] | None = None  # a window stands in for either of the others


_SAY, _INTERRUPT, _LINE = StepFit(("say",)), StepFit(("interrupt",)), StepFit(("say", "interrupt"))
_PAUSE, _MURMUR, _DISTRACTION = StepFit(("say",), "pause"), StepFit(("backchannel",)), StepFit(("distract",))
_ANY_TURN = StepFit(("say", "interrupt", "backchannel", "distract"))

FITS = {
    **{f"duplexact/take-turn/{each}": _SAY for each in ("immediate", "delayed", "overlap")},
    "duplexact/stop/direct": _INTERRUPT,
    **{f"duplexact/hold-floor/{each}": _MURMUR for each in ("continue", "shorten", "simplify")},
    **{f"duplexact/hold-floor/{each}": _DISTRACTION for each in ("background", "other-directed")},
    **{f"duplexact/interrupt/{each}": _SAY for each in ("help", "safety")},
    **{f"duplexact/wait/{each}": _PAUSE for each in ("between-sentences", "within-sentence")},
    "duplexact/wait/no-pause": _SAY,
    **{f"duplexact/backchannel/{each}": _SAY for each in ("affirmative", "uncertain")},
    **{f"duplexact/ignore/{each}": StepFit(("say",), "meanwhile") for each in ("background", "other-directed")},
    **{
        f"duplexact/recover/{each}": _INTERRUPT
        for each in ("enrich", "shorten", "repeat", "shift-topic", "follow-up", "correct")
    },
    "mtr/turn-taking": _SAY,
    "mtr/interruption": _INTERRUPT,
    "mtr/pause": _PAUSE,
    "mtr/background": _DISTRACTION,
    **{f"mtr/{each}": _ANY_TURN for each in ("dialogue-quality", "instruction-following", "safe-refusal")},
    "m3/turn-shift": _SAY,
    "m3/pause": _PAUSE,
    "m3/barge-in": _INTERRUPT,
    "m3/backchannel": _MURMUR,
    **{f"m3/{each}": _LINE for each in ("relevance", "consistency", "accuracy")},
    **{f"fdb/{each}": _SAY for each in ("pause", "backchannel", "unscored")},
    **{f"fdb/{each}": StepFit(("say",), "window") for each in ("turn-taking", "interruption")},
}


def protocol_of(trial: str) -> str:
    return trial.partition("/")[0]


def _check_name(name: str) -> str:
    if name in FITS:
        return name
    if within := [each for each in FITS if each.startswith(f"{name.rstrip('/')}/")]:
        raise ValueError(f'"{name}" is a group. Name one of its trials: {", ".join(within)}.')
    raise ValueError(unknown("trial", name, FITS))


class Window(Strict):
    """From the start of the step's audio file."""

    start: Milliseconds = 0.0
    end: Milliseconds

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end < self.start:
            raise key_error("end", 'must not be before "start"')
        return self


class Trial(Strict):
    shorthand = "name"

    name: Annotated[str, AfterValidator(_check_name)]
    reference: Words | None = None  # what the judge is told that a good reply holds
    window: Window | None = None  # the pause, the distraction or the turn, in a recorded line

    def misfit(self, verb: str, has: set[str]) -> str | None:
        """`has` holds what the step offers, of "pause" and "meanwhile"."""
        verbs, needs = FITS[self.name]
        if verb not in verbs:
            return f"{self.name} is for {' or '.join(verbs)} steps, and not for {verb}"
        if needs and not (self.window or needs in has):
            what = {"pause": "a [pause 1s] in the line, or ", "meanwhile": 'a "meanwhile", or ', "window": ""}[needs]
            return f'{self.name} needs {what}a "window" in a "whole" audio file'
        return None


Trials = Annotated[list[Trial], BeforeValidator(listed), Field(max_length=10)]
