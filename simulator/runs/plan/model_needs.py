"""Settles, before any call is paid for, whether the transcripts and judgements that a scenario asks for can be had."""

from collections.abc import Sequence
from dataclasses import replace

from simulator.analysis.options import AnalysisOptions
from simulator.scoring.trials.marking import DEFINITIONS
from simulator.spec.config.models import NO_JUDGE, LanguageModel, Models, Plugin, required
from simulator.spec.errors import InputError
from simulator.speech import plugins, recognition
from simulator.tape.actions import Action


def improviser_in(models: Models) -> LanguageModel | None:
    return required(models.improviser or models.judge)


def settle_models(
    rules: AnalysisOptions, actions: Sequence[Action], language: str | None, models: Models
) -> tuple[AnalysisOptions, list[str]]:
    """A run that needs a model and has none is refused. Any other goes on without it, and with a warning."""
    warnings = []
    if any(action.wants("judge") for action in actions) and not required(models.judge):
        raise InputError(f'a "judge" check needs a judge, and there is none. {NO_JUDGE}')
    if any(action.has_rubrics for action in actions):
        rules = replace(rules, judge=models.judge if isinstance(models.judge, LanguageModel) else None)
        if not rules.judge:
            warnings.append(f'Optional "judge" checks were not judged. {models.judge or NO_JUDGE}')
    has_judged_trials = any(DEFINITIONS[trial.name].rubric for action in actions for trial in action.trials)
    if has_judged_trials or any(action.revises for action in actions):
        rules = replace(rules, judge=models.judge if isinstance(models.judge, LanguageModel) else None)
        if not rules.judge and has_judged_trials:
            warnings.append(f"The content of trials was not judged. {models.judge or NO_JUDGE}")
        elif models.judge and not rules.judge:
            warnings.append(f"Revisions were classed by rules alone. {models.judge}")
    is_needed = rules.needs_words or bool(rules.judge or rules.secrets)
    is_needed |= any(action.checks_words or action.dialogue or action.is_on_trial for action in actions)
    is_needed |= any(action.kind == "distract" for action in actions)  # only words show that it was answered
    if any(action.word for action in actions):  # only Whisper says when a word was spoken
        recognition.prepare(language)
    plugin = required(models.recogniser) if is_needed or rules.transcribe else models.recogniser
    if isinstance(plugin, Plugin):
        plugins.check_recogniser(plugin, language)
        return replace(rules, recogniser=plugin), warnings
    try:
        if is_needed or rules.transcribe:
            recognition.prepare(language)
    except InputError as error:
        if is_needed:
            raise
        return replace(rules, transcribe=False), [*warnings, f"There are no transcripts: {error}"]
    return rules, warnings
