"""A replay's options as people give them: on the command line, from Python, or in a request."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from simulator.analysis.recordings.sides import ChannelName
from simulator.replays.original import ReplayOptions
from simulator.replays.sources import Source
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document, Strict, key_error
from simulator.spec.loading.library import Library
from simulator.spec.readers import named_option
from simulator.spec.units import Milliseconds


class _GivenOptions(Strict):
    name: str | None = Field(None, min_length=1, max_length=200, pattern=r"^[^{}]*$")
    agent_channel: ChannelName | None = None
    language: str | None = None
    start: Milliseconds = 0.0
    end: Milliseconds | None = None
    rules: bool = False
    original_clock: bool = False
    revoice: bool = False
    persona: str | None = None
    transcribe: bool = True

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        if self.end is not None and self.end <= self.start:
            raise key_error("end", "must be later than the start")
        if self.rules and self.original_clock:
            raise key_error("rules", "wait for their questions, so they cannot keep the original clock")
        return self


OPTIONS = _GivenOptions.known_keys()


def checked_options(data: dict[str, Any], source: Source, library: Library) -> ReplayOptions:
    given = Document(data, "options").parse(_GivenOptions)
    if source.agent and given.agent_channel:
        agent, channel = named_option("--agent"), named_option("--agent-channel")
        raise InputError(f"{agent} names the agent's file, so there is no channel to choose. Leave out {channel}.")
    persona: str | dict[str, object] | None = given.persona
    if given.persona:
        found = library.persona(given.persona)
        if not library.confined and Path(given.persona).is_file():  # its path would not hold from the new folder
            persona = found.model_dump(mode="json", exclude_defaults=True)
    rest = given.model_dump(exclude={"start", "end", "persona"})
    return ReplayOptions(**rest, start_ms=given.start, end_ms=given.end, persona=persona)
