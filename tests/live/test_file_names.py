import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from simulator.audio.codecs.files import write_mono, write_recording
from simulator.spec.config.models import Models
from simulator.spec.loading.library import Library
from simulator.speech.piper import find_model
from simulator.speech.voices import PersonaVoice
from tests.support.live import ONE_LINE, SHORT_AGENT, agent, ringtest, write_scenario
from tests.support.sound import silence, speech

ODD, SHOWN = os.fsdecode(b"caf\xe9"), r"caf\xe9"
VOICE = "en_US-john-medium"
OUTPUTS = ("--json", "--no-transcribe", "--junit", f"{ODD}.xml")

any_bytes = pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / ODD).mkdir()
    monkeypatch.chdir(tmp_path / ODD)
    return Path()


def record(path):
    line, reply = speech("I would like a room."), speech("For which night would that be?")
    caller = np.concatenate([silence(0.5), line, silence(0.7), np.zeros_like(reply), silence(1)])
    answer = np.concatenate([silence(0.5), np.zeros_like(line), silence(0.7), reply, silence(1)])
    write_recording(path, caller, answer, 8000)


def passed(*arguments):
    done = ringtest(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return json.loads(done.stdout)


def names_in_the_outputs(result, out):
    suite = ElementTree.parse(f"{ODD}.xml").find("testsuite").get("name")
    assert json.dumps(SHOWN) in (out / "report.html").read_text()
    return {result["calls"][0]["scenario"], suite}


def link_as_a_cache_does(folder):
    model = find_model(VOICE)
    for suffix in ("", ".json"):
        (folder / f"blob{len(suffix)}").write_bytes(Path(f"{model}{suffix}").read_bytes())
        (folder / f"{VOICE}.onnx{suffix}").symlink_to(f"blob{len(suffix)}")


@any_bytes
def test_a_recording_whose_name_is_not_utf_8_is_scored_and_scored_again(folder):
    record(folder / f"{ODD}.wav")
    result = passed("score", f"{ODD}.wav", "--agent-channel", "right", "--out", ODD, *OUTPUTS)
    assert names_in_the_outputs(result, folder / ODD) == {SHOWN}
    assert passed("score", ODD, "--baseline", ODD, *OUTPUTS)["target"] == SHOWN


@any_bytes
def test_files_whose_names_are_not_utf_8_are_replayed(folder):
    (folder / f"{ODD}.txt").write_text("Agent: Hello.\nCaller: Good morning.")
    (made,) = passed("replay", f"{ODD}.txt", "--out", ODD, "--json")["replays"]
    assert (made["name"], made["source"], made["scenario"]) == (SHOWN, f"{SHOWN}.txt", f"{SHOWN}/scenario.yaml")
    (calls := folder / f"{ODD}s").mkdir()
    record(calls / f"{ODD}.wav")
    (calls / f"{ODD}2.wav").touch()
    options = ("--out", "all", "--json", "--keep-all", "--no-transcribe", "--agent-channel", "right")
    kept, empty = json.loads(ringtest("replay", calls, *options).stdout)["replays"]
    assert (Path(kept["scenario"]).is_file(), empty["error"]) == (True, f"{SHOWN}s/{SHOWN}2.wav: is empty")


@any_bytes
def test_a_scenario_whose_files_names_are_not_utf_8_is_run(folder):
    (own := folder / ODD).mkdir()
    link_as_a_cache_does(own)
    write_mono(own / "line.wav", [speech("Good morning.")], 8000)
    write_mono(own / f"{ODD}.wav", [np.random.default_rng(0).normal(0, 0.01, 16_000)], 8000)
    (own / "room.wav").symlink_to(f"{ODD}.wav")
    write_scenario(own / "personas", {"voice": f"../{VOICE}.onnx"}, ODD)
    steps = [{"say": "Good morning.", "audio": "line.wav"}, {"say": "I would like a room."}]
    write_scenario(own, ONE_LINE | {"steps": steps, "noise": {"bed": "room.wav", "snr_db": 40}}, ODD)
    with agent(folder, *SHORT_AGENT) as running:
        options = ("--target", running.ws, "--persona", own / "personas" / f"{ODD}.json", "--out", f"{ODD}-out")
        result = passed("run", own, *options, *OUTPUTS, "--summary", f"{ODD}.md")
    assert names_in_the_outputs(result, folder / f"{ODD}-out") == {SHOWN}
    assert (folder / f"{ODD}.md").read_text()


@pytest.mark.parametrize("name", [f"{VOICE}.onnx", "again.onnx"])
def test_a_voice_may_be_a_link_to_a_file_that_is_named_by_its_hash(tmp_path, name):
    link_as_a_cache_does(tmp_path)
    (tmp_path / "again.onnx").symlink_to(f"{VOICE}.onnx")
    persona = Library(tmp_path).persona_file(write_scenario(tmp_path, {"voice": name}))
    (said,) = PersonaVoice.of(persona, Models()).say("Good morning.", 8000)
    assert (persona.language_code, 0.5 < len(said) / 8000 < 2) == ("en", True)
