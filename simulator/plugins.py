"""What a plugin may import. These names are public, and docs/plugins.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulator.caller.playout import QueuePlayout as QueuePlayout
    from simulator.spec.targets.base import Key as Key
    from simulator.spec.targets.base import Target as Target
    from simulator.spec.targets.transport import MediaNeeds as MediaNeeds
    from simulator.spec.targets.transport import Transport as Transport
    from simulator.speech.interfaces import Recogniser as Recogniser
    from simulator.speech.interfaces import Voice as Voice
    from simulator.speech.interfaces import VoiceAudio as VoiceAudio
    from simulator.tape.tape import Ending as Ending
    from simulator.tape.tape import Note as Note
    from simulator.transports.base import AsyncWireSettings as AsyncWireSettings
    from simulator.transports.base import CallFailed as CallFailed
    from simulator.transports.base import Dialling as Dialling
    from simulator.transports.base import Leg as Leg
    from simulator.transports.base import Wire as Wire
    from simulator.transports.base import samples_since as samples_since
    from simulator.transports.dialect import AudioDialect as AudioDialect
    from simulator.transports.http import Endpoint as Endpoint
    from simulator.transports.websocket.client import WebSocketLeg as WebSocketLeg

_NAMES_BY_MODULE = {
    # Every transport
    "spec.targets.transport": ("Transport", "MediaNeeds"),
    "spec.targets.base": ("Target", "Key"),
    "tape.tape": ("Ending", "Note"),
    # A transport on a WebSocket
    "transports.dialect": ("AudioDialect",),
    "transports.http": ("Endpoint",),
    "transports.websocket.client": ("WebSocketLeg",),
    # A transport with a connection of its own
    "transports.base": ("Dialling", "Leg", "CallFailed", "AsyncWireSettings", "Wire", "samples_since"),
    "caller.playout": ("QueuePlayout",),
    # A voice or a recogniser
    "speech.interfaces": ("Voice", "VoiceAudio", "Recogniser"),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that a plugin waits only for what it needs."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"simulator.{_MODULES[name]}"), name)
