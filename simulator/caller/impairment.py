"""The seeded fate of each frame that the caller sends over a bad network."""

import random

from simulator.spec.scenario.network import Network


class Impairment:
    def __init__(self, network: Network, seed: int) -> None:
        self._loss = network.loss
        self._jitter_ns = network.jitter * 1e6
        self._chance = random.Random(f"network {seed}")

    def next_hold_ns(self) -> int | None:
        """How long the next frame is held back, or None if it is lost."""
        is_lost, share = self._chance.random() < self._loss, self._chance.random()
        return None if is_lost else round(share * self._jitter_ns)
