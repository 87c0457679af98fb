"""What every installed voice and recogniser must do, and the example package's too.

To test your own, install it, and name one of its English voices: RINGTEST_TEST_VOICE=acme:ann.
Vendors are a scripted endpoint, which proves our side alone.
"""

import json
import os
import re

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from simulator.analysis.options import AnalysisOptions
from simulator.audio.dsp.levels import active_level_db
from simulator.audio.dsp.pitch import voiced_semitones
from simulator.audio.samples import to_pcm
from simulator.audio.vad.silero import SPEECH, speech_probability
from simulator.scoring.checks.word_match import words_of
from simulator.spec.config.models import Models, Plugin
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB, Persona
from simulator.speech import plugins
from simulator.speech.cache import off_the_disk
from simulator.speech.lines import voiced_line
from simulator.speech.voices import prepare_voice
from tests.support.docs import PAGES
from tests.support.http_server import http_server
from tests.support.model_plugins import models_installed_from
from tests.support.packages import EXAMPLE_PLUGIN, unpack_wheel
from tests.support.sound import speech
from tests.support.vendor import KEY, vendor
from tests.support.virtual import SAY, behaviour_of, place_call

LINE, OTHER_LINE = "I would like a room for the family on Monday morning.", "Thank you very much for your time."

# For each plugin: one of its voices, and a line for it.
VOICES = {
    "piper": ("en_US-john-medium", LINE),
    "kokoro": ("kokoro:af_heart", LINE),
    "openjtalk": ("openjtalk", "月曜日の朝に家族の部屋を予約したいのですが。"),
    "livekit-agents": ("openai:alloy", LINE),
    "espeak": ("espeak:en-us", LINE),
}


@pytest.fixture(scope="module", autouse=True)
def _example_package(tmp_path_factory):
    with models_installed_from(unpack_wheel(EXAMPLE_PLUGIN, tmp_path_factory.mktemp("site-packages"))):
        yield


@pytest.fixture(
    params=[pytest.param("kokoro", marks=pytest.mark.slow), *sorted({*VOICES, *plugins.VOICES} - {"kokoro"})]
)
def say(request, program, tmp_path, monkeypatch):
    """Renders the plugin's line through an empty clip cache."""
    voice, line = VOICES.get(request.param) or (os.environ["RINGTEST_TEST_VOICE"], LINE)
    assert type(plugins.voice_named(voice, None, Models())) is plugins.VOICES.load(request.param)
    if request.param == "espeak":
        program("espeak-ng")
    with vendor((200, to_pcm(speech(LINE, 24_000)).tobytes())) as server:
        options = {"base_url": server.url, "api_key": KEY, "model": "tts-1", "response_format": "pcm"}
        models = Models(voices={"openai": Plugin(plugin="openai", options=options)})
        monkeypatch.setenv("RINGTEST_CACHE", str(tmp_path))
        prepare_voice(Persona(voice=voice), models)
        yield lambda rate=8000, **persona: voiced_line(line, Persona(voice=voice, **persona), rate, models)


def test_a_voice_gives_speech_at_the_lines_level_and_rate(say):
    narrow, wide = say().signal, say(16_000).signal
    assert 1.5 < len(narrow) / 8000 < 6
    assert len(wide) == pytest.approx(2 * len(narrow), rel=0.03)
    assert active_level_db(narrow, 8000) == pytest.approx(SPEECH_LEVEL_DB, abs=0.5)
    assert np.mean(speech_probability(narrow) > SPEECH) > 0.8


def test_a_voice_takes_the_personas_pace_and_pitch(say):
    plain, fast, low = (each.signal for each in (say(), say(pace=1.3), say(pitch_semitones=-3)))
    assert [len(plain) / len(each) for each in (fast, low)] == pytest.approx([1.3, 1], rel=0.1)
    pitches = [np.median(voiced_semitones(each, 8000)) for each in (plain, fast, low)]
    assert np.subtract(pitches[1:], pitches[0]) == pytest.approx([0, -3], abs=1)


def test_a_voice_keeps_a_secret_line_off_the_disk_and_any_other_in_the_cache(say, tmp_path):
    with off_the_disk():
        assert len(say().signal)
    assert list(tmp_path.rglob("*.npy")) == []
    first, again = say(), say()
    assert (again.path, np.array_equal(np.load(first.path), again.signal)) == (first.path, True)


@pytest.fixture(params=sorted({"whisper", plugins.LIVEKIT, "sphinx", *plugins.RECOGNISERS}))
def recogniser(request):
    """The scripted vendor tells the two lines apart by their length."""
    if request.param != plugins.LIVEKIT:
        yield Plugin(plugin=request.param)
        return
    midway_bytes = len(speech(LINE, 16_000)) + len(speech(OTHER_LINE, 16_000))

    def answer(request):
        text = LINE if len(request.body) > midway_bytes else OTHER_LINE
        return 200, json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}

    with http_server(answer) as server:
        yield Plugin(plugin="openai", options={"base_url": server.url, "api_key": KEY, "model": "whisper-1"})


def test_a_recogniser_gives_each_clip_its_own_words_in_any_order(recogniser):
    plugins.check_recogniser(recogniser, "en")
    made, clips = plugins.recogniser_named(recogniser, "en"), [speech(each, 16_000) for each in (LINE, OTHER_LINE)]
    texts = plugins.recognise(made, clips, 16_000)
    for text, line in zip(texts, (LINE, OTHER_LINE), strict=True):
        assert Levenshtein.normalized_distance(words_of(text, "en"), words_of(line, "en")) < 0.3, text
    assert plugins.recognise(made, clips[::-1], 16_000) == texts[::-1]
    assert plugins.recognise(made, [], 16_000) == []


@pytest.mark.parametrize(("wanted", "verdict"), [("very much", "pass"), ("penguin", "fail")])
def test_a_call_with_the_examples_voice_and_recogniser(tmp_path, program, wanted, verdict):
    program("espeak-ng")
    steps, agent = [SAY, {"expect": {"contains": wanted}}], behaviour_of(16_000, replies=(OTHER_LINE,))
    rules = AnalysisOptions(recogniser=Plugin(plugin="sphinx"))
    call = place_call(tmp_path, steps, agent, rate=16_000, rules=rules, persona={"voice": "espeak:en-us"})
    assert call.score.verdict == verdict
    heard = call.score.agent_speech[-1].text
    assert ("thank you very much" in heard, heard.islower()) == (True, True)  # Whisper would write a capital


def test_the_examples_say_what_they_cannot_do(program):
    program("espeak-ng")
    with pytest.raises(InputError, match=r"espeak:nowhere could not say.*does not exist"):
        voiced_line(LINE, Persona(voice="espeak:nowhere"), 8000)
    with pytest.raises(InputError, match="only English"):
        plugins.check_recogniser(Plugin(plugin="sphinx"), "de")


@pytest.mark.parametrize(("file", "base"), [("espeak.py", "(Voice)"), ("sphinx.py", "(Recogniser)")])
def test_the_manual_shows_the_examples_own_code(file, base):
    (shown,) = [code for code in re.findall(r"(?s)```python\n(.*?)```", PAGES["plugins.md"]) if base in code]
    assert shown in (EXAMPLE_PLUGIN / "ringtest_example" / file).read_text()
