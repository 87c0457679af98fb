"""`simulator.replay`: turns recorded calls into scenarios."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from simulator.analysis.recordings.sides import ChannelName
from simulator.api.options import GivenThresholds, PathLike, checked_thresholds, optional_path
from simulator.replays.options import checked_options
from simulator.replays.platforms import is_remote
from simulator.replays.replay import Replay, make_replay, require_room
from simulator.replays.sources import Source, calls_in
from simulator.spec.config.config import library_folder, load_models
from simulator.spec.config.models import required
from simulator.spec.errors import InputError
from simulator.spec.loading.file_names import as_text
from simulator.spec.loading.library import Library


def replay(
    recording: PathLike,
    out: PathLike,
    *,
    agent: PathLike | None = None,
    agent_channel: ChannelName | None = None,
    transcript: PathLike | None = None,
    name: str | None = None,
    start: str | None = None,
    end: str | None = None,
    rules: bool = False,
    original_clock: bool = False,
    revoice: bool = False,
    persona: str | None = None,
    keep_all: bool = False,
    language: str | None = None,
    thresholds: GivenThresholds = (),
    config: PathLike | None = None,
    transcribe: bool = True,
    on_each: Callable[[Replay], None] = lambda made: None,
) -> list[Replay]:
    """Does what `ringtest replay` does, short of dialling. There is one result for each call.

    Raises InputError where the command would exit with 2. A folder's call that cannot be read has an `error` instead.
    """
    library, folder = Library(library_folder(optional_path(config))), Path(out)
    agent, transcript = ((each and os.fspath(each)) or None for each in (agent, transcript))
    source = Source(os.fspath(recording), agent, transcript)
    given = {"name": name and as_text(name), "agent_channel": agent_channel, "language": language}
    given |= {"start": start, "end": end, "persona": persona}
    flags = {"rules": rules, "original_clock": original_clock, "revoice": revoice, "transcribe": transcribe}
    options = replace(
        checked_options({key: value for key, value in given.items() if value is not None} | flags, source, library),
        thresholds=checked_thresholds(thresholds),
        recogniser=required(load_models(optional_path(config)).recogniser),
    )
    calls = None if is_remote(source.recording) else calls_in(Path(source.recording))
    if calls is None:
        on_each(made := make_replay(source, options, folder, library))
        return [made]
    if agent or transcript or name:
        raise InputError("--agent, --transcript and --name are for one call, and this holds several")
    keep_all = keep_all or Path(source.recording).is_file()  # words alone seldom show that a call failed
    require_room(folder)
    results: list[Replay] = []
    for number, call in enumerate(calls, start=1):
        # A file's name may hold a phone number.
        name = f"call-{number}" if options.revoice else as_text(call.name)[:190]
        name = f"{name}-{number}" if any(each.name == name for each in results) else name
        channel = None if Path(call.recording).is_dir() else options.agent_channel
        own = replace(options, name=name, agent_channel=channel)
        try:
            results.append(make_replay(call, own, folder / name, library, only_if_it_fails=not keep_all))
        except InputError as error:
            results.append(Replay(name=name, source=as_text(call.shown), error=as_text(str(error))))
        on_each(results[-1])
    return results
