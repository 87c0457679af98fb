"""The reference agent speaks a language from its file, and its faults are caught there."""

from types import SimpleNamespace

import pytest

from simulator.agent.phrases import needed_phrases, speech_in
from simulator.agent.settings import AgentSettings, Fault
from simulator.agent.voice import persona_of, render_clips
from simulator.cli import agent as agent_cli
from simulator.cli.app import app
from simulator.spec.errors import InputError
from simulator.speech import hearing
from tests.support.batteries import findings_of
from tests.support.languages import LanguageTrial, narrowed
from tests.support.sound import speech


@pytest.fixture
def settings_for(monkeypatch):
    def settings_for(options):
        started = []
        monkeypatch.setattr(agent_cli, "run_agent", lambda settings, *_: started.append(settings))
        app(["agent", *options.split()], standalone_mode=False)
        return started[0]

    return settings_for


@pytest.mark.parametrize(
    ("options", "language", "voice"),
    [
        ("", "en", "en_US-ljspeech-medium"),
        ("--language Spanish", "es", "kokoro:em_alex"),
        ("--language de --voice kokoro:em_santa", "de", "kokoro:em_santa"),
        ("--voice kokoro:pm_santa", "pt", "kokoro:pm_santa"),
        ("--voice sv_SE-nst-medium", "en", "sv_SE-nst-medium"),
    ],
)
def test_the_language_picks_the_voice_or_the_voice_the_language(settings_for, options, language, voice):
    settings = settings_for(f"{options} --short-replies")
    assert (settings.language, persona_of(settings).voice) == (language, voice)
    assert settings.replies == speech_in(language).short_replies


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--language sv", 'has no words in "sv", only in en, de'),
        ("--language es --voice en_US-john-medium", 'does not speak "es"'),
        ("--language es --interview", "only English lines"),
        ("--voice openai:alloy", "must be a Piper or Kokoro voice"),
    ],
)
def test_what_it_cannot_speak_is_refused(settings_for, options, message):
    with pytest.raises(InputError, match=message):
        settings_for(options)


def test_it_renders_only_the_phrases_that_it_can_come_to_say():
    own = {"replies": ("Yes.",), "patience_ms": 0}
    assert render_clips(AgentSettings(**own), 8000).stock == {}
    assert needed_phrases(AgentSettings(language="de", lookup_ms=1, **own)) == {"filler": speech_in("de").filler}
    assert needed_phrases(AgentSettings(faults=frozenset([Fault.ONLY_PROMPTS]), **own)).keys() == {"prompt"}


@pytest.mark.slow
def test_words_that_whisper_is_stuck_on_do_not_show_an_unfinished_sentence(monkeypatch):
    said = speech("We are open on weekdays until four.")
    assert hearing.chance_of_a_full_stop(said, 0, 8000, "en") > 0.5
    read = hearing._Encoded.read

    def stuck(encoded, tokenizer):
        return SimpleNamespace(sequences_ids=[read(encoded, tokenizer).sequences_ids[0][:3] * 30])

    monkeypatch.setattr(hearing._Encoded, "read", stuck)
    assert hearing.chance_of_a_full_stop(said, 0, 8000, "en") is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "finding"), [(Fault.ONLY_PROMPTS, "It only asked"), (Fault.ONLY_STALLS, "Never answered")]
)
def test_a_spanish_agent_that_never_answers_fails_a_battery(tmp_path, fault, finding):
    """Whisper hears this agent's phrases badly: it misspells one, and in a pack it drops repeats of the other."""
    variables = narrowed("es", "batteries/barge-in")
    result = LanguageTrial("es", "batteries/barge-in", fault, variables, seed=100).run(tmp_path)
    assert (result.verdict, finding in findings_of(result)) == ("fail", True)
