"""Writes a replay's scenario for people to read: each step under what the agent had said."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from simulator.replays.drafting import Draft

_WIDTH = 116
_QUOTED_CHARACTERS = 300
_BLOCKS = ("respond", "thresholds", "reasons", "persona")


def scenario_text(head: Mapping[str, Any], drafts: Sequence[Draft], last_words: str, foot: Mapping[str, Any]) -> str:
    steps = "".join(
        "".join(_quoted(each.asked) for each in draft.answers or [draft])
        + textwrap.indent(_yaml([_styled(draft.step)]), "  ")
        for draft in drafts
    )
    head, foot = ({key: value for key, value in part.items() if value} for part in (head, foot))
    return _yaml(_styled(head)) + "steps:\n" + steps + _quoted(last_words) + (_yaml(_styled(foot)) if foot else "")


def plain_scenario_text(scenario: Mapping[str, Any]) -> str:
    head = {key: value for key, value in scenario.items() if key != "steps"}
    return _yaml(_styled(head)) + "steps:\n" + textwrap.indent(_yaml(list(map(_styled, scenario["steps"]))), "  ")


def _quoted(said: str) -> str:
    """The agent's words as a YAML comment. Of a long turn it keeps the end, which is what the caller answered."""
    shown = said if len(said) <= _QUOTED_CHARACTERS else "..." + said[-_QUOTED_CHARACTERS:]
    lines = textwrap.wrap(f"Agent: {shown}", _WIDTH, initial_indent="  # ", subsequent_indent="  #   ") if said else []
    return "".join(f"{line}\n" for line in lines)


def _styled(data: Mapping[str, Any]) -> CommentedMap:
    def inner(key: str, value: Any) -> Any:
        if key in _BLOCKS and isinstance(value, list):
            return [_styled(each) for each in value]
        if key in _BLOCKS and isinstance(value, dict):
            return _styled(value)
        if isinstance(value, dict | list):
            value = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
            value.fa.set_flow_style()
        return value

    return CommentedMap({key: inner(key, value) for key, value in data.items()})


def _yaml(data: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.dump(data, text)
    return text.getvalue()
