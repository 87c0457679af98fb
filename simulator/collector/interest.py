"""Whether a call needs the collector."""

from collections.abc import Collection

from simulator.scoring.metrics.hearing import heard_word_error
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


def asks_about_the_inside(scenario: Scenario, target: Target, thresholded: Collection[str]) -> bool:
    """Whether the verdict may hang on what comes to the collector just after the hang-up."""
    checks = [step.expect for step in scenario.steps if isinstance(step, Expect)]
    has_a_check = any(each.checks_tools or each.heard for each in checks) or heard_word_error.name in thresholded
    has_a_cue = any(isinstance(step, Cue) and step.tool for step in scenario.steps)
    return bool(scenario.tools or has_a_check or has_a_cue) and bool(
        target.collector or not answers_tools_itself(target)
    )
