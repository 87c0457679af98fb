"""Writes an improvised call down as a scenario of rules, which repeats it without the model."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from ruamel.yaml import YAML

from simulator.dialogue.keywords import rule_for
from simulator.spec.loading.templates import Template
from simulator.spec.scenario.dialogue import Improvise
from simulator.spec.scenario.scenario import Scenario
from simulator.tape.actions import SayAction
from simulator.tape.tape import PlayedStep, Tape

SAVED_FILE = "scenario.yaml"

_HEADING = (
    "# An improvised call, as rules. Each listens for words of the agent's: loosen them where its wording varies.\n"
)


def save_as_rules(folder: Path, scenario: Scenario, from_setup: Mapping[str, str], verdict: str) -> None:
    """It is made from the plan's scenario and the stored tape, neither of which holds a secret."""
    text = f"# The verdict of that call: {verdict}.\n{_as_rules(scenario, Tape.load(folder), from_setup)}"
    (folder / SAVED_FILE).write_text(_HEADING + text, encoding="utf-8")


def improvised_lines(tape: Tape) -> list[PlayedStep[SayAction]]:
    says = (cast(PlayedStep[SayAction], played) for played in tape.steps if isinstance(played.action, SayAction))
    return [played for played in says if played.action.improvised]


def _as_rules(scenario: Scenario, tape: Tape, from_setup: Mapping[str, str]) -> str:
    data = scenario.model_dump(mode="json", exclude_defaults=True)
    if "vars" in data:  # one that held a secret must be given again
        data["vars"] = {name: None if "{{" in value else value for name, value in data["vars"].items()}
    steps: list[Any] = []
    for index, (step, written) in enumerate(zip(scenario.steps, data["steps"], strict=True)):
        if not isinstance(step, Improvise):
            steps.append(written or "hangup")
            continue
        lines = [played for played in improvised_lines(tape) if played.action.step == index]
        if lines and not lines[0].heard:
            steps.append(_line(lines.pop(0), from_setup))
        rules = []
        for played in lines:
            others = [each.heard or "" for each in lines if each.action.improvised != played.action.improvised]
            rules.append(rule_for(played.heard or "", others, _line(played, from_setup), tape.language))
        options = {key: value for key, value in written.items() if key != "improvise"}
        if step.until.done:
            options["until"] = _how_it_ended(tape, index, [played.heard or "" for played in lines])
        until = {key: value for key, value in options["until"].items() if key != "in"}
        # With no line to give, all that is left of the step is its `until`.
        steps.append({"respond": rules, **options} if rules else {"expect": until})
    yaml, text = YAML(), io.StringIO()
    yaml.width = 120
    yaml.dump(data | {"name": f"{scenario.name[:190]}-rules", "steps": steps}, text)
    return re.sub(r"(?m)(: \d+)\.0+(ms|%)$", r"\1\2", text.getvalue())


def _how_it_ended(tape: Tape, step: int, earlier_turns: list[str]) -> dict[str, Any]:
    """Rules cannot tell when the caller is done, so they wait for the turn that ended this call's dialogue."""
    closing = next((played for played in tape.steps if played.decision and played.action.step == step), None)
    if closing is None:
        return {"transfer" if tape.ending.reason == "transferred" else "hangup": True}
    return dict(rule_for(closing.heard or "", earlier_turns, {}, tape.language)["when"])


def _line(played: PlayedStep[SayAction], from_setup: Mapping[str, str]) -> dict[str, str]:
    """What `setup` gave for this call will be another value in the next."""
    text = played.action.improvised
    for name, value in sorted(from_setup.items(), key=lambda each: -len(each[1])):
        for template in (Template(name), Template(name, in_digits=True)) if len(value) > 2 else ():
            pattern = rf"(\{{\{{.*?\}}\}})|(?<!\w){re.escape(template.written(value))}(?!\w)"
            text = re.sub(pattern, lambda found, name=str(template): found[1] or name, text)  # type: ignore[misc]
    return {"dtmf" if played.action.is_keys else "say": text}
