"""A user's metric, installed as the docs describe."""

import json
import re

import pytest

from simulator.audio.codecs.files import write_recording
from tests.recorded.test_score import CALLER, track
from tests.support.live import ringtest
from tests.support.sound import speech
from tests.unit.test_docs import PAGES

DOCUMENTED = re.search(r"```python\n(.*?)```", PAGES["metrics.md"], re.DOTALL)[1]


def installed(folder, source):
    (folder / "acme-1.dist-info").mkdir()
    (folder / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (folder / "acme-1.dist-info/entry_points.txt").write_text("[ringtest.metrics]\napologies = acme:apologies\n")
    (folder / "acme.py").write_text(source)
    return {"cwd": folder, "env": {"PYTHONPATH": str(folder)}}


def score(folder, source, *options):
    caller, agent = (
        track(8, (1, speech("Where is my order?", voice=CALLER))),
        track(8, (3, speech("I am sorry about that."))),
    )
    write_recording(folder / "a.wav", caller, agent, 8000)
    return ringtest("score", "a.wav", "--agent-channel", "right", "--json", *options, **installed(folder, source))


def test_it_is_measured_and_a_threshold_can_use_it(tmp_path):
    done = score(tmp_path, DOCUMENTED, "--no-transcribe", "--threshold", "apologies: max<1")
    assert (done.returncode, json.loads(done.stdout)["metrics"]["apologies"]["max"]) == (1, 1)


def test_it_is_listed_after_the_built_in_ones(tmp_path):
    with_plugin = installed(tmp_path, DOCUMENTED)
    listed = json.loads(ringtest("list", "--json", **with_plugin).stdout)
    assert (listed["metrics"][-1]["name"], "cafe-regular" in str(listed["personas"])) == ("apologies", True)
    alone = json.loads(ringtest("list", "metrics", "--json", **with_plugin).stdout)
    assert alone == {"metrics": listed["metrics"]}


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("import nothing_of_the_kind", 2, "cannot be loaded"),
        ("def apologies(call): return []", 2, "is not a metric"),
        (DOCUMENTED.replace("simulator.Reading(", "simulator.Reading(1 / 0 + "), 3, "the metric apologies raised"),
    ],
)
def test_a_broken_one_never_lets_a_call_pass(tmp_path, source, code, message):
    done = score(tmp_path, source)
    assert (done.returncode, message in done.stderr) == (code, True)
