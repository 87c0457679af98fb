"""How a WebRTC call's offer reaches the far end."""

from abc import ABC, abstractmethod

from simulator.transports.http import Endpoint


class Signalling(ABC):
    """Exchanges our offer for an answer. The offer holds every ICE candidate, so none is trickled."""

    starts_slowly = False  # the far end connects first, and its agent comes afterwards
    if_no_agent_comes = ""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.session: Endpoint | None = None  # to be deleted at the end of the call

    @abstractmethod
    async def answer_to(self, offer: str) -> str:
        """Raises CallFailed."""

    def advice_on(self, answer: str) -> str:
        """What to do about an answer that is unusable, if this kind of signalling has a usual cause."""
        return ""
