import os
import subprocess
import sys
from pathlib import Path

import pytest

SESSION = "from tests.support.silero_onnx import OnnxNetwork; OnnxNetwork()"


@pytest.mark.parametrize("code", [SESSION, "import examples, onnxruntime"])
def test_onnxruntime_makes_no_device_id_and_queues_no_report(tmp_path, code):
    """Calling disable_telemetry_events() is too late for those."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, cwd=Path(__file__).parents[2], check=True)
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == []
