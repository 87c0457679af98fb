"""Silero's speech detector, run on many streams at once."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.audio.files import packaged_file
from simulator.audio.samples import Signal

RATE = 8000
WINDOW = 256
WINDOW_MS = 32
SPEECH = 0.5  # a probability above this starts speech
STILL_SPEECH = 0.35  # and one below this ends it

_CONTEXT = 32
_SILENT_POWER = 1e-7  # -70 dBFS, just above the idle pattern of A-law
_RESET_AFTER_WINDOWS = 30  # its state goes deaf over a long stretch without speech


@cache
def load_model() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = packaged_file("pipecat-ai", "pipecat/audio/vad/data/silero_vad.onnx")
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


class SileroStreams:
    """The detector's state, with one row for each stream."""

    def __init__(self, streams: int = 0) -> None:
        self._state = np.zeros((2, streams, 128), np.float32)
        self._context = np.zeros((streams, _CONTEXT), np.float32)
        self._idle_windows = np.zeros(streams, np.int64)

    def add(self) -> None:
        self._state = np.pad(self._state, ((0, 0), (0, 1), (0, 0)))
        self._context = np.pad(self._context, ((0, 1), (0, 0)))
        self._idle_windows = np.append(self._idle_windows, 0)

    def remove(self, row: int) -> None:
        self._state = np.delete(self._state, row, axis=1)
        self._context = np.delete(self._context, row, axis=0)
        self._idle_windows = np.delete(self._idle_windows, row)

    def judge(self, windows: Signal) -> NDArray[np.float32]:
        """The probability of speech in each row's next window. Silent rows cost nothing."""
        probability = np.zeros(len(windows), np.float32)
        rows = np.flatnonzero(np.einsum("ij,ij->i", windows, windows) > _SILENT_POWER * WINDOW)
        if len(rows):
            inputs = {
                "input": np.concatenate([self._context[rows], windows[rows]], axis=1),
                "state": np.ascontiguousarray(self._state[:, rows]),
                "sr": np.array(RATE, np.int64),
            }
            output, self._state[:, rows] = load_model().run(None, inputs)
            probability[rows] = output[:, 0]
        self._context = windows[:, -_CONTEXT:].copy()
        self._idle_windows = np.where(probability < 0.1, self._idle_windows + 1, 0)
        stale = self._idle_windows >= _RESET_AFTER_WINDOWS
        if stale.any():
            self._state[:, stale] = 0
            self._idle_windows[stale] = 0
        return probability


def speech_probability(signal: Signal) -> NDArray[np.float32]:
    """One value for each window of an 8 kHz signal."""
    windows = np.pad(signal, (0, -len(signal) % WINDOW)).reshape(-1, 1, WINDOW)
    stream = SileroStreams(1)
    return np.array([stream.judge(window)[0] for window in windows], np.float32)
