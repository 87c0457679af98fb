"""Whether a call needs the collector."""

from simulator.spec.scenario.dialogue import DialogueStep
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import Cue, Expect
from simulator.spec.targets import Target
from simulator.spec.targets.hosted import ElevenLabsTarget, SpeechModel


def answers_tools_itself(target: Target) -> bool:
    """Its tool calls come down the line, and its transport answers them from the scenario's stand-ins."""
    return isinstance(target, SpeechModel | ElevenLabsTarget)


def is_sent_to_the_collector(scenario: Scenario, target: Target) -> bool:
    """Whether the user has said that the agent sends it spans or tool requests."""
    return bool(target.collector or (scenario.tools and not answers_tools_itself(target)))


def checks_tools(scenario: Scenario) -> bool:
    """Whether one of its steps goes by the agent's tool calls."""
    return any(
        (isinstance(step, Expect) and step.expect.checks_tools)
        or (isinstance(step, Cue) and step.tool)
        or (isinstance(step, DialogueStep) and step.until.tool)
        for step in scenario.steps
    )


def asks_about_the_inside(scenario: Scenario, target: Target, *, checks_heard: bool) -> bool:
    """Whether the verdict may hang on what comes to the collector just after the hang-up."""
    asks = scenario.tools or checks_tools(scenario) or checks_heard
    return bool(asks and (target.collector or not answers_tools_itself(target)))
