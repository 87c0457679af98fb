"""The options of `ringtest probe` and `ringtest hunt`."""

from pathlib import Path
from typing import Annotated

import typer

from simulator.cli import options
from simulator.spec.errors import InputError


def probe(
    target: options.OneTarget,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME...", help="Only these probes, such as endpointing_ms.")
    ] = None,
    more_names: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="NAME")] = None,
    budget: Annotated[int | None, typer.Option(metavar="CALLS", help="The most calls. Default: 40.")] = None,
    concurrency: options.Concurrency = 1,
    rate: options.DialRate = None,
    seed: options.Seed = None,
    persona: Annotated[str | None, typer.Option(metavar="NAME", help="Whose voice the caller has.")] = None,
    language: options.CallLanguage = None,
    var: options.Variables = None,
    threshold: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Holds a probe in place: 'endpointing_ms: min>=700'.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier datasheet. Fails if a probe has moved.")
    ] = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    brief: options.Brief = False,
    junit: options.JUnitFile = None,
    summary: options.SummaryFile = None,
    config: options.ConfigFile = None,
    no_transcribe: options.NoTranscribe = False,
    server: options.Server = None,
    label: options.Labels = None,
) -> None:
    """Measure how an agent is tuned: its endpointing, barge-in, idle prompt and more. Needs no scenario.

    Exits 0 with a datasheet, 1 if a threshold or the baseline fails, and 3 if a probe could not be measured.
    """
    from simulator.api.arguments import RunArguments
    from simulator.cli.output import Output
    from simulator.cli.run import run_and_show

    if more_names and not only:
        raise InputError(f'probe takes no scenario. If "{more_names[0]}" is a probe, put --only before it.')
    arguments = RunArguments(
        [],
        options.the_only(target),
        experiment="probe",
        only=[name for each in (*(only or ()), *(more_names or ())) for name in each.replace(",", " ").split()],
        budget=budget,
        concurrency=concurrency,
        rate=rate,
        seed=seed,
        persona=persona,
        language=language,
        thresholds=threshold or [],
        baseline=baseline,
        out=out,
        config=config,
        transcribe=not no_transcribe,
        variables=options.variables_in(var),
        labels=options.variables_in(label, "--label"),
    )
    raise typer.Exit(run_and_show(arguments, server, Output(as_json, junit, summary, is_brief=brief)))


def hunt(
    target: options.OneTarget,
    scenario: Annotated[
        str | None, typer.Argument(metavar="[SCENARIO]", help="A file or a name. Default: a built-in one.")
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="CALLS", help="The most calls. Default: 80.")] = None,
    concurrency: options.Concurrency = 1,
    rate: options.DialRate = None,
    seed: options.Seed = None,
    persona: Annotated[str | None, typer.Option(metavar="NAME", help="Replaces the scenario's persona.")] = None,
    language: options.CallLanguage = None,
    var: options.Variables = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    brief: options.Brief = False,
    junit: options.JUnitFile = None,
    summary: options.SummaryFile = None,
    config: options.ConfigFile = None,
    no_transcribe: options.NoTranscribe = False,
    server: options.Server = None,
    label: options.Labels = None,
) -> None:
    """Move an interruption or a sound through time, and find the windows in which the agent breaks.

    Exits 1 if it finds one, 0 if it finds none, and 3 if it could not search.
    """
    from simulator.api.arguments import RunArguments
    from simulator.cli.output import Output
    from simulator.cli.run import run_and_show

    arguments = RunArguments(
        [] if scenario is None else [scenario],
        options.the_only(target),
        experiment="hunt",
        budget=budget,
        concurrency=concurrency,
        rate=rate,
        seed=seed,
        persona=persona,
        language=language,
        out=out,
        config=config,
        transcribe=not no_transcribe,
        variables=options.variables_in(var),
        labels=options.variables_in(label, "--label"),
    )
    raise typer.Exit(run_and_show(arguments, server, Output(as_json, junit, summary, is_brief=brief)))
