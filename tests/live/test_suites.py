"""The suites over real SIP, against the reference agent."""

import json
from contextlib import ExitStack

import pytest
from rapidfuzz.distance import Levenshtein

from tests.support import live
from tests.support.live import ringtest, write_config, write_scenario

pytestmark = pytest.mark.sweep

JAPANESE_REPLY = "日本で一番高い山は、東京の近くにあります。"  # plain words: Whisper base garbles rarer ones
REVISION = {
    "turn_gap": "900ms",
    "retries": 2,
    "steps": [
        {"say": "I would like a table on Friday."},
        {
            "interrupt": "Oh no I really meant Saturday evening.",
            "optional": True,
            "revises": {"new": "Saturday", "old": "Friday", "task": "table"},
        },
    ],
}
ONLY_WHEN_INTERRUPTED = [
    *("--greeting", "Hello there.", "--reply", "All right I will now run along our long diary for you."),
    *("--reply", "Your table is booked for Saturday.", "--interrupted-reply", "Your table is booked for Friday."),
]


def test_a_japanese_call_is_transcribed(tmp_path):
    voice = ["--voice", "openjtalk", "--greeting", "お電話ありがとうございます。", "--reply", JAPANESE_REPLY]
    item = "suites/m3/spoken/ja/single/questions-pause"
    with live.agent(tmp_path, *voice, "--response", "1.3s") as agent:
        done = ringtest("run", item, "--target", agent.sip, "--var", "turn_gap=1.5s", "--json", cwd=tmp_path)
    result = json.loads(done.stdout)
    (call,) = result["calls"]
    assert (done.returncode, [each["timing"] for each in call["trials"]]) == (0, ["passed", "passed", None, None])
    heard = "".join(each["text"] for each in call["agent_speech"] if each["start_ms"] > call["events"][0]["end_ms"])
    assert Levenshtein.normalized_similarity(heard, JAPANESE_REPLY) > 0.6, heard
    assert "not judged" in done.stderr


@pytest.mark.parametrize("is_served", [False, True])
def test_a_failed_revision_is_called_again_without_the_overlap(tmp_path, is_served):
    with live.agent(tmp_path, *ONLY_WHEN_INTERRUPTED) as agent, ExitStack() as stack:
        write_config(tmp_path, {"it": agent.sip})
        server = ["--server", stack.enter_context(live.service(tmp_path)).url] if is_served else []
        options = ["--target", "it", "--out", "out", "--json", *server]
        done = ringtest("run", write_scenario(tmp_path, REVISION), *options, cwd=tmp_path)
    (call,) = json.loads(done.stdout)["calls"]
    assert (done.returncode, call["revisions"][0]["outcome"]) == (1, "contextual_inertia"), done.stderr
    assert [each["outcome"] for each in call["control"]["revisions"]] == ["kept"], call["control"]
    assert "So the interruption caused this." in done.stderr
    files = {file.name for file in (tmp_path / "out" / "calls" / call["id"]).iterdir()}
    assert files - {"observations.json"} == {
        "recording.wav",
        "tape.json",
        "sip.txt",
        "control.wav",
        "control-tape.json",
    }
