"""The options of `ringtest draft`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from simulator.cli import options
from simulator.spec.errors import InputError

_COULD_NOT_DRAFT = 3


def draft(
    seed: Annotated[
        str | None, typer.Argument(metavar="[SEED]", help='One line, such as "moving a dentist\'s appointment".')
    ] = None,
    from_prompt: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The agent's instructions: text, or JSON or YAML with its tools too. At most 100,000 characters.",
        ),
    ] = None,
    tools: Annotated[Path | None, typer.Option(metavar="FILE", help="The agent's tool schemas.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="The caller's. Default: by the prompt.")] = None,
    persona: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the language's own.")] = None,
    no_tool_checks: Annotated[
        bool, typer.Option("--no-tool-checks", help="For a line that reports no tool calls.")
    ] = False,
    count: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=50, help="How many items, or from a prompt the most of each kind."),
    ] = None,
    kind: Annotated[
        Literal["support", "interview", "planning"] | None,
        typer.Option(help="A SEED's kind of task. Default: support."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Nothing in it is overwritten.")] = Path("scenarios/drafts"),
    as_json: options.AsJson = False,
    config: options.ConfigFile = None,
) -> None:
    """Have the language model draft scenarios. From a prompt it drafts a suite, and from a SEED, EchoChain items.

    Exits 0 if they were drafted, 2 on bad usage, and 3 if the model failed.
    """
    if seed is not None and from_prompt is None:
        from simulator.cli.draft import draft_items

        if tools or language or persona or no_tool_checks or as_json:
            raise InputError("--tools, --language, --persona, --no-tool-checks and --json go only with --from-prompt")
        raise typer.Exit(0 if draft_items(seed, count or 1, kind or "support", out, config) else _COULD_NOT_DRAFT)
    if from_prompt is None or seed is not None:
        raise InputError('give either --from-prompt FILE, or a SEED such as "moving a dentist\'s appointment"')
    if kind:
        raise InputError("--kind goes only with a SEED. From a prompt, every kind of scenario is drafted.")
    from simulator.api.draft import draft as draft_suite
    from simulator.report.drafts import print_draft, print_suite

    suite = draft_suite(
        from_prompt,
        tools=tools,
        out=out,
        language=language,
        persona=persona,
        count=count,
        tool_checks=not no_tool_checks,
        config=config,
        on_each=lambda written: print_draft(written, as_json),
    )
    print_suite(suite, as_json)
    raise typer.Exit(0 if suite.is_complete else _COULD_NOT_DRAFT)
