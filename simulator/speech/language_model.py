"""Asks a language model behind an OpenAI-compatible endpoint."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from simulator.spec.config.models import LanguageModel
from simulator.speech.failures import ModelFailed, UnusableReply, masked, without

_ADVICE = {
    401: 'Check its "api_key".',
    403: 'Check its "api_key".',
    404: 'Check its "model", and its "url", which mostly ends in /v1.',
    429: "It limits requests, or its credit is used up.",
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
    chat = [{"role": role, "content": text} for role, text in messages]
    request: dict[str, Any] = {"model": settings.model, "messages": chat}
    as_json = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
    extras: dict[str, Any] = {"temperature": 0, "response_format": as_json} if schema else {}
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
            reply = None
            with suppress(openai.BadRequestError, openai.UnprocessableEntityError):  # not every server takes these
                reply = client.chat.completions.create(**request, **extras) if extras else None
            choice = (reply or client.chat.completions.create(**request)).choices[0]
            text = choice.message.content
    except openai.APIStatusError as error:
        said = error.body.get("message", "") if isinstance(error.body, dict) else ""
        quote = f" It said: {without([key], str(said))}" if said else ""
        advice = _ADVICE.get(error.status_code, "See its own log.")
        raise ModelFailed(f"it answered HTTP {error.status_code}. {advice}{quote}") from None
    except openai.APITimeoutError:
        raise ModelFailed(f'it gave no answer within {settings.timeout / 1000:g} s. Raise its "timeout".') from None
    except openai.APIConnectionError:
        raise ModelFailed(f'{settings.url} cannot be reached. Check its "url".') from None
    except (openai.OpenAIError, AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ModelFailed('its reply is no chat completion. Check its "url", which mostly ends in /v1.') from None
    if choice.finish_reason in ("length", "content_filter"):  # half a line would be spoken, and the agent judged on it
        raise UnusableReply(f'its reply was cut off ({choice.finish_reason}). Choose another "model".')
    text = re.sub(r"(?s)\A\s*<think>.*?</think>", "", text).strip() if isinstance(text, str) else ""
    if not text:
        raise UnusableReply('its reply is empty. Choose another "model".')
    return masked([key], text)
