"""All that the calls of a scenario need, made in a rendering process before they are dialled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from simulator.analysis.rules import Rules
from simulator.caller.script import Script
from simulator.dialogue.mind import Character
from simulator.redaction.gate import Gate
from simulator.runs.model_needs import improviser_in, settle_models
from simulator.spec.binding import bound, with_trial_values
from simulator.spec.dialogue import Improvise
from simulator.spec.models import Models
from simulator.spec.scenario import Scenario
from simulator.speech.render import render_script

_NOTICEABLE_DB = 1


@dataclass(frozen=True)
class Prepared:
    scenario: Scenario  # with this machine's paths
    scripts: dict[int, Script]  # by rate. With a setup hook, these only show that the scenario can be rendered.
    rules: Rules
    character: Character
    warnings: list[str]
    control_scripts: dict[int, Script] = field(default_factory=dict)
    hears_turns_out: bool = False

    @property
    def script(self) -> Script:
        return next(iter(self.scripts.values()))

    def hearing_turns_out(self) -> "Prepared":
        """If it has a turn's end to work out or a notice to wait through, and Whisper is in use anyway.

        A plugin would be paid twice.
        """
        is_open = self.script.greeting != "none" or any(action.gap_is_auto for action in self.script.actions)
        return replace(self, hears_turns_out=is_open and self.rules.transcribe and not self.rules.recogniser)


Settled = tuple[Rules, list[str]]  # with the warnings about models that cannot be had


def prepare_scenario(
    scenario: Scenario, rules: Rules, settled: Settled | None, rates: Sequence[int], models: Models
) -> tuple[Prepared, Settled]:
    """`settled` is what another of the scenario's variants has found out about the models."""
    secrets = rules.secrets
    with Gate(secrets).guarding_errors():
        whole = with_trial_values(scenario, secrets.values)
        scripts = {rate: render_script(whole, rate, models, secrets) for rate in rates}
    script = scripts[rates[0]]
    rules, warnings = settled = settled or settle_models(rules, script.actions, script.language, models)
    if (lower_db := max(each.turned_down_db for each in scripts.values())) >= _NOTICEABLE_DB:
        warnings = [
            *warnings,
            f"{scenario.name}: the caller's side was turned down by {lower_db:.0f} dB, or it would clip.",
        ]
    improviser = improviser_in(models) if any(isinstance(step, Improvise) for step in scenario.steps) else None
    character = Character(scenario.persona, models, secrets, rules.recogniser, improviser, lower_db)
    control = whole.without_overlap()
    control_scripts = {rate: render_script(control, rate, models, secrets) for rate in rates} if control else {}
    return Prepared(scenario, scripts, rules, character, warnings, control_scripts), settled


def render_for_one_call(
    scenario: Scenario, variables: Mapping[str, str], rates: Sequence[int], character: Character
) -> dict[int, Script]:
    """With what its setup hook gave. Lines that are the same in every call come from the cache."""
    whole = bound(scenario, character.secrets.values, variables)
    return {rate: render_script(whole, rate, character.models, character.secrets) for rate in rates}
