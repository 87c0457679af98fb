"""Dials a target with the transport that is registered for it."""

import traceback
from pathlib import Path
from pkgutil import resolve_name

from simulator.spec.targets import TRANSPORTS, Target
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg


def needs_of(target: Target) -> MediaNeeds:
    media = TRANSPORTS.load(target.kind).media
    return media(target) if callable(media) else media


async def dial(target: Target, dialling: Dialling) -> Leg:
    """Raises CallFailed. If it is cancelled, it first stops the far end's ringing."""
    function = TRANSPORTS.load(target.kind).dial
    try:
        leg: Leg = await (resolve_name(function) if isinstance(function, str) else function)(target, dialling)
    except CallFailed:
        raise
    except Exception as error:  # a bug in one transport ends one call
        detail = f"Dialling with {TRANSPORTS.describe(target.kind)} failed: {located(error)}."
        raise CallFailed(Ending("simulator_error", detail)) from None
    return leg


def located(error: Exception) -> str:
    """An error's type, and the line that raised it. Its text is left out, since that may hold a token."""
    if isinstance(error, ImportError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
