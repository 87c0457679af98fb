"""What a replay's scenario will say and do, read back from its text, for people who do not read YAML."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, get_args

import yaml
from pydantic import BaseModel, Field

from simulator.spec.loading.document import listed
from simulator.spec.scenario.steps import Verb


class OutlinedStep(BaseModel):
    agent: str = Field(description="What the agent had said before it in the original call, if that is known")
    verb: str
    text: str
    is_recorded: bool = Field(description="Whether it plays the original caller's audio")
    options: dict[str, str]


class ReplayOutline(BaseModel):
    steps: list[OutlinedStep]
    thresholds: dict[str, list[str]]


def outline_of(text: str) -> ReplayOutline:
    """`text` is from `scenario_text`, which puts the agent's words in a comment above each step."""
    data, lines = yaml.load(text, yaml.CBaseLoader), text.split("\n")
    (steps,) = (value for key, value in yaml.compose(text, yaml.CBaseLoader).value if key.value == "steps")
    above = (_quotes_ending(lines[: node.start_mark.line]) for node in steps.value)
    outlined = [each for pair in zip(data["steps"], above, strict=True) for each in _outlined(*pair)]
    thresholds = {metric: listed(rules) for metric, rules in data.get("thresholds", {}).items()}
    return ReplayOutline(steps=outlined, thresholds=thresholds)


def _quotes_ending(lines: list[str]) -> list[str]:
    comment = reversed(list(takewhile(lambda line: line.startswith("  #"), reversed(lines))))
    quotes = "".join(comment).split("  # Agent: ")[1:]
    return [each.replace("  #   ", " ") for each in quotes]


def _outlined(step: dict[str, Any], quotes: list[str]) -> Iterator[OutlinedStep]:
    verb, agent = next(key for key in step if key in get_args(Verb)), " ".join(quotes)
    if verb == "respond":
        rules = [rule for rule in step[verb] if "again" not in rule]
        has_one_each, options = len(quotes) == len(rules), {"until": _in_words(step["until"])}
        yield OutlinedStep(agent="" if has_one_each else agent, verb=verb, text="", is_recorded=False, options=options)
        for place, rule in enumerate(rules):
            yield from _outlined(rule, quotes[place : place + 1] if has_one_each else [])
        return
    sound = step[verb].get("sound", "") if isinstance(step[verb], dict) else ""
    is_a_clip = "/" in sound
    options = {key: _in_words(value) for key, value in step.items() if key not in (verb, "audio")}
    words = "" if is_a_clip else sound or _in_words(step[verb])
    yield OutlinedStep(agent=agent, verb=verb, text=words, is_recorded=is_a_clip or "audio" in step, options=options)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_in_words(each)}" for key, each in value.items() if key != "audio")
    return ", ".join(map(_in_words, value)) if isinstance(value, list) else str(value)
