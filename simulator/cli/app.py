"""The commands and their options. Each imports its work only when it runs, so that --help is quick."""

import io
import sys
import traceback
from pathlib import Path
from typing import Annotated, Literal

import typer

from simulator import __version__
from simulator.cli import agent_command, compare_command, draft_command, experiment_commands, options, replay_command
from simulator.spec.errors import InputError

BAD_USAGE, COULD_NOT_MEASURE = 2, 3
_DATA_FOLDER = Path("ringtest-data")

app = typer.Typer(
    help="Phones a voice agent as a simulated caller, and scores the call from its audio.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ringtest {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(out: options.OutFolder = None) -> None:
    """Call a healthy and a faulty reference agent over SIP."""
    from simulator.cli.demo import run_demo

    raise typer.Exit(run_demo(out))


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]", show_default=False)] = Path()) -> None:
    """Write a commented ringtest.yaml, a scenario and a persona. Never overwrites a file."""
    from simulator.cli.starter import write_starter_files

    write_starter_files(folder)


@app.command()
def schemas(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Default: .ringtest, as for init.")] = None,
    no_plugins: Annotated[bool, typer.Option("--no-plugins", help="Leave out what installed plugins add.")] = False,
) -> None:
    """Write JSON Schemas for your editor. They cover scenarios, personas and the config."""
    from simulator.cli.starter import SCHEMA_FOLDER, write_schemas

    write_schemas(folder or SCHEMA_FOLDER, with_plugins=not no_plugins)


@app.command()
def run(
    scenarios: Annotated[list[str], typer.Argument(metavar="SCENARIO...", help="Files, folders or names.")],
    target: options.OneTarget,
    repeat: options.Repeat = 1,
    concurrency: options.Concurrency = 1,
    rate: options.DialRate = None,
    seed: options.Seed = None,
    persona: options.Personas = None,
    language: options.CallLanguage = None,
    var: options.Variables = None,
    threshold: options.Thresholds = None,
    baseline: options.Baseline = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    brief: options.Brief = False,
    verbose: options.Verbose = False,
    junit: options.JUnitFile = None,
    config: options.ConfigFile = None,
    no_transcribe: options.NoTranscribe = False,
    server: options.Server = None,
    label: options.Labels = None,
    summary: options.SummaryFile = None,
    ramp: Annotated[
        str | None, typer.Option(metavar="TIME", help="A load run: rises to --concurrency over this long, such as 2m.")
    ] = None,
    duration: Annotated[
        str | None, typer.Option(metavar="TIME", help="A load run: holds --concurrency for this long.")
    ] = None,
    keep_audio: Annotated[
        Literal["all", "failing"], typer.Option(help="failing: deletes the audio of calls that pass with no finding.")
    ] = "all",
) -> None:
    """Place calls, score them, and post them to the backends.

    Exits 0 on a pass, 1 if the agent failed, 2 on bad usage, and 3 if it could not call or measure.
    """
    from simulator.api.arguments import RunArguments
    from simulator.cli.output import Output
    from simulator.cli.run import run_and_show

    arguments = RunArguments(
        scenarios,
        options.the_only(target),
        repeat=repeat,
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
        ramp=ramp,
        duration=duration,
        keep_audio=keep_audio,
    )
    raise typer.Exit(
        run_and_show(arguments, server, Output(as_json, junit, summary, is_brief=brief, is_verbose=verbose))
    )


app.command()(experiment_commands.probe)
app.command()(experiment_commands.hunt)
app.command()(compare_command.compare)


@app.command()
def deliver(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    backend: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only to this one.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Those that arrived too.")] = False,
    config: options.ConfigFile = None,
) -> None:
    """Send the calls that a backend did not get. It fetches late scores too, and exits 3 if some do not arrive."""
    from simulator.cli.deliver import deliver_folder

    raise typer.Exit(deliver_folder(folder, backend or [], config, everything=everything))


@app.command()
def score(
    recording: Annotated[
        Path, typer.Argument(metavar="RECORDING", help="A two-channel file, the caller's file, or a run's folder.")
    ],
    agent: Annotated[Path | None, typer.Option(metavar="FILE", help="The agent's side, in a file of its own.")] = None,
    agent_channel: options.AgentSide = None,
    language: options.Language = None,
    threshold: options.Thresholds = None,
    baseline: options.Baseline = None,
    out: options.OutFolder = None,
    as_json: options.AsJson = False,
    brief: options.Brief = False,
    verbose: options.Verbose = False,
    junit: options.JUnitFile = None,
    config: options.ConfigFile = None,
    no_transcribe: options.NoTranscribe = False,
) -> None:
    """Score a recorded call, or a saved run again. Never dials. Exits as `run` does."""
    from simulator.api import score as scoring
    from simulator.cli.output import Output

    output = Output(as_json, junit, is_brief=brief, is_verbose=verbose)
    output.clear()
    result = scoring.score(
        recording,
        agent=agent,
        agent_channel=agent_channel,
        language=language,
        thresholds=threshold or [],
        baseline=baseline,
        out=out,
        config=config,
        transcribe=not no_transcribe,
    )
    raise typer.Exit(output.show(result, scoring.results_folder(out, result.id)))


app.command()(replay_command.replay)


@app.command()
def show(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    call: Annotated[
        str | None, typer.Argument(metavar="[CALL]", help="Its number or id. Default: the one most worth reading.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a call as a dialogue, with its latencies and findings."""
    from simulator.cli.show import show_call

    show_call(folder, call, as_json)


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    rulings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An export from the report, to keep with the result.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print its path.")] = False,
) -> None:
    """Open a run's report in the browser."""
    from simulator.cli.report import open_report

    open_report(folder, rulings, opens=not no_open)


@app.command("list")
def list_(
    only: Annotated[
        Literal["scenarios", "personas", "languages", "sounds", "rubrics", "transports", "metrics"] | None,
        typer.Argument(help="Show these alone."),
    ] = None,
    tags: Annotated[str | None, typer.Argument(help="Only the personas with these, as in accent=us,sex=male.")] = None,
    persona: Annotated[str | None, typer.Option(metavar="TAGS", help="The same, as `run` takes it.")] = None,
    config: options.ConfigFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the built-in scenarios, languages, sounds and rubrics, all personas, and the transports and metrics."""
    from simulator.cli.listing import list_built_in

    list_built_in(as_json, only, ",".join(filter(None, (tags, persona))), config)


@app.command()
def check(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Default: the config, scenarios/ and personas/.")
    ] = None,
    repeat: options.Repeat = 1,
    language: options.CallLanguage = None,
    var: options.Variables = None,
    config: options.ConfigFile = None,
) -> None:
    """Validate files, and count their calls and minutes. Never dials."""
    from simulator.cli.check import check_files

    check_files(paths or [], repeat, config, options.variables_in(var), language)


@app.command()
def say(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    persona: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name or a file. Default: a neutral voice.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as es. Picks the persona.")] = None,
    noise: Annotated[
        str | None, typer.Option(metavar="BED", help="Replaces the persona's bed; none for silence.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A WAV file.")] = Path("line.wav"),
    phone: Annotated[bool, typer.Option("--phone", help="As it sounds over G.711.")] = False,
    config: options.ConfigFile = None,
) -> None:
    """Write a persona's line to a file, as a call would play it."""
    from simulator.cli.say import write_line

    write_line(text, persona, noise, out, config, over_g711=phone, language=language)


app.command()(draft_command.draft)


@app.command()
def fetch(
    scenarios: Annotated[
        list[str] | None, typer.Argument(metavar="[SCENARIO...]", help="Default: the batteries, and scenarios/.")
    ] = None,
    persona: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or tags. As in run. With no scenario, only the voices.")
    ] = None,
    language: options.CallLanguage = None,
    var: options.Variables = None,
    config: options.ConfigFile = None,
) -> None:
    """Download voices and the Whisper model ahead. Use it for an image, or a closed network."""
    from simulator.cli.fetch import fetch_models

    fetch_models(scenarios or [], options.variables_in(var), config, language, persona)


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="H", help="Beyond loopback, RINGTEST_API_TOKEN must be set.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65_535)] = 8080,
    data: Annotated[Path, typer.Option(metavar="DIR", help="For the database and the recordings.")] = _DATA_FOLDER,
    config: options.ConfigFile = None,
    role: Annotated[
        Literal["all", "api", "worker"], typer.Option(help="An api takes requests, and a worker places calls.")
    ] = "all",
) -> None:
    """Serve HTTP, and place calls on request and by schedule. SIGTERM lets live calls end first."""
    from simulator.service.server import run_service

    raise typer.Exit(run_service(host, port, data, config, role))


app.command()(agent_command.agent)


@app.command()
def calibrate(
    calls: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Calls at once on each transport.")] = 4,
    transport: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one, such as webrtc. May be repeated.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure ringtest's own error on this machine. Exits 3 if it is too large on any transport."""
    from simulator.cli.calibrate import run_calibration

    raise typer.Exit(0 if run_calibration(calls, transport or [], as_json) else COULD_NOT_MEASURE)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe's encoding may lack a character that the agent said
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        from simulator.report.text import printable

        print(printable(str(error)), file=sys.stderr)
        sys.exit(BAD_USAGE)
    except Exception:  # Python's own exit code is 1, which would blame the agent
        traceback.print_exc()
        sys.exit(COULD_NOT_MEASURE)
