"""Writes a replay's scenario for people to read: each step under what the agent had said."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from simulator.replays.drafting import Draft
from simulator.spec.loading.scenario_text import styled, yaml_text

_WIDTH = 116
_QUOTED_CHARACTERS = 300


def scenario_text(head: Mapping[str, Any], drafts: Sequence[Draft], last_words: str, foot: Mapping[str, Any]) -> str:
    steps = "".join(
        "".join(_quoted(each.asked) for each in draft.answers or [draft])
        + textwrap.indent(yaml_text([styled(draft.step)]), "  ")
        for draft in drafts
    )
    head, foot = ({key: value for key, value in part.items() if value} for part in (head, foot))
    return (
        yaml_text(styled(head)) + "steps:\n" + steps + _quoted(last_words) + (yaml_text(styled(foot)) if foot else "")
    )


def _quoted(said: str) -> str:
    """The agent's words as a YAML comment. Of a long turn it keeps the end, which is what the caller answered."""
    shown = said if len(said) <= _QUOTED_CHARACTERS else "..." + said[-_QUOTED_CHARACTERS:]
    lines = textwrap.wrap(f"Agent: {shown}", _WIDTH, initial_indent="  # ", subsequent_indent="  #   ") if said else []
    return "".join(f"{line}\n" for line in lines)
