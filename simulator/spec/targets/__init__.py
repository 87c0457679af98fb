"""Where to call. A URL's scheme picks the kind of target, and each kind has its own options."""

import difflib
import os
import pkgutil
import re
from pathlib import Path
from typing import Any

from simulator.spec.errors import InputError, UnsetVariable, unknown
from simulator.spec.loading.document import Document
from simulator.spec.targets import hosted, sip, web
from simulator.spec.targets.base import Target, TargetContext

__all__ = ["KINDS", "Target", "TargetContext", "parse_target"]

# Listed and not imported, so that one new file there is all that a new carrier needs.
_CARRIERS = Path(__file__).parents[2] / "transports" / "websocket" / "carriers"

KINDS: dict[str, type[Target]] = {
    "sip": sip.SipTarget,
    "sips": sip.SipTarget,
    "retell-sip": sip.RetellSipTarget,
    "listen": sip.ListenTarget,
    "ws": web.PcmTarget,
    "wss": web.PcmTarget,
    "webrtc": web.WebRtcTarget,
    "whip": web.WhipTarget,
    "livekit": web.LiveKitTarget,
    "pipecat": web.PipecatTarget,
    **{module.name: web.CarrierTarget for module in pkgutil.iter_modules([str(_CARRIERS)])},
    "twilio": web.TwilioTarget,
    "tel": hosted.PhoneTarget,
    "vapi": hosted.VapiTarget,
    "retell": hosted.RetellTarget,
    "elevenlabs": hosted.ElevenLabsTarget,
    "bland": hosted.BlandTarget,
    "pipecat-cloud": hosted.PipecatCloudTarget,
    "openai": hosted.OpenAiTarget,
    "gemini": hosted.GeminiTarget,
}

_SIP_HINTS = {
    "transport": "goes in the address. Write it like sip:agent@host;transport=tcp.",
    "trigger": 'is for an agent that calls out. Write "listen" in place of "url".',
}


def parse_target(document: Document, context: TargetContext | None = None) -> Target:
    """From a URL, or a mapping with one. Raises UnsetVariable if it lacks only what the environment should give."""
    given: Any = {"url": document.data} if isinstance(document.data, str) else document.data
    if (
        isinstance(given, dict)
        and (close := difflib.get_close_matches("listen", given, 1, 0.8))
        and close != ["listen"]
    ):
        raise InputError(document.problem((close[0],), unknown("key", close[0], ["listen"])))
    if not isinstance(given, dict) or ("listen" in given) == isinstance(given.get("url"), str):
        raise InputError(document.problem((), 'a target is a URL, or a mapping with a "url" or else a "listen"'))
    model = sip.ListenTarget if "listen" in given else _kind_of(given["url"], document)
    for key in given:
        if key not in model.model_fields and any(key in other.model_fields for other in KINDS.values()):
            options = ", ".join(name for name in model.model_fields if name != "url")
            hint = _SIP_HINTS.get(key) if model is sip.SipTarget else None
            raise InputError(
                document.problem((key,), hint or f"is not for this kind of target, which takes: {options}")
            )
    if context and context.public_url and "public_url" in model.model_fields:
        given = {"public_url": context.public_url} | given
    found = {
        option: value
        for option, variables in model.environment.items()
        if (value := next(filter(None, map(os.environ.get, variables)), None))
    }
    options_with_values = found | given
    unset = [
        document.problem((), f'the environment variable {variables[0]} is not set, and the target has no "{option}"')
        for option, variables in model.environment.items()
        if option not in options_with_values and model.model_fields[option].is_required()
    ]
    if unset:
        raise UnsetVariable(*unset)
    return document.part(options_with_values).parse(model, context)


def _kind_of(url: str, document: Document) -> type[Target]:
    kind = re.split("[+:]", url)[0]
    if ":" not in url or not re.fullmatch(r"[A-Za-z-]{1,20}", kind):
        message = "is not a URL. Write it like sip:agent@host:5060 or wss://host/path."
    elif kind in ("http", "https"):
        message = f'does not say what the agent speaks. Write "webrtc+", "whip+" or "twilio+" before "{kind}".'
    elif kind == "listen":
        message = "is written in ringtest.yaml, like {listen: sip:0.0.0.0:5070, trigger: HOOK}."
    elif kind not in KINDS:
        message = unknown("kind of target", kind, KINDS)
    else:
        return KINDS[kind]
    raise InputError(document.problem(("url",), message))
