"""Settles, before any call is paid for, whether the transcripts and judgements that a scenario asks for can be had."""

from collections.abc import Sequence
from dataclasses import replace

from simulator.analysis.options import AnalysisOptions
from simulator.spec.config.models import LanguageModel, Models, Plugin, how_to_set, required
from simulator.spec.errors import InputError
from simulator.spec.scenario.expectation import RUBRIC_CHECKS, WORD_CHECKS
from simulator.speech import plugins, recognition
from simulator.suites import needs_a_judge
from simulator.tape.actions import Action, DialogueAction, DistractAction, cues_in, expects, only, spoken_in


def improviser_in(models: Models) -> LanguageModel | None:
    return required(models.improviser or models.judge)


def settle_models(
    analysis: AnalysisOptions, actions: Sequence[Action], language: str | None, models: Models
) -> tuple[AnalysisOptions, list[str]]:
    """A run that needs a model and has none is refused. Any other goes on without it, and with a warning."""
    warnings, spoken, no_judge = [], spoken_in(actions), how_to_set("judge")
    if expects(actions, "judge") and not required(models.judge):
        raise InputError(f'a "judge" check needs a judge, and there is none. {no_judge}')
    judge = models.judge if isinstance(models.judge, LanguageModel) else None
    if expects(actions, *RUBRIC_CHECKS):
        analysis = replace(analysis, judge=judge)
        if not analysis.judge:
            warnings.append(f'Optional "judge" checks were not judged. {models.judge or no_judge}')
    has_judged_trials = needs_a_judge(actions)
    if has_judged_trials or any(action.revises for action in spoken):
        analysis = replace(analysis, judge=judge)
        if not analysis.judge and has_judged_trials:
            warnings.append(f"The content of trials was not judged. {models.judge or no_judge}")
        elif models.judge and not analysis.judge:
            warnings.append(f"Revisions were classed by rules alone. {models.judge}")
    if expects(actions, "truthful_about"):
        analysis = replace(analysis, judge=judge)
        if models.judge and not judge:
            warnings.append(f'"truthful_about" was checked by rules alone. {models.judge}')
    is_needed = analysis.needs_words or bool(analysis.judge or analysis.secrets)
    is_needed |= expects(actions, *WORD_CHECKS, "truthful_about", "or_says", "introduces", "voicemail", "waits")
    is_needed |= any(action.trials or action.revises for action in spoken)
    is_needed |= bool(only(DialogueAction, actions) or only(DistractAction, actions))  # only words show an answer
    if any(cue.word for cue in cues_in(actions)):  # only Whisper says when a word was spoken
        recognition.prepare(language)
    plugin = required(models.recogniser) if is_needed or analysis.transcribe else models.recogniser
    if isinstance(plugin, Plugin):
        plugins.check_recogniser(plugin, language)
        return replace(analysis, recogniser=plugin), warnings
    try:
        if is_needed or analysis.transcribe:
            recognition.prepare(language)
    except InputError as error:
        if is_needed:
            raise
        return replace(analysis, transcribe=False), [*warnings, f"There are no transcripts: {error}"]
    return analysis, warnings
