"""A data set's own folders, run as they are."""

import json
import wave

import numpy as np
import pytest

from simulator.runs.plan.plan import plan_run
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import call_path
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.speech.render import render_script
from simulator.suites import items_of, scenarios_with_data_sets
from simulator.suites.datasets.aligned import write_aligned
from tests.support.data_sets import ASKED, LEAD_S, PADDING_S, RATE, write_data_sets, write_sample
from tests.support.results import call as result_of
from tests.support.virtual import behaviour_of, place_calls

INPUT = {"input.wav": (ASKED, 0, 1)}


def run(root, out, monkeypatch, stalls=None):
    monkeypatch.setattr("simulator.analysis.words.transcribe", lambda signal, rate, phrases, *_: phrases)
    loaded = scenarios_with_data_sets(Library(root), str(root))
    plan = plan_run("t", loaded, RunOptions(), Document({}))
    made = place_calls(out / "calls", [(each.scenario, behaviour_of()) for each in loaded], stalls=stalls)
    calls = []
    for index, each in enumerate(made):
        each.tape.save(each.folder)
        identity = {"id": str(index), "scenario": loaded[index].scenario.name}
        identity["recording"] = str(call_path(str(index)) / "recording.wav")
        calls.append(result_of(**identity).model_copy(update=dict(each.score)))
    result = conclude(plan, calls)
    write_aligned(result, out, items_of(loaded))
    return result


def onset_and_length_s(file):
    with wave.open(str(file)) as audio:
        assert (audio.getnchannels(), audio.getframerate()) == (1, RATE)
        pcm = np.frombuffer(audio.readframes(audio.getnframes()), "<i2")
    return np.flatnonzero(np.abs(pcm) > 60)[0] / RATE, len(pcm) / RATE


def test_each_output_is_on_its_inputs_clock_and_where_its_scorers_look(tmp_path, monkeypatch):
    end_s = write_data_sets(tmp_path / "data")
    before = sorted((tmp_path / "data").rglob("*"))
    result = run(tmp_path / "data", tmp_path / "out", monkeypatch)
    assert [(call.verdict, call.trials[0].timing) for call in result.calls] == [("pass", "passed")] * 3
    aligned = tmp_path / "out/aligned"
    direct = aligned / "direct_replay/results/inference_results/turn_taking/take_turn_with_delay/ringtest/AMI_0001"
    for folder in (direct, aligned / "candor_turn_taking/7"):
        onset_s, length_s = onset_and_length_s(folder / "output.wav")
        assert (onset_s, length_s) == (
            pytest.approx(end_s + 0.8, abs=0.01),
            pytest.approx(end_s + PADDING_S, abs=0.001),
        )
    assert (aligned / "candor_turn_taking/7/turn_taking.json").exists()
    info = json.loads((direct / "inference_info.json").read_text())
    assert info["inference"]["model_speech_segments"][0][0] == pytest.approx(end_s + 0.8, abs=0.01)
    assert (info["l3_condition"], info["instance"]["t1_end"]) == ("take_turn_with_delay", end_s)
    cued = aligned / "simulator_replay/results/respond_and_recover/ringtest/s_0002"
    lead_in, cue = json.loads((cued / "inference_info.json").read_text())["inference"]["simulator_speech_segments"]
    assert (lead_in["start"], lead_in["end"]) == (0, pytest.approx(end_s - LEAD_S, abs=0.02))
    assert cue["start"] == pytest.approx(onset_and_length_s(cued / "output.wav")[0] + 1, abs=0.03)
    assert sorted((tmp_path / "data").rglob("*")) == before


def test_a_call_in_which_we_stalled_gets_no_output(tmp_path, monkeypatch):
    write_data_sets(tmp_path / "data")
    result = run(tmp_path / "data/fdb", tmp_path / "out", monkeypatch, stalls={6000: 300})
    assert (result.verdict, list((tmp_path / "out").rglob("output.wav"))) == ("inconclusive", [])
    assert "have no output.wav" in result.warnings[-1]


@pytest.mark.parametrize(
    ("folder", "files", "trial"),
    [
        ("wait/floor_holding/1", {"metadata.json": {"clip_end": 1.5}}, "duplexact/wait/no-pause"),
        (
            "ignore/ignore_other_directed_speech_during_user_speech/1",
            {"metadata.json": {"timestamps": {"side_speech_start_s": 0.5, "side_speech_end_s": 1}}},
            "duplexact/ignore/other-directed",
        ),
        (
            "backchannel/backchannel_uncertainty/1",
            {"metadata.json": {"t_user_end": 1}},
            "duplexact/backchannel/uncertain",
        ),
        ("synthetic_user_interruption/1", {"interrupt.json": [{"timestamp": [1, 1.5]}]}, "fdb/interruption"),
        ("candor_pause_handling/1", {"pause.json": []}, "fdb/pause"),
        ("icc_backchannel/1", {"transcription.json": [{"text": "so"}]}, "fdb/backchannel"),
        ("talking_to_other/1", {"metadata.json": {}}, "fdb/unscored"),
    ],
)
def test_a_sample_gets_the_trial_of_its_folder(tmp_path, folder, files, trial):
    write_sample(tmp_path / folder, INPUT | files)
    (loaded,) = scenarios_with_data_sets(Library(tmp_path), str(tmp_path / folder))
    assert render_script(loaded.scenario, 8000).actions[0].trials[0].name == trial


@pytest.mark.parametrize(
    ("folder", "files", "words"),
    [
        ("wait/intra_sentential/1", {"metadata.json": {"pause_start": 1}}, 'needs "pause_start" and "pause_end"'),
        ("wait/intra_sentential/1", {}, "metadata.json: cannot be read"),
        ("wait/dozing/1", {"metadata.json": {}}, "unknown condition of wait"),
        ("wait/floor_holding/1", {"metadata.json": "{"}, "is not valid JSON"),
        ("wait/floor_holding/1", {"metadata.json": {"clip_end": 60}}, "its window ends at 60.00 s"),
        ("candor_turn_taking/1", {"turn_taking.json": {}}, "must be a list like"),
        ("mine/1", {"lead_in.wav": (ASKED, 0, 0), "metadata.json": {}}, "is not in ACTION/CONDITION/ID"),
    ],
)
def test_a_sample_that_cannot_be_judged_is_refused_by_name(tmp_path, folder, files, words):
    write_sample(tmp_path / folder, INPUT | files)
    with pytest.raises(InputError, match=words):
        render_script(scenarios_with_data_sets(Library(tmp_path), str(tmp_path))[0].scenario, 8000)


def test_a_scenarios_own_clip_is_no_data_set(tmp_path):
    write_sample(tmp_path / "mine", INPUT | {"call.json": {"steps": [{"say": "Hi.", "audio": "input.wav"}]}})
    assert (len(loaded := scenarios_with_data_sets(Library(tmp_path), str(tmp_path))), items_of(loaded)) == (1, {})


def test_scenarios_beside_a_data_set_are_run_too(tmp_path):
    write_sample(tmp_path / "data/pauses/1", INPUT | {"pause.json": []})
    (tmp_path / "data/manifest.json").write_text("[]")
    (tmp_path / "gate.yaml").write_text("steps: [{say: Hi.}]")
    assert [each.scenario.name for each in scenarios_with_data_sets(Library(tmp_path), str(tmp_path))] == [
        "gate",
        "pauses/1",
    ]


def test_two_samples_that_would_share_an_output_are_refused(tmp_path):
    for condition in ("enrich", "shorten"):
        files = {"lead_in.wav": (ASKED, 0, 0), "cue.wav": (ASKED, 0, 0), "metadata.json": {}}
        write_sample(tmp_path / "respond_and_recover" / condition / "1", files)
    with pytest.raises(InputError, match="the same output"):
        scenarios_with_data_sets(Library(tmp_path), str(tmp_path))
