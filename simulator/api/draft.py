"""`simulator.draft`: drafts a suite of scenarios from an agent's prompt."""

from collections.abc import Callable
from pathlib import Path

from simulator.api.options import PathLike, optional_path
from simulator.drafts.agent_files import read_agent
from simulator.drafts.result import DraftedScenario, DraftedSuite
from simulator.drafts.suite import DraftOptions, draft_suite
from simulator.spec.config.config import load_config
from simulator.spec.config.models import how_to_set, required
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.library import Library
from simulator.spec.secrets import Secrets

MAX_COUNT = 50


def draft(
    from_prompt: PathLike,
    *,
    tools: PathLike | None = None,
    out: PathLike = "scenarios/drafts",
    language: str | None = None,
    persona: str | None = None,
    count: int | None = None,
    tool_checks: bool = True,
    config: PathLike | None = None,
    on_each: Callable[[DraftedScenario], None] = lambda written: None,
) -> DraftedSuite:
    """Does what `ringtest draft --from-prompt` does. Raises InputError where the command would exit with 2."""
    if count is not None and not 1 <= count <= MAX_COUNT:
        raise InputError(Problem(f"must be from 1 to {MAX_COUNT}", "--count"))
    settings = load_config(optional_path(config))
    values = (value for target in settings.targets.values() for value in target.secret_values.values())
    secrets = Secrets({f"secret{number}": value for number, value in enumerate(values)})
    agent = read_agent(Path(from_prompt), optional_path(tools), secrets)
    # A judge is chosen for its strength, and an improviser for its speed.
    if not (model := required(settings.models.judge or settings.models.improviser)):
        raise InputError(f"drafting needs a language model, and there is none. {how_to_set('judge')}")
    options = DraftOptions(Path(out), language, persona, count, tool_checks, bool(settings.models.judge))
    return draft_suite(model, agent, Library(settings.folder), options, on_each)
