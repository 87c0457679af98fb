"""Silero's model as ONNX Runtime runs it: the reference for our matrices, in what they give and in what they cost."""

import numpy as np

from simulator.audio.vad.silero import RATE
from simulator.audio.vad.silero_network import model_file


class OnnxNetwork:
    """Has the methods of SileroNetwork. ONNX Runtime runs all layers at once, so `step` does all the work."""

    def __init__(self):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model_file(), options, providers=["CPUExecutionProvider"])

    def features(self, windows):
        return windows

    def step(self, features, state):
        inputs = {"input": features, "state": np.ascontiguousarray(state), "sr": np.array(RATE, np.int64)}
        output, state[:] = self._session.run(None, inputs)
        return output[:, 0]
