"""All that a run's calls need, made in the rendering process before the first is dialled."""

from collections.abc import Sequence
from dataclasses import dataclass

from simulator.caller.script import Script
from simulator.runs.needs import settle_models
from simulator.runs.plan import Plan
from simulator.scoring.hearing import Rules
from simulator.spec.models import Models
from simulator.speech.render import render_script

_NOTICEABLE_DB = 1


@dataclass(frozen=True)
class Prepared:
    scripts: dict[int, Script]  # by rate
    rules: Rules
    warnings: list[str]


def prepare_all(plan: Plan, rates: Sequence[int], models: Models) -> list[Prepared]:
    prepared = []
    settled: dict[tuple[str, str | None], tuple[Rules, list[str]]] = {}
    for scenario in plan.scenarios:
        scripts = {rate: render_script(scenario, rate, models) for rate in rates}
        script = scripts[rates[0]]
        if (kind := (scenario.name, script.language)) not in settled:
            settled[kind] = settle_models(plan.rules(scenario), script.actions, script.language, models)
        rules, warnings = settled[kind]
        if (lower_db := max(each.turned_down_db for each in scripts.values())) >= _NOTICEABLE_DB:
            warnings = [
                *warnings,
                f"{scenario.name}: the caller's side was turned down by {lower_db:.0f} dB, or it would clip.",
            ]
        prepared.append(Prepared(scripts, rules, warnings))
    return prepared
