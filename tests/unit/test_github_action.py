"""What the Action does before it places calls. tests/service/test_run_on_a_service.py has the calls."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from ruamel.yaml import YAML

from deploy import install, prefetch

ROOT = Path(__file__).parents[2]
STEPS = YAML(typ="safe").load(ROOT / "action.yml")["runs"]["steps"]

# Like setup-python's build outside /opt/hostedtoolcache, it starts only if it is told where its library is.
MOVED_PYTHON = f"""#!/bin/bash
[[ :$LD_LIBRARY_PATH: == *":${{0%/bin/*}}/lib:"* ]] || exit 127
exec "{sys.executable}" "$@"
"""


def set_up(folder, **variables):
    python = folder / "tool cache $(x)/bin/python"
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(MOVED_PYTHON)
    python.chmod(0o755)
    (folder / "outputs").write_text("")
    runner = {"RUNNER_TEMP": folder, "HOME": folder, "GITHUB_OUTPUT": folder / "outputs", "GITHUB_ACTION_PATH": ROOT}
    inputs = {"PYTHON": python, "EXTRAS": "", "CACHE": "true", "SERVER": ""}
    environment = {"PATH": os.environ["PATH"]} | runner | inputs | variables
    command = ["bash", ROOT / "deploy/github-action-setup.sh"]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    return done, dict(line.split("=", 1) for line in (folder / "outputs").read_text().splitlines())


def test_the_later_steps_find_pythons_library_and_no_speech_of_an_earlier_use(tmp_path):
    (left := tmp_path / "ringtest-action/speech/clips").mkdir(parents=True)
    done, outputs = set_up(tmp_path, LD_LIBRARY_PATH="/theirs")
    assert (done.returncode, outputs["caches-speech"], left.exists()) == (0, "true", False), done.stderr
    script = "source ringtest-action/variables; printenv LD_LIBRARY_PATH RINGTEST_CACHE"
    seen = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).splitlines()
    assert seen == [f"{tmp_path}/tool cache $(x)/lib:/theirs", f"{outputs['folder']}/speech"]


@pytest.mark.parametrize(
    "given", [{"SERVER": "https://ringtest.example"}, {"CACHE": "false"}, {"HF_HUB_CACHE": "/m"}, {}]
)
def test_models_are_left_alone_with_a_server_or_on_a_runner_that_has_its_own(tmp_path, given):
    if not given:
        (tmp_path / ".cache/ringtest").mkdir(parents=True)
    done, outputs = set_up(tmp_path, **given)
    assert (done.returncode, "caches-speech" in outputs) == (0, False)
    assert "CACHE" not in (tmp_path / "ringtest-action/variables").read_text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"EXTRAS": "daily, $(touch${IFS}ran)"}, "has no extra '$(touch${IFS}ran)'. It has: "),
        ({"CACHE": "no"}, "true or"),
    ],
)
def test_a_wrong_input_is_refused_by_name(tmp_path, given, message):
    done, outputs = set_up(tmp_path, **given)
    assert (bool(done.returncode), message in done.stderr, outputs) == (True, True, {})
    assert not (tmp_path / "ran").exists()


def test_no_input_is_pasted_into_a_script_and_every_script_gets_the_variables():
    setup, *later = [step["run"] for step in STEPS if "run" in step]
    assert not [script for script in (setup, *later) if "${{" in script]
    assert all(script.startswith('source "$RUNNER_TEMP/ringtest-action/variables"\n') for script in later)


def test_each_cache_is_saved_from_where_it_is_restored_and_before_anything_private_is_there():
    def places(word):
        return [place for place, step in enumerate(STEPS) if word in step.get("uses", "") + step.get("run", "")]

    restored, saved = ([STEPS[place]["with"]["path"] for place in places(each)] for each in ("/restore@", "/save@"))
    assert (restored, len(saved)) == (saved, 3)  # the paths are part of a cache's identity
    assert places("/save@")[0] < places('"$PLUGINS"')[0]
    assert places("/save@")[-1] < places("github-action.sh")[0]


def installed_with(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["install.py", *arguments])
    monkeypatch.setattr(subprocess, "run", run := Mock())
    install.main()
    command = run.call_args.args[0]
    return command[command.index(str(ROOT / "constraints.txt")) + 1 :]


def test_each_plugin_reaches_pip_as_one_word_and_never_as_an_option(monkeypatch):
    plugins = ["acme>=1; python_version > '3'", "./my plugin/$(x)*"]
    assert installed_with(monkeypatch, "plugins", "\r\n \n".join(plugins)) == plugins
    assert installed_with(monkeypatch, "ringtest", "japanese,\n daily") == [f"{ROOT}[daily,japanese]"]
    with pytest.raises(SystemExit, match="PIP_INDEX_URL") as refusal:
        installed_with(monkeypatch, "plugins", "--index-url=https://me:hush@index.example\nacme")
    assert "hush" not in str(refusal.value)


def test_the_installs_key_changes_with_all_that_goes_into_it(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "ROOT", tmp_path)
    keys = [install.cache_key([]), install.cache_key(["daily"])]
    for name in ("constraints.txt", "simulator/a.py", "scenarios/a.yaml", "simulator/__pycache__/a.pyc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1")
        keys.append(install.cache_key([]))
    assert keys.pop() == keys[-1]
    for name in ("prefix", "base_prefix", "version"):
        with monkeypatch.context() as patch:
            patch.setattr(sys, name, "another")
            keys.append(install.cache_key([]))
    assert len(set(keys)) == len(keys)


def prefetch_of(steps, variables="", **scenario):
    Path("call.json").write_text(json.dumps({"steps": steps, **scenario}))
    target = {"url": "sip:agent@127.0.0.1", "secrets": {"pin": "7391"}}
    Path("ringtest.yaml").write_text(json.dumps({"targets": {"it": target}}))
    return prefetch.prefetch_for({"SCENARIOS": "call.json\n", "TARGET": "it", "VARS": variables, "CONFIG": ""})


@pytest.mark.parametrize("defaults", [{}, {"vars": {"member": "none"}}])
def test_no_line_with_a_secret_or_a_given_value_is_in_the_cache_or_its_key(in_tmp, defaults):
    steps = [
        {"say": "Good morning."},
        {"say": "My PIN is {{secrets.pin}}."},
        {"say": "That is 7 3 9 1."},
        {"say": "I am member {{member | digits}}."},
        {"distract": {"aside": "Was it {{member}}?"}, "after": "1s"},
        {"dtmf": "5"},
    ]
    first, second = (prefetch_of(steps, f"member={member}\r\n", **defaults) for member in ("ab55", "cd66"))
    assert [line.text for line in first.lines] == ["Good morning."]
    assert first.keys() == second.keys()


def test_the_keys_follow_the_lines_the_voices_and_the_whisper_model(in_tmp, monkeypatch):
    def changed(steps, **scenario):
        return [name for name, key in prefetch_of(steps, **scenario).keys().items() if key != usual[name]]

    usual = prefetch_of(hello := [{"say": "Hello."}]).keys()
    assert changed(hello, name="another") == []
    assert changed([{"say": "Good day."}]) == ["speech"]
    assert changed(hello, persona="home-worker") == ["models", "speech"]
    monkeypatch.setenv("RINGTEST_WHISPER", "tiny")
    assert changed(hello) == ["models"]


def test_a_scenario_that_cannot_be_loaded_is_left_for_the_run_to_report(in_tmp, monkeypatch, capsys):
    for name, value in {"SCENARIOS": "::error::x", "TARGET": "sip:a@127.0.0.1", "VARS": "", "CONFIG": ""}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GITHUB_OUTPUT", "outputs")
    prefetch.main(["--keys"])
    assert (capsys.readouterr().out.startswith("The models and the speech are not"), os.listdir()) == (True, [])
