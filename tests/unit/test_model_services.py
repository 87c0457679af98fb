"""A language model's replies. The server is scripted."""

import pytest

from simulator.spec.config.models import LanguageModel
from simulator.speech.failures import ModelFailed
from simulator.speech.language_model import ask
from tests.support.vendor import vendor


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_not_used(reason):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": "I would like to"}}
    with vendor((200, {"choices": [choice]})) as server, pytest.raises(ModelFailed, match=reason):
        ask(LanguageModel(url=server.url, model="m"), [("user", "Hello.")])
