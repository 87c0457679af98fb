"""A plugin that misbehaves gives an error, and never a verdict on the agent or a leak."""

import numpy as np
import pytest

from simulator.analysis.options import AnalysisOptions
from simulator.plugins import Recogniser, Voice, VoiceAudio
from simulator.spec.config.config import load_models
from simulator.spec.config.models import Models, Plugin
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.speech import plugins
from simulator.speech.cache import off_the_disk
from simulator.speech.lines import voiced_line
from tests.support.leaks import digits_heard_in, files_holding, holds
from tests.support.live import write_config
from tests.support.model_plugins import models_installed_from
from tests.support.packages import declare
from tests.support.vendor import KEY
from tests.support.virtual import SAY, behaviour_of, place_call

PIN = "4821"


def fail(error):
    raise error


class ScriptedVoice(Voice):
    def say(self, text, speed):
        return self.options["does"](text)


class ScriptedRecogniser(Recogniser):
    def transcribe(self, clips):
        return self.options["does"](clips)


@pytest.fixture(autouse=True)
def _installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    voices = {"acme": f"{__name__}:ScriptedVoice", "mixed_up": f"{__name__}:ScriptedRecogniser", "lost": "nowhere:X"}
    declare(folder, "acme", {"ringtest.voices": voices, "ringtest.recognisers": {"acme": voices["mixed_up"]}})
    with models_installed_from(folder):
        yield


def acme(does):
    return Plugin.model_construct(plugin="acme", options={"does": does, "api_key": KEY})


@pytest.mark.parametrize(
    ("does", "words"),
    [
        (lambda _: fail(OSError(f"{KEY} is refused")), "is refused"),
        (lambda _: fail(InputError(f"{KEY} has expired")), "has expired"),
        (lambda _: fail(SystemExit()), "SystemExit"),
        (lambda _: VoiceAudio([np.ones(8000, np.int16)], 8000), "floats"),
        (lambda _: VoiceAudio([np.full(8000, np.nan)], 8000), "finite"),
        (lambda _: VoiceAudio(np.ones(8000), 8000), "one-dimensional"),
        (lambda _: VoiceAudio([np.ones(8000)], 16), "sample rate"),
        (lambda _: VoiceAudio([np.zeros(8000)], 8000), "only silence"),
    ],
)
def test_a_faulty_voice_is_refused_without_its_key(does, words):
    with off_the_disk(), pytest.raises(InputError, match=words) as error:
        voiced_line("Hello.", Persona(voice="acme:ann"), 8000, Models(voices={"acme": acme(does)}))
    assert KEY not in str(error.value)


def test_a_line_in_an_error_stays_whole_so_that_its_secret_can_be_masked(monkeypatch):
    monkeypatch.setenv("CALLER_PASSWORD", "purple fox")
    models = Models(voices={"acme": acme(lambda text: fail(InputError(f'cannot say "{text}"')))})
    with off_the_disk(), pytest.raises(InputError, match="It is purple fox"):
        voiced_line("It is purple fox.", Persona(voice="acme:ann"), 8000, models)


@pytest.mark.parametrize(("name", "words"), [("mixed_up", "must be a subclass"), ("lost", "cannot be loaded")])
def test_a_plugin_that_cannot_be_loaded_names_its_package(name, words):
    with pytest.raises(InputError, match=f"of the package acme.*{words}"):
        voiced_line("Hello.", Persona(voice=f"{name}:ann"), 8000)


@pytest.mark.parametrize(
    "does",
    [
        lambda _: fail(OSError(f"{KEY} is refused")),
        lambda _: fail(SystemExit()),
        lambda _: [],
        lambda clips: [None] * len(clips),
        lambda clips: "x" * len(clips),
        lambda _: None,
    ],
)
def test_a_faulty_recogniser_is_an_error_and_no_verdict(tmp_path, does):
    steps, agent = [SAY, {"expect": {"not_contains": "well"}}], behaviour_of(replies=("Very well then.",))
    call = place_call(tmp_path, steps, agent, rules=AnalysisOptions(recogniser=acme(does)))
    assert (call.score.verdict, "acme failed" in call.messages, KEY in call.messages) == ("error", True, False)


def test_a_recogniser_cannot_change_the_recording():
    clip = np.ones(1600, np.float32)
    plugins.recognise(plugins.recogniser_named(acme(lambda clips: [clips[0].fill(0) or ""]), "en"), [clip], 16_000)
    assert clip.all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "does",
    [
        pytest.param(lambda clips: ["Thank you very much for calling us today."] * len(clips), id="mishears"),
        pytest.param(lambda _: fail(ValueError("cannot encode 'four eight two one'")), id="quotes it"),
    ],
)
def test_a_recogniser_lets_no_secret_through(tmp_path, does):
    agent = behaviour_of(replies=("I have your number as four, eight, two, one.",))
    call = place_call(tmp_path, [SAY], agent, rules=AnalysisOptions(recogniser=acme(does)), secrets={"pin": PIN})
    assert not holds(call.score.model_dump_json().encode(), PIN)
    assert (files_holding(tmp_path, PIN), digits_heard_in(call.folder / "recording.wav")) == ([], ["", ""])


def test_whisper_by_name_is_the_default_with_its_second_opinions(tmp_path):
    write_config(tmp_path, {}, recogniser="whisper")
    assert load_models(tmp_path / "ringtest.yaml").recogniser is None
    write_config(tmp_path, {}, recogniser={"plugin": "whisper", "options": {"model": "small"}})
    with pytest.raises(InputError, match="RINGTEST_WHISPER"):
        load_models(tmp_path / "ringtest.yaml")
