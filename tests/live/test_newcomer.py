"""The commands that come before a first call, and a first call with a judge."""

import json
import re

import pytest

from simulator.spec.errors import InputError
from simulator.speech import piper
from tests.support.live import SHORT_AGENT, TCP, agent, free_port, ringtest, write_config, write_scenario
from tests.support.sound import read_wav
from tests.support.vendor import KEY, REFUSAL, judgement, vendor


def test_init_writes_files_that_work_and_never_overwrites(tmp_path):
    (tmp_path / "ringtest.yaml").write_text("targets: {}\n")
    assert "kept   ringtest.yaml" in ringtest("init", cwd=tmp_path).stdout
    assert (tmp_path / "ringtest.yaml").read_text() == "targets: {}\n"
    written = re.findall(r"wrote  (.*)", ringtest("init", "new", cwd=tmp_path).stdout)
    assert [(tmp_path / file).suffix for file in written] == [".yaml"] * 3 + [".json"] * 3
    assert ringtest("check", cwd=tmp_path / "new").stdout.count("ok  ") == 3
    assert ringtest("say", "Hello there.", "--persona", "my-caller", "--phone", cwd=tmp_path / "new").returncode == 0
    audio, rate = read_wav(tmp_path / "new" / "line.wav")
    assert (rate, 1.5 < len(audio) / rate < 2.5) == (8000, True)
    assert audio[: rate // 2].std() * 5 < audio.std() < audio[: rate // 2].std() * 50  # the line, over its bed


def test_with_no_network_a_missing_voice_says_how_to_fetch_it_and_a_fetched_one_works(tmp_path):
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port(TCP)}", "HF_HUB_OFFLINE": "1"}
    scenario = write_scenario(tmp_path, {"steps": [{"say": "Good morning."}]})
    assert "HF_HUB_CACHE=" in ringtest("fetch", scenario, cwd=tmp_path).stdout
    assert ringtest("say", "A line that is new.", cwd=tmp_path, env=offline).returncode == 0
    done = ringtest("say", "Another new line.", cwd=tmp_path, env=offline | {"HF_HUB_CACHE": str(tmp_path / "hub")})
    assert (done.returncode, '"ringtest fetch"' in done.stderr, "RINGTEST_VOICES" in done.stderr) == (2, True, True)


def test_a_voice_that_babbles_is_refused(monkeypatch):
    monkeypatch.setattr(piper, "_LONGEST_LEAD_S", -0.7)
    with pytest.raises(InputError, match="only babbles"):
        piper.synthesise("Nope.", "en_US-john-medium", 1)


def test_a_rubric_is_refused_with_no_judge_and_judged_again_after_a_failure(tmp_path):
    steps = [{"say": "Good {{time}}."}, {"expect": {"judge": "It agrees."}}]
    write_scenario(tmp_path, {"turn_gap": "600ms", "matrix": {"time": ["morning", "evening"]}, "steps": steps})
    with agent(tmp_path, *SHORT_AGENT) as reference, vendor(REFUSAL, judgement("fail", "It did not.")) as judge:
        command = ("run", "call.json", "--target", reference.sip, "--var", "time=morning", "--out", "out", "--json")
        refused = ringtest(*command, cwd=tmp_path)
        assert (refused.returncode, "needs a judge" in refused.stderr, reference.count("incoming")) == (2, True, 0)
        write_config(tmp_path, {}, judge={"url": judge.url, "model": "m", "api_key": "${JUDGE_KEY}"})
        failed = ringtest(*command, cwd=tmp_path, env={"JUDGE_KEY": KEY})
        again = ringtest("score", "out", cwd=tmp_path, env={"JUDGE_KEY": KEY})
    (call,) = json.loads(failed.stdout)["calls"]
    assert (failed.returncode, call["verdict"], call["params"]) == (3, "error", {"time": "morning"})
    assert KEY not in failed.stdout + failed.stderr
    assert (again.returncode, "It did not." in again.stdout) == (1, True)
    evidence = json.loads(judge.requests[-1].body["messages"][1]["content"])["call"]
    assert [each["text"].lower()[:9] for each in evidence if each.get("under_review")] == ["very well"]
