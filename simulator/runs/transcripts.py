"""Settles, before any call is paid for, whether the transcripts that a scenario asks for can be made."""

from collections.abc import Sequence
from dataclasses import replace

from simulator.caller.script import Action
from simulator.scoring.hearing import Rules
from simulator.spec.errors import InputError
from simulator.speech import recognition


def settle_transcripts(rules: Rules, actions: Sequence[Action], language: str | None) -> tuple[Rules, str | None]:
    """Loads the model. Without it, a run that needs words is refused, and any other goes on with a warning."""
    is_needed = rules.needs_words or any(action.checks_words for action in actions)
    if is_needed or rules.transcribe:
        try:
            recognition.prepare(language)
        except InputError as error:
            if is_needed:
                raise
            return replace(rules, transcribe=False), f"There are no transcripts: {error}"
    return rules, None
