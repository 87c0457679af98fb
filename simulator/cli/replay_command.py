"""The options of `ringtest replay`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from simulator.cli import options
from simulator.spec.errors import InputError


def replay(
    recording: Annotated[
        str,
        typer.Argument(
            metavar="RECORDING",
            help="A file, a URL, vapi:ID, retell:ID, twilio:SID, a transcript, a saved call, or a folder of calls.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, for scenario.yaml and its clips.")],
    agent: Annotated[str | None, typer.Option(metavar="FILE", help="The agent's side, in a file of its own.")] = None,
    agent_channel: options.AgentSide = None,
    transcript: Annotated[Path | None, typer.Option(metavar="FILE", help="Who spoke when, in a mono mix.")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The scenario's. Default: its folder's.")] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="Take the call from here, such as 90s.")] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Take it up to here.")] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Answer by rules, in whatever order is asked.")] = False,
    original_clock: Annotated[
        bool, typer.Option("--original-clock", help="Play the caller's track as it was.")
    ] = False,
    revoice: Annotated[
        bool, typer.Option("--revoice", help="Keep no audio: a persona speaks, with digits and e-mails replaced.")
    ] = False,
    persona: Annotated[str | None, typer.Option(metavar="NAME", help="Who says the lines that have no clip.")] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Of a folder, keep the calls that pass too.")] = False,
    language: options.Language = None,
    threshold: options.Thresholds = None,
    target: Annotated[str | None, typer.Option(metavar="T", help="Also run it, and show both calls.")] = None,
    repeat: options.Repeat = 1,
    concurrency: options.Concurrency = 1,
    seed: options.Seed = None,
    var: options.Variables = None,
    as_json: options.AsJson = False,
    brief: options.Brief = False,
    verbose: options.Verbose = False,
    junit: options.JUnitFile = None,
    config: options.ConfigFile = None,
    no_transcribe: options.NoTranscribe = False,
) -> None:
    """Turn a production call into a scenario. It keeps the caller's voice. With --target, exits as `run` does."""
    from simulator.api.arguments import RunArguments
    from simulator.api.replay import replay as make_replays
    from simulator.cli.output import Output
    from simulator.cli.replay import replay_and_run

    if not target and (junit or var or seed is not None or repeat > 1 or concurrency > 1):
        raise InputError("--junit, --var, --seed, --repeat and --concurrency are for the run. Add a --target.")
    if not target and (brief or verbose):
        raise InputError("--brief and --verbose are for the run's result. Add a --target.")
    make = partial(
        make_replays,
        recording,
        out,
        agent=agent,
        agent_channel=agent_channel,
        transcript=transcript,
        name=name,
        start=start,
        end=end,
        rules=rules,
        original_clock=original_clock,
        revoice=revoice,
        persona=persona,
        keep_all=keep_all,
        language=language,
        thresholds=threshold or [],
        config=config,
        transcribe=not no_transcribe,
    )
    run = target and RunArguments(
        [],
        target,
        repeat=repeat,
        concurrency=concurrency,
        seed=seed,
        config=config,
        transcribe=not no_transcribe,
        variables=options.variables_in(var),
    )
    raise typer.Exit(replay_and_run(make, run or None, Output(as_json, junit, is_brief=brief, is_verbose=verbose)))
