"""Faults that a scenario adds to the line."""

from typing import Annotated

from pydantic import Field, field_validator

from simulator.spec.loading.document import Strict
from simulator.spec.units import Milliseconds, Share, at_least, at_most

MAX_LOSS = 0.5


class Network(Strict):
    """Impairs what the caller sends."""

    loss: Share = 0.0
    jitter: Annotated[Milliseconds, at_most(500)] = 0.0
    delay: Annotated[Milliseconds, at_most(1000)] = 0.0

    @field_validator("loss")
    @classmethod
    def _leaves_something_to_hear(cls, loss: float) -> float:
        if loss > MAX_LOSS:
            raise ValueError(f"must be at most {MAX_LOSS:.0%}. With more, no agent could be blamed for not replying.")
        return loss


class Echo(Strict):
    """Returns the agent's own voice, as a speakerphone does."""

    # A frame is mixed before the one that it echoes has arrived, unless the delay is three frames.
    delay: Annotated[Milliseconds, at_least(60), at_most(1000)] = 120.0
    gain_db: float = Field(-20.0, ge=-60, le=0)
