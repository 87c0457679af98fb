"""Hugging Face's cache and limits, and a language model's replies. The servers are scripted."""

from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from simulator.spec.config.models import LanguageModel
from simulator.spec.errors import InputError
from simulator.speech.downloads import files_from_hub
from simulator.speech.failures import ModelFailed
from simulator.speech.language_model import ask
from tests.support.vendor import vendor


@pytest.fixture
def limited_hub(tmp_path, monkeypatch):
    def download(*_, **__):
        error = OSError()
        error.response = SimpleNamespace(status_code=429)
        raise error

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return tmp_path / "models--acme--voices"


def test_a_voice_is_still_found_after_another_came_from_a_later_revision(limited_hub):
    older, newer = "a" * 40, "b" * 40
    for file, text in {
        f"snapshots/{older}/one.onnx": "",
        f"snapshots/{newer}/two.onnx": "",
        "refs/main": newer,
    }.items():
        (limited_hub / file).parent.mkdir(parents=True)
        (limited_hub / file).write_text(text)
    found = [files_from_hub("acme/voices", [file], "the voice", "") for file in ("one.onnx", "two.onnx")]
    assert [folder.name for folder in found] == [older, newer]


@pytest.mark.usefixtures("limited_hub")
def test_the_hubs_rate_limit_is_not_taken_for_a_closed_network():
    with pytest.raises(InputError, match="limits requests"):
        files_from_hub("acme/voices", ["one.onnx"], "the voice", "")


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_not_used(reason):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": "I would like to"}}
    with vendor((200, {"choices": [choice]})) as server, pytest.raises(ModelFailed, match=reason):
        ask(LanguageModel(url=server.url, model="m"), [("user", "Hello.")])
