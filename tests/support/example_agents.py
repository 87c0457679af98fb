"""Starts the example agents and calls them as examples/ringtest.yaml says. Their ports are fixed: use a namespace."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.far_ends.targets import ROOT
from tests.support.live import RINGTEST, background, wait_for

DEV_SERVER = {"LIVEKIT_URL": "ws://127.0.0.1:7880", "LIVEKIT_API_KEY": "devkey", "LIVEKIT_API_SECRET": "secret"}
TO_THE_COLLECTOR = dict.fromkeys(["OTEL_EXPORTER_OTLP_ENDPOINT", "FRONT_DESK_TOOLS_URL"], "http://127.0.0.1:4318")
PIPECAT_BOT = [sys.executable, "-m", "examples.pipecat_bot", "--host", "127.0.0.1"]
LIVEKIT_WORKER = [sys.executable, "-m", "examples.livekit_agent", "start", "--drain-timeout", "1"]
# Ahead of other work where the system allows it, since an agent that is starved of CPU stutters.
_PRIORITY = ["nice", "-n", "-10"] if os.geteuid() == 0 else []


@contextmanager
def started(enter, command, log, sign, environment=None):
    with background([*enter, *_PRIORITY, *command], log, cwd=ROOT, env=os.environ | (environment or {})) as process:
        wait_for(lambda: sign in log.read_text() or process.poll() is not None, 150)
        assert process.poll() is None, log.read_text()
        yield


@contextmanager
def example_agent(enter, name, folder, environment):
    """`name` is its target in examples/ringtest.yaml. The LiveKit worker joins the stand-in server."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if name == "pipecat":
            stack.enter_context(started(enter, PIPECAT_BOT, folder / "agent.log", "Uvicorn running", environment))
        else:
            server = [sys.executable, "-m", "tests.far_ends.livekit_server"]
            stack.enter_context(started(enter, server, folder / "server.log", ""))
            sign = "registered worker"
            stack.enter_context(started(enter, LIVEKIT_WORKER, folder / "agent.log", sign, DEV_SERVER | environment))
        yield


@contextmanager
def voice_page(enter, folder):
    """Serves the page that calls the Pipecat bot, and yields its target."""
    server = [sys.executable, "-um", "http.server", "--bind", "127.0.0.1", "--directory", "examples/voice_page"]
    with started(enter, server, folder / "page.log", "Serving"):
        yield {"url": "browser+http://127.0.0.1:8000/", "click": "Start call"}


def calls_to(enter, name, scenarios, out, *options):
    files = [f"examples/{scenario}.yaml" for scenario in scenarios]
    options = ["--config", "examples/ringtest.yaml", "--target", name, "--out", out, *options]
    command = [*enter, *RINGTEST, "run", *files, *options, "--json", "--no-transcribe"]
    done = subprocess.run(list(map(str, command)), cwd=ROOT, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["calls"]


def faults_of(call):
    return [finding["message"] for finding in call["findings"] if finding["is_fault"]]
