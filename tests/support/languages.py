"""`smoke` and two batteries in a language, against the reference agent, in virtual time with Whisper."""

import json
from dataclasses import dataclass, field

from simulator.agent.behaviour import Behaviour
from simulator.agent.settings import AgentSettings, Fault
from simulator.agent.voice import render_clips
from simulator.api.options import load_scenarios
from simulator.languages import language_for
from tests.support.virtual_runs import run_scenarios

SCENARIOS = ("smoke", "batteries/barge-in", "batteries/backchannel")
FAULTS = (Fault.ONLY_PROMPTS, Fault.ONLY_STALLS)


@dataclass(frozen=True)
class LanguageTrial:
    language: str
    scenario: str
    fault: Fault | None = None
    variables: dict = field(default_factory=dict)
    voice: str = ""  # the agent's, in place of the language's own
    caller_voice: str = ""
    seed: int = 1

    def run(self, folder):
        faults = frozenset([self.fault] if self.fault else [])
        # A faulty agent never gets to a reply, so its long ones need not be rendered.
        replies = (language_for(self.language).agent.prompt,) if self.fault else ()
        settings = AgentSettings(language=self.language, voice=self.voice, faults=faults, replies=replies)
        clips, persona = render_clips(settings, 8000), None
        if self.caller_voice:
            persona = folder / "caller.json"
            persona.write_text(json.dumps({"voice": self.caller_voice, "language": self.language}))
        named = persona and str(persona)
        scenarios = load_scenarios([self.scenario], folder, self.variables, named, language=self.language)
        return run_scenarios(
            folder, scenarios, lambda _: Behaviour(settings, clips), seed=self.seed, words="all"
        ).result


def narrowed(language, scenario, *, every_murmur=False):
    """The variables that leave one call of the scenario's matrix, or one for each murmur."""
    murmur = {} if every_murmur else {"murmur": language_for(language).lines.yeah}
    return {
        "batteries/barge-in": {"moment": "1.8s", "level_db": "0", "noise": "cafe"},
        "batteries/backchannel": {"moment": "2s", **murmur},
    }.get(scenario, {})
