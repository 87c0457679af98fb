"""The real livekit-plugins-openai, against a scripted endpoint."""

import numpy as np
import pytest

from simulator.analysis.options import AnalysisOptions
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.audio.samples import to_pcm
from simulator.spec.config.models import Models, Plugin
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.speech.lines import voiced_line
from tests.support.live import write_config
from tests.support.requests import plan_of_request
from tests.support.sound import speech
from tests.support.vendor import KEY, REFUSAL, vendor
from tests.support.virtual import SAY, behaviour_of, place_call


def plugin_at(server, **options):
    return Plugin(plugin="openai", options={"base_url": server.url, "api_key": KEY, **options})


def said(server, **persona):
    models = Models(voices={"openai": plugin_at(server, model="tts-1", response_format="pcm")})
    return voiced_line(SAY["say"], Persona(voice="openai:alloy", **persona), 8000, models).signal


def test_a_vendors_voice_is_asked_once_and_takes_the_personas_pace_and_pitch():
    with vendor((200, to_pcm(speech(SAY["say"], 24_000)).tobytes())) as server:
        plain, fast, high = said(server), said(server, pace=1.4), said(server, pitch_semitones=3)
    ((path, body),) = [(each.path, each.body) for each in server.requests]
    assert (path, body["voice"], body["input"]) == ("/v1/audio/speech", "alloy", SAY["say"])
    assert len(plain) == pytest.approx(len(speech(SAY["say"])), rel=0.02)
    assert [len(plain) / len(each) for each in (fast, high)] == pytest.approx([1.4, 1], rel=0.04)
    pitches = [np.median(voiced_semitones(each, 8000)) for each in (plain, fast, high)]
    assert np.subtract(pitches[1:], pitches[0]) == pytest.approx([0, 3], abs=0.8)


def test_a_refused_voice_says_what_to_check_and_not_the_key():
    with (
        vendor(REFUSAL) as server,
        pytest.raises(InputError, match=r"HTTP 401.*Check the voice's name, its key") as error,
    ):
        said(server)
    assert KEY not in str(error.value)


def test_a_plugin_that_is_missing_or_has_no_key_says_so(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match="pip install livekit-plugins-no-such"):
        voiced_line("Hello.", Persona(voice="no_such:voice"), 8000)
    with pytest.raises(InputError, match=r"cannot be set up.*OPENAI_API_KEY"):
        voiced_line("Hello.", Persona(voice="openai:alloy"), 8000)


def test_a_request_may_use_only_the_plugins_that_the_config_lists(tmp_path):
    def plan(**sections):
        write_config(tmp_path, {"t": "sip:agent@127.0.0.1"}, **sections)
        body = {"target": "t", "scenarios": [{"persona": {"voice": "openai:alloy"}, "steps": [SAY]}]}
        return plan_of_request(body, tmp_path / "ringtest.yaml")

    with pytest.raises(InputError, match='only use the plugins under "voices"'):
        plan()
    assert KEY not in plan(voices={"openai": {"api_key": KEY}}).model_dump_json()


@pytest.mark.parametrize(
    ("reply", "verdict", "words"),
    [
        ((200, {"text": "A penguin."}), "pass", ""),
        ((200, {"text": "A seal."}), "fail", "A seal"),
        (REFUSAL, "error", "HTTP 401"),
    ],
)
def test_a_recogniser_gives_the_words_that_are_checked(tmp_path, reply, verdict, words):
    agent = behaviour_of(replies=("Very well then.",))
    with vendor(reply) as server:
        rules = AnalysisOptions(recogniser=plugin_at(server, model="whisper-1"))
        call = place_call(tmp_path, [SAY, {"expect": {"contains": "penguin"}}], agent, rules=rules)
    assert (call.score.verdict, words in call.messages, KEY in call.messages) == (verdict, True, False)
    assert [(each.path, b"RIFF" in each.body) for each in server.requests] == [("/v1/audio/transcriptions", True)]
