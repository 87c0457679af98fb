"""Tells a frozen far end from a silent one, by whether it still answers pings (RFC 6455, section 5.5.2).

A healthy server may answer none, or only once it has read the audio before them. So the limit adapts to each server.
"""

from simulator.audio.samples import Samples, Span

LEAST_PATIENCE_S = 5
MOST_PATIENCE_S = 30


class Pings:
    """Time is counted in the pings that are sent, one a second, so that a stall of our own counts for nothing."""

    def __init__(self, rate: int) -> None:
        self.are_answered = False
        self.unheard_s = 0
        self.freezes: list[Span] = []
        self._rate = rate
        self._since_pong_s = 0
        self._slowest_s = 0

    @property
    def patience_s(self) -> int:
        """A server that has fallen behind may read its backlog at one go, and then nothing for as long again."""
        return min(max(LEAST_PATIENCE_S, 2 * self._slowest_s), MOST_PATIENCE_S)

    @property
    def is_frozen(self) -> bool:
        return self.are_answered and self.unheard_s >= self.patience_s

    def on_ping(self, position: Samples, *, was_heard: bool) -> None:
        """`was_heard`: since the last ping, anything at all came from it, or its audio was still playing."""
        self._since_pong_s += 1
        self.unheard_s = 0 if was_heard else self.unheard_s + 1
        if self.is_frozen:
            start = position - self.unheard_s * self._rate
            if self.freezes and self.freezes[-1].end > start:
                start = self.freezes.pop().start
            self.freezes.append(Span(start, position + self._rate))

    def on_pong(self) -> None:
        self._slowest_s = max(self._slowest_s, self._since_pong_s)
        self.are_answered, self._since_pong_s = True, 0
