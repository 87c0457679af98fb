"""The options of `ringtest compare`."""

from typing import Annotated

import typer

from simulator.cli import options


def compare(
    scenarios: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="Files, folders or names. Or the folders of saved runs.")
    ],
    target: Annotated[
        list[str] | None, typer.Option(metavar="T", help="Give two or more. The others are compared with the first.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="CALLS", help="The most calls in all. Default: 40 for each target.")
    ] = None,
    concurrency: options.Concurrency = 1,
    rate: options.DialRate = None,
    seed: options.Seed = None,
    persona: options.Personas = None,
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
    """Play the same audio to two or more agents, and say what differs. Also compares saved runs.

    Exits 0 once it has compared them, whichever is better, and 3 if too little was measured.
    """
    from simulator.api.arguments import RunArguments
    from simulator.api.compare import compare_folders, is_dialled
    from simulator.api.score import results_folder
    from simulator.cli.output import Output
    from simulator.cli.run import run_and_show

    first, *others = target or [""]
    arguments = RunArguments(
        scenarios,
        first,
        experiment="compare",
        against=others,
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
    output = Output(as_json, junit, summary, is_brief=brief)
    if is_dialled(arguments):
        raise typer.Exit(run_and_show(arguments, server, output))
    output.clear()
    result = compare_folders(arguments, server)
    raise typer.Exit(output.show(result, results_folder(out, result.id)))
