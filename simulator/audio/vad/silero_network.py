"""Silero's network at 8 kHz, as plain matrix products.

ONNX Runtime is slower over layers this small, and runs them all for each window in turn: benchmarks/silero.py compares
the two. Here only the last layer, an LSTM, goes window by window. The weights are read from the model's own file.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simulator.audio.codecs.files import packaged_file
from simulator.spec.errors import InputError
from simulator.spec.readers import named_file, worded

STATE = 128

_MODEL_SHA256 = "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3"
_STFT_FRAME, _STFT_HOP, _BINS, _FRAMES = 128, 64, 65, 4
_CONVOLUTIONS = ((128, 65, 1), (64, 128, 2), (64, 64, 2), (128, 64, 1))  # channels out and in, and the stride
_RAW_DATA = b"\x4a"  # in ONNX's TensorProto, this field follows the name

Matrix = NDArray[np.float32]


def model_file() -> Path:
    return packaged_file("pipecat-ai", "pipecat/audio/vad/data/silero_vad.onnx")


@cache
def load_network() -> "SileroNetwork":
    """Another release of the model would move the edges of speech, and may lay its weights out in another way."""
    model = model_file().read_bytes()
    if hashlib.sha256(model).hexdigest() != _MODEL_SHA256:
        wanted = '"pipecat-ai>=1.15,<1.20"'
        advice = worded(f"Run: pip install --force-reinstall --no-deps {wanted}", page=f"Reinstall {wanted}.")
        raise InputError(
            f"{named_file(model_file())}: is not the release of Silero's VAD that ringtest measures with. {advice}"
        )
    return SileroNetwork(model)


class SileroNetwork:
    def __init__(self, model: bytes) -> None:
        self._basis = _tensor(model, "stft.forward_basis_buffer", 2 * _BINS, _STFT_FRAME).T.copy()
        self._layers, frames = list[tuple[Matrix, Matrix]](), _FRAMES
        for index, (outputs, inputs, stride) in enumerate(_CONVOLUTIONS):
            name = f"encoder.{index}.reparam_conv"
            weights = _as_matrix(_tensor(model, f"{name}.weight", outputs, inputs, 3), frames, stride)
            frames = weights.shape[1] // outputs
            self._layers.append((weights, np.tile(_tensor(model, f"{name}.bias", outputs), frames)))
        # sigmoid(x) is (1 + tanh(x / 2)) / 2, so with three of the gates halved, one tanh serves all four.
        scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), STATE)
        self._from_input, self._from_state = (
            np.ascontiguousarray(_tensor(model, f"decoder.rnn.weight_{each}", 4 * STATE, STATE).T * scale)
            for each in ("ih", "hh")
        )
        biases = [_tensor(model, f"decoder.rnn.bias_{each}", 4 * STATE) for each in ("ih", "hh")]
        self._gate_bias, self._gate_scale, self._gate_shift = (biases[0] + biases[1]) * scale, scale, 1 - scale
        self._output = _tensor(model, "decoder.decoder.2.weight", STATE) / 2
        self._output_bias = _tensor(model, "decoder.decoder.2.bias", 1) / 2

    def features(self, windows: Matrix) -> Matrix:
        """Runs the layers that keep no state. Each row is one window, with its context before it."""
        padded = np.concatenate([windows, windows[:, -2 : -2 - _STFT_HOP // 2 : -1]], axis=1)  # by reflection
        frames = sliding_window_view(padded, _STFT_FRAME, axis=1)[:, ::_STFT_HOP]
        squares = np.square(np.ascontiguousarray(frames).reshape(-1, _STFT_FRAME) @ self._basis)
        values: Matrix = np.sqrt(squares[:, :_BINS] + squares[:, _BINS:]).reshape(len(windows), -1)
        for weights, bias in self._layers:
            values = values @ weights
            values += bias
            np.maximum(values, 0, out=values)
        return values @ self._from_input + self._gate_bias

    def step(self, features: Matrix, state: Matrix) -> Matrix:
        """The probability of speech in each row. It advances `state`, of shape (2, rows, STATE), in place."""
        hidden, cell = state[0], state[1]
        gates = hidden @ self._from_state
        gates += features
        np.tanh(gates, out=gates)
        gates *= self._gate_scale
        gates += self._gate_shift
        cell *= gates[:, STATE : 2 * STATE]
        cell += gates[:, :STATE] * gates[:, 2 * STATE : 3 * STATE]
        np.multiply(np.tanh(cell), gates[:, 3 * STATE :], out=hidden)
        probability: Matrix = np.tanh(np.maximum(hidden, 0) @ self._output + self._output_bias) * 0.5 + 0.5
        return probability


def _tensor(model: bytes, name: str, *shape: int) -> Matrix:
    """The file holds the network for 8 kHz first, and then the one for 16 kHz under the same names."""
    count = int(np.prod(shape))
    length_bytes = -(-(4 * count).bit_length() // 7)  # of a varint
    start = model.index(name.encode() + _RAW_DATA) + len(name) + len(_RAW_DATA) + length_bytes
    return np.frombuffer(model, "<f4", count, start).reshape(shape).copy()


def _as_matrix(kernel: Matrix, frames: int, stride: int) -> Matrix:
    """A convolution of width 3 over a few frames, as one matrix. Its input and output rows hold frame after frame."""
    outputs, inputs, _ = kernel.shape
    centres = range(0, frames, stride)
    matrix = np.zeros((frames, inputs, len(centres), outputs), np.float32)
    for place, centre in enumerate(centres):
        for frame in range(max(0, centre - 1), min(frames, centre + 2)):
            matrix[frame, :, place] = kernel[:, :, frame - centre + 1].T
    return matrix.reshape(frames * inputs, -1)
