"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from simulator.spec.errors import InputError, Problem

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Default: ./ringtest.yaml, if there is one.")
]
Repeat = Annotated[int, typer.Option(metavar="N", min=1, help="Calls for each scenario.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result, and nothing else, on standard output.")]
Brief = Annotated[bool, typer.Option("--brief", help="As --json, with only the verdict and what went wrong.")]
Verbose = Annotated[bool, typer.Option("--verbose", help="Print every table, and a line for each call.")]
OutFolder = Annotated[Path | None, typer.Option(metavar="DIR", help="Where results go. Default: ringtest-runs/RUN_ID.")]
Thresholds = Annotated[
    list[str] | None, typer.Option(metavar="RULE", help="For the whole run: 'stop_latency_ms: p(90)<600'.")
]
Baseline = Annotated[Path | None, typer.Option(metavar="DIR", help="An earlier run. Fails on a change for the worse.")]
JUnitFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML too.")]
Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="Sets a variable or a target's param, or narrows a matrix."),
]
Personas = Annotated[
    str | None,
    typer.Option(metavar="NAME|TAGS", help="Replaces each scenario's persona. accent=us calls as each with that tag."),
]
NoTranscribe = Annotated[bool, typer.Option("--no-transcribe", help="Skip the transcripts that no check needs.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Repeats the caller's audio. Default: random.")]
Concurrency = Annotated[int, typer.Option(metavar="N", min=1, help="Calls at once.")]
AgentSide = Annotated[Literal["left", "right"] | None, typer.Option(help="Default: ringtest finds out, and says how.")]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="Such as en. Default: detected.")]
CallLanguage = Annotated[
    str | None, typer.Option("--language", metavar="CODE", help="Such as es. Picks the persona, and a battery's lines.")
]
# A list, since a second --target would else replace the first without a word.
OneTarget = Annotated[list[str], typer.Option(metavar="T", help="A URL, or the name of a target in the config file.")]
DialRate = Annotated[float | None, typer.Option(metavar="CALLS_PER_S", help="The most dials in a second.")]
Server = Annotated[
    str | None, typer.Option(metavar="URL", help="Has that service place the calls. Its token is RINGTEST_API_TOKEN.")
]
Labels = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Kept with the run, such as a commit.")]
SummaryFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Add a Markdown summary to this file.")]


def the_only(targets: list[str]) -> str:
    if len(targets) > 1:
        advice = 'To play the same calls to several, use "ringtest compare SCENARIO --target A --target B".'
        raise InputError(Problem(f"was given {len(targets)} times, and this command calls one. {advice}", "--target"))
    return targets[0]


def variables_in(options: list[str] | None, name: str = "--var") -> dict[str, str]:
    if wrong := next((option for option in options or () if "=" not in option[1:]), None):
        raise InputError(Problem(f'"{wrong}" has no value. Write it like day=Friday.', name))
    return {key.strip(): value for key, _, value in (option.partition("=") for option in options or ())}
