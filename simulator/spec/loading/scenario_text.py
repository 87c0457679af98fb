"""Writes a scenario as YAML that people can read."""

import io
import textwrap
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

_BLOCKS = ("respond", "thresholds", "reasons", "persona")


def plain_scenario_text(scenario: Mapping[str, Any]) -> str:
    head = {key: value for key, value in scenario.items() if key != "steps"}
    return yaml_text(styled(head)) + "steps:\n" + textwrap.indent(yaml_text(list(map(styled, scenario["steps"]))), "  ")


def block_scenario_text(scenario: Mapping[str, Any]) -> str:
    """With each key on a line of its own, for long texts."""
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(dict(scenario), text)
    return text.getvalue()


def styled(data: Mapping[str, Any]) -> CommentedMap:
    def inner(key: str, value: Any) -> Any:
        if key in _BLOCKS and isinstance(value, list):
            return [styled(each) for each in value]
        if key in _BLOCKS and isinstance(value, dict):
            return styled(value)
        if isinstance(value, dict | list):
            value = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
            value.fa.set_flow_style()
        return value

    return CommentedMap({key: inner(key, value) for key, value in data.items()})


def yaml_text(data: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.dump(data, text)
    return text.getvalue()
