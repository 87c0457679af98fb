"""Requests to a language model, and its replies. The servers are mocks."""

import inspect
import json
import re
from pathlib import Path
from typing import get_args

import pytest
from openai.types.shared import chat_model

from simulator.spec.config.models import LanguageModel
from simulator.speech.failures import ModelFailed
from simulator.speech.language_model import ask, object_schema
from tests.support.http_server import http_server
from tests.support.vendor import KEY, completion, vendor

SCHEMA = object_schema({"verdict": {"type": "string"}})
HELLO = [("user", "Hello.")]
ROOT = Path(__file__).parents[2]


@pytest.fixture
def asked(request):
    """Each test has a model of its own, since what a model refused is remembered."""
    return lambda server, messages=HELLO, schema=SCHEMA: ask(
        LanguageModel(url=server.url, model=request.node.name, api_key=KEY), messages, schema
    )


def chat_server(answer):
    def as_json(request):
        status, reply = answer(request.body)
        return status, json.dumps(reply).encode(), {"Content-Type": "application/json"}

    return http_server(as_json)


def parameters(body):
    return {body.get("response_format", {}).get("type"), "temperature" if "temperature" in body else None} - {None}


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_was_cut_off_is_not_used(asked, reason):
    choice = {"index": 0, "finish_reason": reason, "message": {"role": "assistant", "content": "I would like to"}}
    with vendor((200, {"choices": [choice]})) as server, pytest.raises(ModelFailed, match=reason):
        asked(server, schema=None)


NO_TEMPERATURE = {"temperature": error("Only the default (1) value is supported.", param="temperature")}
NO_SCHEMA = {"json_schema": error("This response_format type is unavailable now", param=None)}
NO_JSON_MODE = {"json_object": [error('Invalid JSON payload received. Unknown name "response_format"')]}


@pytest.mark.parametrize(
    ("refusals", "kept", "requests"),
    [
        ({}, {"json_schema", "temperature"}, [1, 1, 1]),
        (NO_TEMPERATURE, {"json_schema"}, [2, 1, 1]),
        (NO_SCHEMA, {"json_object", "temperature"}, [2, 1, 1]),
        (NO_SCHEMA | NO_JSON_MODE, {"temperature"}, [3, 1, 1]),
        (NO_SCHEMA | NO_TEMPERATURE, {"json_object"}, [3, 1, 1]),
        ({"temperature": {}}, {"json_schema"}, [2, 2, 1]),
        ({"json_schema": {}, "json_object": {}}, {"temperature"}, [3, 3, 1]),
    ],
)
def test_only_what_the_server_refuses_is_dropped_and_it_is_not_sent_again(asked, refusals, kept, requests):
    def answer(body):
        return next(((400, said) for name, said in refusals.items() if name in parameters(body)), completion("{}"))

    with chat_server(answer) as server:
        for count in requests:
            server.requests.clear()
            assert asked(server) == "{}"
            assert (parameters(server.requests[-1].body), len(server.requests)) == (kept, count)


@pytest.mark.parametrize("refused", [1, 4])
def test_a_passing_fault_or_a_refused_text_costs_later_requests_no_parameter(asked, refused):
    with vendor(*[(400, error("Filtered."))] * refused, completion("{}")) as server:
        if refused == 4:
            with pytest.raises(ModelFailed, match=r"HTTP 400\. It said: Filtered"):
                asked(server)
        asked(server)
        asked(server)
    assert parameters(server.requests[-1].body) == {"json_schema", "temperature"}


@pytest.mark.parametrize(
    "reply",
    [
        (400, [error(f"Key {KEY} is not valid.", code=400, status="INVALID_ARGUMENT")]),  # Gemini
        (404, {"error": f"Key {KEY} is not valid."}),
        (422, {"detail": [{"msg": f"Key {KEY} is not valid."}]}),
        (200, error(f"Key {KEY} is not valid.", code=502)),
    ],
)
def test_an_errors_text_is_kept_whatever_its_shape(asked, reply):
    with vendor(reply) as server, pytest.raises(ModelFailed, match=r"It said: Key \*\*\* is not valid\.$"):
        asked(server)


@pytest.mark.parametrize(
    "body",
    [
        error("request (718 tokens) exceeds the available context size (512 tokens), try increasing it", code=400),
        error("Too long for the response_format.", code="context_length_exceeded"),
        [error("The input token count (9) exceeds the maximum number of tokens allowed (8).")],
    ],
)
def test_a_request_that_is_refused_as_too_long_is_not_sent_again(asked, body):
    with vendor((400, body)) as server, pytest.raises(ModelFailed, match="LLAMA_ARG_CTX_SIZE"):
        asked(server)
    assert len(server.requests) == 1


def cutting_server(context=1024, *, to_half=False, fingerprint="fp_ollama", for_a_schema=0):
    """Drops the oldest messages, and then cuts what is left, as Ollama does. A word is a token."""

    def answer(body):
        system, *others = (len(each["content"].split()) for each in body["messages"])
        while len(others) > 1 and system + sum(others) > context:
            others.pop(0)
        count = system + sum(others)
        kept = count if count <= context else context // 2 + 2 if to_half else context
        kept += for_a_schema * ("response_format" in body)
        usage = {"prompt_tokens": kept, "completion_tokens": body.get("max_tokens", 40)}
        return 200, completion("{}")[1] | {"usage": usage, "system_fingerprint": fingerprint}

    return chat_server(answer)


def of_lengths(*words):
    return [("user" if place else "system", "ab " * count) for place, count in enumerate(words)]


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ((100, 925), {}),  # by one token
        ((100, 5000), {}),
        ((100, 925), {"to_half": True}),
        ((100, 925), {"for_a_schema": 60}),
        ((100, 900), {}),  # the reply pushes the start out
        ((100, 30, 450, 450), {}),  # a short message is dropped, which leaves room
        ((100, 925), {"fingerprint": None}),  # behind a gateway
        ((100, 5000), {"fingerprint": None, "context": 1000}),
    ],
)
def test_a_reply_to_a_request_that_the_server_cut_is_not_used(asked, words, options):
    with cutting_server(**options) as server, pytest.raises(ModelFailed, match="OLLAMA_CONTEXT_LENGTH"):
        asked(server, of_lengths(*words))


@pytest.mark.parametrize(
    ("words", "fingerprint", "schema", "requests"),
    [
        ((100, 880), "fp_ollama", SCHEMA, 2),
        ((100, 412), None, SCHEMA, 2),  # a round count by chance
        ((100, 880), None, SCHEMA, 1),
        ((100, 50, 50, 50), "fp_ollama", None, 1),  # a live call does not wait for the check
    ],
)
def test_a_request_that_fits_is_answered_and_checked_only_if_in_doubt(asked, words, fingerprint, schema, requests):
    with cutting_server(fingerprint=fingerprint) as server:
        assert asked(server, of_lengths(*words), schema) == "{}"
    assert [each.body.get("max_tokens") for each in server.requests] == [None, 1][:requests]


@pytest.mark.parametrize("fingerprint", [None, "fp_ollama"])
def test_tokens_that_the_server_adds_for_a_schema_are_not_taken_for_a_cut(asked, fingerprint):
    """OpenAI counts the schema. Ollama asks a reasoning model a second time, with its reasoning in the prompt."""
    with cutting_server(fingerprint=fingerprint, for_a_schema=60) as server:
        assert asked(server, of_lengths(100, 352)) == "{}"


def test_the_caller_does_not_speak_from_a_long_dialogue_whose_start_was_dropped(asked):
    with cutting_server(4096) as server, pytest.raises(ModelFailed, match="does not fit"):
        asked(server, of_lengths(200, *[30] * 131), None)


@pytest.mark.parametrize("refusal", ["Use 'max_completion_tokens' instead.", "It exceeds the available context size."])
def test_a_whole_request_is_not_lost_to_a_refusal_of_the_check(asked, refusal):
    def counted(tokens):
        return 200, completion("{}")[1] | {"usage": {"prompt_tokens": tokens, "completion_tokens": 5}}

    with vendor(counted(512), (400, error(refusal)), counted(525)) as server:
        assert asked(server) == "{}"


@pytest.mark.parametrize("page", ["docs/models.md", "simulator/cli/starter_files/ringtest.yaml"])
def test_the_example_judge_is_a_model_that_openais_sdk_lists_with_no_shutdown_date(page):
    (model,) = re.findall(r"api\.openai\.com/v1.*\n[# ]+model: (\S+)", (ROOT / page).read_text())
    assert model in get_args(chat_model.ChatModel)
    assert f'"{model}"' not in inspect.getsource(chat_model).partition("Deprecated values")[2]
