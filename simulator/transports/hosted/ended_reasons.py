"""What a platform's reason for the end of a call means for the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from simulator.tape.tape import Ending

TOO_MANY_CALLS = 'Lower the concurrency, or set "max_calls" on the target.'
NO_CREDIT = "Check the account's billing."

_MAX_CHARACTERS = 300


@dataclass(frozen=True)
class EndedReasons:
    """Reasons are shell patterns. One that is not listed is a failure, so a new one never passes for a hang-up."""

    platform: str
    hang_ups: tuple[str, ...]
    transfers: tuple[str, ...]
    by_the_caller: tuple[str, ...]
    advice: Mapping[str, str]  # for the failures that the user can mend. The first that matches counts.

    def blames_the_caller(self, reason: str) -> bool:
        return _is_among(reason, *self.by_the_caller)

    def explain(self, ending: Ending) -> bool:
        """Whether that ending was made from one of the platform's reasons."""
        return ending.detail.startswith(self._opening)

    @property
    def _opening(self) -> str:
        return f"{self.platform} ended the call:"

    def ending(self, reason: str, destination: object = None, message: object = None) -> Ending:
        """`destination` and `message` are as the platform gave them, and count only if they are text."""
        detail = f"{self._opening} {_text(reason)}."
        if _is_among(reason, *self.hang_ups):
            return Ending("agent_hung_up", detail)
        if _is_among(reason, *self.transfers):
            return Ending("transferred", detail, _text(destination) or None)
        advice = next((text for pattern, text in self.advice.items() if _is_among(reason, pattern)), "")
        quote = f"It said: {said}" if (said := _text(message)) else ""
        return Ending("connection_lost", " ".join(filter(None, (detail, advice, quote))))


def _is_among(reason: str, *patterns: str) -> bool:
    return any(fnmatchcase(reason, pattern) for pattern in patterns)


def _text(value: object) -> str:
    """JSON can hold half a character."""
    return " ".join(value.split())[:_MAX_CHARACTERS].encode(errors="replace").decode() if isinstance(value, str) else ""
