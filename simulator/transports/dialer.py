"""Dials a target with the transport that is registered for it. A bug in a transport ends only its own calls."""

import pickle
import traceback
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from simulator.spec.readers import text_of_error
from simulator.spec.registry import OUR_PACKAGE
from simulator.spec.targets import TRANSPORTS, Target
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg


def needs_of(target: Target) -> MediaNeeds:
    media = TRANSPORTS.load(target.kind).media
    return replace(media(target) if callable(media) else media, plugin=_plugin_for(target.kind))


async def dial(target: Target, dialling: Dialling) -> Leg:
    """Raises CallFailed. If it is cancelled, it first stops the far end's ringing."""
    function = TRANSPORTS.load(target.kind).dial
    try:
        leg: Leg = await (resolve_name(function) if isinstance(function, str) else function)(target, dialling)
    except CallFailed:
        raise
    except Exception as error:
        raise CallFailed(ending_for_a_bug("Dialling", error, _plugin_for(target.kind))) from None
    try:
        pickle.dumps((leg.settings, leg.end_request))
    except Exception:
        detail = f"Dialling with {TRANSPORTS.describe(target.kind)} gave no Leg that can be pickled."
        raise CallFailed(Ending("simulator_error", detail)) from None
    return leg


def ending_for_a_bug(doing: str, error: Exception, plugin: str) -> Ending:
    """It gives the line that raised the error. The error's text is left out, since that may hold a token."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    what = f"{doing} with {plugin}" if plugin else doing
    why = text_of_error(error) if isinstance(error, ImportError) else place
    return Ending("simulator_error", f"{what} failed: {why}.")


@cache
def _plugin_for(kind: str) -> str:
    return "" if TRANSPORTS.packages(kind) == [OUR_PACKAGE] else TRANSPORTS.describe(kind)
