"""The detector's fast forms give what ONNX Runtime gives."""

import numpy as np
import pytest

from simulator.audio.samples import to_signal
from simulator.audio.vad import silero, silero_network
from simulator.spec.errors import InputError
from tests.support.silero_onnx import OnnxNetwork
from tests.support.virtual import _clips


@pytest.fixture(scope="module")
def signal():
    """Speech, silences on both sides of the detector's reset, and noise that is long enough for it too."""
    clips = _clips(8000)
    noise = np.random.default_rng(1).normal(0, 300, 24_000).astype(np.int16)
    return to_signal(clips.joined(clips.greeting, 700, "filler", 2500, noise, 300, clips.replies[0], 90, "1"))


def streamed(*signals):
    streams, length = silero.SileroStreams(len(signals)), -len(signals[0]) % silero.WINDOW
    windows = np.pad(signals, ((0, 0), (0, length))).reshape(len(signals), -1, silero.WINDOW).swapaxes(0, 1)
    return np.array([streams.judge(each) for each in windows]).T


def test_the_matrices_give_the_models_own_probabilities_live_and_afterwards(signal, monkeypatch):
    later = np.roll(signal, 5000)
    live, afterwards = streamed(signal, later), silero.speech_probability(signal)
    original = OnnxNetwork()
    monkeypatch.setattr(silero, "load_network", lambda: original)
    expected = streamed(signal, later)
    assert 0.3 < np.mean(expected > silero.SPEECH) < 0.8
    assert np.abs(live - expected).max() < 1e-4
    assert np.abs(afterwards - expected[0]).max() < 1e-4
    assert np.abs(silero.speech_probability(signal) - expected[0]).max() < 1e-4


def test_another_release_of_the_model_is_refused(tmp_path, monkeypatch):
    (other := tmp_path / "silero_vad.onnx").write_bytes(silero_network.model_file().read_bytes() + b"\0")
    monkeypatch.setattr(silero_network, "model_file", lambda: other)
    with pytest.raises(InputError, match=r"not the release.*pipecat-ai"):
        silero_network.load_network.__wrapped__()


def test_an_empty_signal_has_no_windows():
    assert len(silero.speech_probability(np.zeros(0, np.float32))) == 0
