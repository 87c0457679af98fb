"""Kokoro, and Piper's speakers."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.scenario.persona import Persona
from simulator.speech import kokoro, piper
from simulator.speech.cache import off_the_disk
from simulator.speech.kokoro import Kokoro
from simulator.speech.lines import voiced_line
from simulator.speech.voices import PersonaVoice, prepare_voice
from tests.support.virtual import scenario_of

# ruff: noqa: RUF001


@pytest.fixture
def voices(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGTEST_VOICES", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("voice", "language", "text", "phonemes"),
    [
        ("af_heart", None, "Go later. Which town?", ["ɡˌO lˈATəɹ.", "wˌɪʧ tˈWn?"]),
        ("bf_emma", "en", "Go later.", ["ɡˌQ lˈAtə."]),
        ("bf_emma", None, "Uh-huh.", ["ɑhˈɑ."]),
        ("ef_dora", "en", "Go later.", ["ɡˌO lˈATəɹ."]),
        ("ef_dora", None, "Gracias.", ["ɡɾˈaθjas."]),
        ("ef_dora", "es-MX", "Gracias.", ["ɡɾˈasjas."]),
        ("hf_alpha", None, "ठीक है।", ["ʈʰˈiːk hɛː."]),
        ("jf_alpha", None, "はい、月曜日ですか？", ["hai, ɡeʦɨjoːbʲi desɨ ka?"]),
    ],
)
def test_kokoro_gets_the_symbols_that_it_was_trained_on(voice, language, text, phonemes):
    assert Kokoro("kokoro", voice, language, {})._phonemes(text) == phonemes


def test_a_kokoro_voice_speaks_its_own_language_unless_the_persona_names_another():
    personas = [{"voice": "kokoro:pf_dora"}, {"voice": "kokoro:pf_dora", "language": "en"}, {"voice": "kokoro:mine"}]
    assert [Persona(**each).language_code for each in personas] == ["pt", "en", None]


@pytest.mark.parametrize(
    ("persona", "message"),
    [
        ({"voice": "kokoro:af_hart"}, 'Did you mean "af_heart"'),
        ({"voice": "kokoro:af_cut"}, "af_cut.bin: is not a Kokoro voice"),
        ({"voice": "kokoro:af_whole", "language": "xx"}, 'cannot speak "xx"'),
        ({"voice": "kokoro:af_whole", "language": "zh"}, "cannot speak Chinese"),
    ],
)
def test_a_kokoro_voice_that_cannot_be_used_says_why(voices, persona, message):
    (voices / "af_cut.bin").write_bytes(bytes(1000))
    (voices / "af_whole.bin").write_bytes(bytes(522_240))
    with pytest.raises(InputError, match=message):
        prepare_voice(Persona(**persona), Models())


def test_a_kokoro_voices_clips_are_keyed_by_what_its_file_holds(voices):
    keys = []
    for value in (0, 0, 1):
        np.full(510 * 256, value, "<f4").tofile(voices / "af_heart.bin")
        keys.append(PersonaVoice.of(Persona(voice="kokoro:af_heart"), Models()).identity)
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.slow
def test_kokoro_says_a_line_the_same_each_time_and_keeps_to_the_pace():
    with off_the_disk():
        first, again, slow = (
            voiced_line("Is this the right number?", Persona(voice="kokoro:af_heart", pace=pace), 8000).signal
            for pace in (1, 1, 0.8)
        )
    assert np.array_equal(first, again)
    assert len(first) / len(slow) == pytest.approx(0.8, abs=0.1)


@pytest.mark.slow
def test_kokoros_model_can_be_in_the_voices_folder(monkeypatch, tmp_path):
    folder = kokoro.files_from_hub(kokoro._MODEL, "Kokoro", "")
    (tmp_path / "kokoro").symlink_to(folder)
    monkeypatch.setenv("RINGTEST_VOICES", str(tmp_path))
    monkeypatch.setattr(kokoro, "files_from_hub", None)
    assert kokoro._model.__wrapped__().ids["ˈ"] == 156


@pytest.fixture
def choir(voices, monkeypatch):
    """A voice of three speakers. Piper's own code runs, on a network that sings a higher note for each."""
    config = json.loads(Path(f"{piper.find_model('en_US-john-medium')}.json").read_text())
    config |= {"num_speakers": 3, "speaker_id_map": {"2": 0, "p239": 1, "3922": 2}}
    (voices / "choir.onnx.json").write_text(json.dumps(config))
    (voices / "choir.onnx").touch()

    def run(_, inputs):
        return [0.3 * np.sin(2 * np.pi * 200 * (1 + inputs["sid"][0]) * np.arange(11_025) / 22_050)[None, None]]

    monkeypatch.setattr(piper, "onnx_session", lambda _: SimpleNamespace(run=run))
    return str(voices / "choir.onnx")


def _line_of(folder, **persona):
    return voiced_line("Hello.", scenario_of([{"say": "Hello."}], folder, persona=persona).persona, 8000).signal


@pytest.mark.parametrize(("speaker", "hz"), [(None, 200), ("p239", 400), (1, 400), (3922, 600), (2, 200), (0, 200)])
def test_a_piper_speaker_is_picked_by_name_and_else_by_number(choir, tmp_path, speaker, hz):
    line = _line_of(tmp_path, voice=choir, **({} if speaker is None else {"speaker": speaker}))
    assert np.abs(np.fft.rfft(line, 8000)).argmax() == pytest.approx(hz, abs=3)


def test_a_speaker_that_the_voice_lacks_is_refused(choir, tmp_path):
    with pytest.raises(InputError, match=r'no speaker "3".*such as 2, p239, 3922, or a number from 0 to 2'):
        _line_of(tmp_path, voice=choir, speaker=3)


@pytest.mark.parametrize(
    ("voice", "message"), [("en_US-john-medium", "only one speaker"), ("kokoro:af_heart", "not Piper's")]
)
def test_so_is_a_speaker_for_a_voice_that_has_none(tmp_path, voice, message):
    with pytest.raises(InputError, match=message):
        _line_of(tmp_path, voice=voice, speaker=1)
