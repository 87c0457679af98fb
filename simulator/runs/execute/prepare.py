"""All that the calls of a scenario need, made in a rendering process before they are dialled."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from simulator.analysis.options import AnalysisOptions
from simulator.caller.script import Script
from simulator.dialogue.policy import CallerProfile
from simulator.redaction.gate import Gate
from simulator.runs.plan.estimate import estimate_seconds
from simulator.runs.plan.model_needs import improviser_in, settle_models
from simulator.spec.config.models import Models
from simulator.spec.scenario.binding import bound, with_stand_in_values
from simulator.spec.scenario.dialogue import Improvise
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets
from simulator.speech.render import render_script
from simulator.tape.actions import expects

_NOTICEABLE_DB = 1


@dataclass(frozen=True)
class Prepared:
    scenario: Scenario  # with this machine's paths
    scripts: dict[int, Script]  # by rate. With a setup hook, these only show that the scenario can be rendered.
    analysis: AnalysisOptions
    profile: CallerProfile
    warnings: list[str]
    control_scripts: dict[int, Script] = field(default_factory=dict)
    hears_turns_out: bool = False
    failure: str | None = None  # why it has no scripts, so that its calls are errors and are not dialled

    @property
    def script(self) -> Script:
        return next(iter(self.scripts.values()))

    @property
    def checks_heard(self) -> bool:
        """Whether a check or a threshold goes by the agent's own transcript."""
        return expects(self.script.actions, "heard") or self.analysis.needs_heard

    def hearing_turns_out(self) -> "Prepared":
        """Turns on live transcription if the caller must find a turn's end or wait through a notice.

        That is done only if Whisper is in use anyway. A recogniser plugin would be paid twice.
        """
        is_open = self.script.greeting != "none" or any(action.gap_is_auto for action in self.script.actions)
        return replace(self, hears_turns_out=is_open and self.analysis.transcribe and not self.analysis.recogniser)


Render = Callable[[Scenario, int, Models, Secrets], Script]
Settled = tuple[AnalysisOptions, list[str]]  # with the warnings about models that cannot be had


def prepare_scenario(
    scenario: Scenario,
    analysis: AnalysisOptions,
    settled: Settled | None,
    rates: Sequence[int],
    models: Models,
    render: Render = render_script,
) -> tuple[Prepared, Settled]:
    """`settled` is what another of the scenario's variants has found out about the models."""
    secrets = analysis.secrets
    with Gate(secrets).guarding_errors():
        whole = with_stand_in_values(scenario, secrets.values)
        scripts = {rate: render(whole, rate, models, secrets) for rate in rates}
    script = scripts[rates[0]]
    analysis, warnings = settled = settled or settle_models(analysis, script.actions, script.language, models)
    if (lower_db := max(each.turned_down_db for each in scripts.values())) >= _NOTICEABLE_DB:
        warning = f"{scenario.name}: the caller's side was turned down by {lower_db:.0f} dB, or it would clip."
        warnings = [*warnings, warning]
    improviser = improviser_in(models) if any(isinstance(step, Improvise) for step in scenario.steps) else None
    profile = CallerProfile(scenario.persona, models, secrets, analysis.recogniser, improviser, lower_db)
    control = whole.without_overlap()
    control_scripts = {rate: render(control, rate, models, secrets) for rate in rates} if control else {}
    return Prepared(scenario, scripts, analysis, profile, warnings, control_scripts), settled


def decode_files(scenarios: Sequence[Scenario], secrets: Secrets) -> None:
    """Raises InputError for an audio file that cannot be played."""
    with Gate(secrets).guarding_errors():
        for scenario in scenarios:
            estimate_seconds(with_stand_in_values(scenario, secrets.values))


def render_for_one_call(
    scenario: Scenario, variables: Mapping[str, str], rates: Sequence[int], profile: CallerProfile
) -> dict[int, Script]:
    """Renders with the setup hook's variables. Lines that are the same in every call come from the cache."""
    whole = bound(scenario, profile.secrets.values, variables)
    return {rate: render_script(whole, rate, profile.models, profile.secrets) for rate in rates}
