"""What a transport declares. Each is an entry point in `ringtest.transports`, named after its URLs' prefix."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from simulator.spec.registry import Registry
from simulator.spec.targets.base import Target


@dataclass(frozen=True)
class MediaNeeds:
    """What a call asks of its media process. Only calls with equal needs share one."""

    modules: tuple[str, ...]  # imported before any call, since an import would hold up the audio of the others
    usual_calls: int = 8  # how many one core is taken to carry, until that has been measured
    sdk: str | None = None  # names native code that can crash the process. Each call then has a process to itself.
    event_loop: bool = True  # without one, the wire polls its own socket on each tick
    plugin: str = ""  # ringtest fills this in, so that a plugin has its own processes, and messages can name it


@dataclass(frozen=True)
class Transport:
    """One way to reach an agent.

    `dial` is `async def dial(target, dialling) -> Leg`. Given as "module:function", it is imported at the first call,
    so that reading a config file does not wait for its libraries.
    """

    about: str  # one line, for `ringtest list`
    target: type[Target]
    dial: Callable[[Any, Any], Awaitable[Any]] | str
    media: MediaNeeds | Callable[[Any], MediaNeeds]  # a function of the target, where its options decide

    def __post_init__(self) -> None:
        if not (isinstance(self.target, type) and issubclass(self.target, Target)):
            raise TypeError("a transport's target must be a subclass of simulator.plugins.Target")

    @property
    def models(self) -> tuple[type[Target], ...]:
        return *self.target.alternatives, self.target


TRANSPORTS = Registry("ringtest.transports", "transport", Transport)
