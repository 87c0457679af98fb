"""The unevenness of the reference agent's timings."""

import random


class Jitter:
    def __init__(self, most_ms: float, seed: int) -> None:
        self._most_ms = most_ms
        self._random = random.Random(f"jitter {seed}")
        self._latest: dict[str, tuple[int, float]] = {}

    def off_ms(self, timing: str, occasion: int) -> float:
        """How far off a timing is. A decision is weighed at every frame, so one occasion keeps one draw."""
        if not self._most_ms:
            return 0
        if timing not in self._latest or self._latest[timing][0] != occasion:
            self._latest[timing] = occasion, self._random.uniform(-self._most_ms, self._most_ms)
        return self._latest[timing][1]
