"""What the voices that run on this machine share: the user's folder of them, and how a model is loaded."""

import os
from pathlib import Path
from typing import Any

from simulator.spec.loading.file_names import is_text


def in_voices_folder(name: str) -> Path | None:
    folder = os.environ.get("RINGTEST_VOICES")
    return file if folder and (file := Path(folder, name)).is_file() else None


def onnx_session(model: Path, threads: int = 0) -> Any:
    """With no number of threads, it takes one for each core of the host."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # live calls need those cores
    source = str(model) if is_text(str(model)) else model.read_bytes()  # onnxruntime takes only a UTF-8 path
    return onnxruntime.InferenceSession(source, options, ["CPUExecutionProvider"])
