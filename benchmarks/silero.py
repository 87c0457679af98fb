"""The CPU time of Silero's VAD as numpy matrices, which ringtest uses, and in ONNX Runtime. One thread each."""

import time
from statistics import median
from unittest.mock import patch

import numpy as np

from simulator.audio.samples import FRAME_MS, Signal
from simulator.audio.vad import silero
from simulator.audio.vad.silero_network import load_network
from tests.support.silero_onnx import OnnxNetwork
from tests.support.sound import speech

_LINE = "We are a small and lovely old hotel near the river with nine airy rooms and a warm meal every morning."
_STREAMS, _WINDOWS, _SCORINGS, _CALL_S = (1, 10, 100, 200), 150, 9, 60


def _live_s(streams: int, signal: Signal) -> float:
    """For each stream and window. It sleeps between windows as a call does, which leaves the CPU's caches cold."""
    detector, windows, spent = silero.SileroStreams(streams), signal.reshape(-1, silero.WINDOW), []
    for step in range(_WINDOWS):
        batch = windows[(step + 7 * np.arange(streams)) % len(windows)]
        time.sleep(silero.WINDOW_MS / 1000)
        began = time.process_time()
        detector.judge(batch)
        spent.append(time.process_time() - began)
    return median(spent) / streams


def _scoring_s(signal: Signal) -> float:
    """For each window."""
    spent = []
    for _ in range(_SCORINGS):
        began = time.process_time()
        windows = len(silero.speech_probability(signal))
        spent.append(time.process_time() - began)
    return median(spent) / windows


def main() -> None:
    signal = np.resize(speech(_LINE), _CALL_S * silero.RATE)
    signal += np.random.default_rng(0).normal(0, 0.001, len(signal)).astype(np.float32)  # silence would be skipped
    cases = {f"Live, {count} at once": lambda count=count: _live_s(count, signal) for count in _STREAMS}
    cases["Scoring a recording"] = lambda: _scoring_s(signal)
    print(f"| CPU per call and {FRAME_MS} ms frame, µs | numpy | ONNX Runtime | Ratio |\n|---|---|---|---|")
    for name, measure in cases.items():
        costs_us = []
        for network in (load_network(), OnnxNetwork()):
            with patch.object(silero, "load_network", lambda network=network: network):
                costs_us.append(measure() * 1e6 * FRAME_MS / silero.WINDOW_MS)
        print(f"| {name} | {costs_us[0]:.0f} | {costs_us[1]:.0f} | {costs_us[1] / costs_us[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
