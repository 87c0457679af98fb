"""Where to call. A URL's prefix picks the transport, and each transport has its own options."""

import difflib
import os
import re
from typing import Any

from simulator.spec.errors import InputError, UnsetVariable, unknown
from simulator.spec.loading.document import Document
from simulator.spec.targets.base import Target, TargetContext, kind_of
from simulator.spec.targets.transport import TRANSPORTS

__all__ = ["TRANSPORTS", "Target", "TargetContext", "parse_target"]


def parse_target(document: Document, context: TargetContext | None = None) -> Target:
    """Reads a target from a URL, or from a mapping that has one.

    Raises UnsetVariable if the fault is this machine's: a variable that is not set, or a plugin that does not load.
    """
    given: Any = {"url": document.data} if isinstance(document.data, str) else document.data
    model = _model_for(given, document)
    for key in (key for key in given if key not in model.model_fields):
        if any(key in each.model_fields for other in TRANSPORTS.built_in().values() for each in other.models):
            options = ", ".join(name for name in model.model_fields if name != "url")
            message = model.hints.get(key, f"is not for this kind of target, which takes: {options}")
            raise InputError(document.problem((key,), message))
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


def _model_for(given: Any, document: Document) -> type[Target]:
    """A target has a "url" that we call, or a "listen" address that calls us."""
    if isinstance(given, dict) and "listen" not in given:
        for key in difflib.get_close_matches("listen", given, 1, 0.8):
            raise InputError(document.problem((key,), unknown("key", key, ["listen"])))
    if not isinstance(given, dict) or ("listen" in given) == isinstance(given.get("url"), str):
        raise InputError(document.problem((), 'a target is a URL, or a mapping with a "url" or else a "listen"'))
    if "listen" not in given and (fault := _fault_in(given["url"])):
        raise InputError(document.problem(("url",), fault))
    try:
        models = TRANSPORTS.load("listen" if "listen" in given else kind_of(given["url"])).models
    except InputError as error:
        raise UnsetVariable(document.problem((), str(error))) from None
    return next(model for model in models if model.is_meant_by(given))


def _fault_in(url: str) -> str | None:
    kind = kind_of(url)
    if ":" in url and kind in TRANSPORTS:
        return None
    if not TRANSPORTS.built_in():
        return f"ringtest's own entry points in {TRANSPORTS.group} are missing. Install ringtest again."
    if ":" not in url or not re.fullmatch(r"[A-Za-z-]{1,20}", kind):
        return "is not a URL. Write it like sip:agent@host:5060 or wss://host/path."
    if kind in ("http", "https"):
        return f'does not say what the agent speaks. Write "webrtc+", "whip+", "twilio+" or "browser+" before "{kind}".'
    return unknown("kind of target", kind, TRANSPORTS)
