"""One question to a language model, and what to tell the user if it gives no usable answer."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from simulator.error_bodies import error_in
from simulator.spec.config.models import LanguageModel
from simulator.speech.failures import ModelFailed, UnusableReply, masked, without
from simulator.speech.language_model.context_window import HOW_TO_ENLARGE, TokenCount, is_an_overflow
from simulator.speech.language_model.parameters import ParameterNegotiation

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

_ADVICE = {
    401: 'Check its "api_key".',
    403: 'Check its "api_key".',
    404: 'Check its "model", and its "url", which mostly ends in /v1.',
    429: "It limits requests, or its credit is used up.",
}
_WHY_CUT_OFF = {
    "length": f"Its context may be too small. {HOW_TO_ENLARGE}",
    "content_filter": 'Choose another "model".',
}


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """In the strict form that OpenAI asks for."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_in(reply: str) -> Any:
    """The whole reply, less a code fence. Raises ValueError."""
    return json.loads(re.sub(r"\A```(json)?|```\Z", "", reply))


def ask(settings: LanguageModel, messages: Sequence[tuple[str, str]], schema: dict[str, Any] | None = None) -> str:
    """The reply to (role, text) pairs, less any reasoning. With no schema it is for a live call. Raises ModelFailed."""
    import openai

    key = settings.api_key.get_secret_value() if settings.api_key else ""
    # With no key of its own, the client would send OPENAI_API_KEY, to whichever host this is.
    client = openai.OpenAI(
        base_url=settings.url,
        api_key=key or "none",
        timeout=settings.timeout / 1000,
        max_retries=2 if schema else 1,
        default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
    )
    try:
        with client:
            completion = _negotiated(client, settings, messages, schema)
            if said := error_in(getattr(completion, "error", None)):  # as OpenRouter passes on a provider's error
                raise ModelFailed(f"it answered with an error. It said: {without([key], said)}")
            finish_reason, text = completion.choices[0].finish_reason, completion.choices[0].message.content
            count = TokenCount.of(completion)
            if count and count.is_in_doubt(messages, is_live=not schema):
                _require_room(client, settings.model, messages, count)
    except openai.APIStatusError as error:
        said = error_in(error.body).strip()
        quote = f" It said: {without([key], said)}" if said and not said.startswith("<") else ""
        if error.status_code not in _ADVICE and is_an_overflow(_complaint_in(error)):
            raise ModelFailed(f"the request does not fit in its context. {HOW_TO_ENLARGE}{quote}") from None
        advice = _ADVICE.get(error.status_code, "" if quote else "See its own log.")
        raise ModelFailed(f"it answered HTTP {error.status_code}. {advice}".rstrip() + quote) from None
    except openai.APITimeoutError:
        raise ModelFailed(f'it gave no answer within {settings.timeout / 1000:g} s. Raise its "timeout".') from None
    except openai.APIConnectionError:
        raise ModelFailed(f'{settings.url} cannot be reached. Check its "url".') from None
    except (openai.OpenAIError, AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ModelFailed('its reply is no chat completion. Check its "url", which mostly ends in /v1.') from None
    if advice := _WHY_CUT_OFF.get(str(finish_reason), ""):  # half a line would be spoken, and the agent judged on it
        raise UnusableReply(f"its reply was cut off ({finish_reason}). {advice}")
    text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", text).strip() if isinstance(text, str) else ""
    if not text:
        raise UnusableReply('its reply is empty. Choose another "model".')
    return masked([key], text)


def _complete(client: "OpenAI", model: str, messages: Sequence[tuple[str, str]], **parameters: Any) -> Any:
    chat: list[Any] = [{"role": role, "content": text} for role, text in messages]
    return client.chat.completions.create(model=model, messages=chat, **parameters)


def _negotiated(
    client: "OpenAI", settings: LanguageModel, messages: Sequence[tuple[str, str]], schema: dict[str, Any] | None
) -> Any:
    import openai

    negotiation = ParameterNegotiation(settings.url, settings.model, wants_json=bool(schema))
    while True:
        try:
            completion = _complete(client, settings.model, messages, **negotiation.choice.in_request(schema))
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if is_an_overflow(complaint := _complaint_in(error)) or not negotiation.step_down(complaint):
                raise
        else:
            negotiation.on_accepted()
            return completion


def _require_room(client: "OpenAI", model: str, messages: Sequence[tuple[str, str]], count: TokenCount) -> None:
    import openai

    try:
        has_room = count.had_room(messages, partial(_count_of, client, model))
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if is_an_overflow(_complaint_in(error)):  # a server that refuses what does not fit has cut nothing
            return
        raise
    if not has_room:
        raise ModelFailed(f"the request does not fit in its context, so the server cut it. {HOW_TO_ENLARGE}")


def _count_of(client: "OpenAI", model: str, messages: Sequence[tuple[str, str]]) -> TokenCount | None:
    import openai

    try:  # Ollama knows only max_tokens, which OpenAI's reasoning models refuse
        return TokenCount.of(_complete(client, model, messages, max_tokens=1))
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if is_an_overflow(_complaint_in(error)):
            raise
    return TokenCount.of(_complete(client, model, messages))


def _complaint_in(error: "APIStatusError") -> str:
    return f"{error.param or ''} {error.code or ''} {error_in(error.body)}"
