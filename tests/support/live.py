"""Real processes and sockets, all on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager

from tests.support.http_server import http_server

RINGTEST = [sys.executable, "-m", "simulator"]
SECRET = "whsec_" + "c2lnbmluZyBrZXkgZm9yIHRlc3Rz"
SHORT_AGENT = ["--greeting", "Hello there.", "--reply", "Very well then."]
ONE_LINE = {"turn_gap": "600ms", "steps": [{"say": "Good morning."}]}
DIALLED_ONCE = ONE_LINE | {"retries": 0}  # for tests that count dials: a call that ran late is redialled by default
TCP = socket.SOCK_STREAM


def free_port(kind=socket.SOCK_DGRAM):
    """Below the range that the system hands out, so that no other test's socket takes it meanwhile."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    while True:
        free_port.count = getattr(free_port, "count", 0) + 1
        port = 20_000 + worker % 10 * 1000 + free_port.count * 10 % 1000
        with socket.socket(socket.AF_INET, kind) as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"it never happened: {condition}"
        time.sleep(0.05)
    return result


def ringtest(*arguments, env=None, **options):
    options["env"] = os.environ | (env or {})
    return subprocess.run([*RINGTEST, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options)


def write_scenario(folder, scenario, name="call"):
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(scenario))
    return folder / f"{name}.json"


def run_json(folder, scenario, target, *options):
    options = ["--target", target, "--json", "--out", "out", "--no-transcribe", *options]
    done = ringtest("run", write_scenario(folder, scenario), *options, cwd=folder)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def recorded_seconds(folder):
    """Of each 8 kHz recording so far."""
    return [file.stat().st_size / 32_000 for file in folder.glob("**/recording.wav")]


@contextmanager
def background(command, log, stop=signal.SIGTERM, **options):
    with log.open("a") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(45)
        except subprocess.TimeoutExpired:
            process.kill()
            raise


class Agent:
    def __init__(self, process, log):
        self.process, self.log = process, log
        wait_for(lambda: "whip+" in log.read_text() or process.poll() is not None)
        for url, kind in re.findall(r"(?m)^((\w+)[+:]\S+)$", log.read_text()):
            setattr(self, kind, url)

    def count(self, text):
        return self.log.read_text().count(text)


@contextmanager
def agent(folder, *options):
    with background([*RINGTEST, "agent", "--port", 0, *options], folder / "agent.log") as process:
        yield Agent(process, folder / "agent.log")


@contextmanager
def backend(statuses=(), reply=b"{}", port=0):
    """Answers with each of the statuses in turn, and then with 200."""
    statuses, received = list(statuses), []

    def answer(request):
        received.append((dict(request.headers), request.content))
        return statuses.pop(0) if statuses else 200, reply, {"Location": "/elsewhere"}

    with http_server(answer, port) as server:
        server.received, server.statuses, server.url = received, statuses, f"{server.url}/calls"
        yield server


def write_config(folder, targets, backend_url=None, **sections):
    backends = {"scores": {"kind": "webhook", "url": backend_url, "secret": SECRET}} if backend_url else {}
    (folder / "ringtest.yaml").write_text(json.dumps({"targets": targets, "backends": backends, **sections}))


class Service:
    def __init__(self, process, port, token, log):
        self.log = log
        self.process, self.url, self._token = process, f"http://127.0.0.1:{port}", token

    def request(self, path, body=None, headers=None, method=None):
        headers = ({"Authorization": f"Bearer {self._token}"} if self._token else {}) | (headers or {})
        headers = {name: value for name, value in headers.items() if value is not None}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = opener.open(urllib.request.Request(self.url + path, data, headers, method=method), timeout=150)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            content = response.read()
        return response.status, json.loads(content) if "json" in response.headers.get("Content-Type", "") else content

    def get(self, path):
        status, reply = self.request(path)
        assert status == 200, reply
        return reply

    def logged(self, event):
        lines = (line for line in self.log.read_text().splitlines() if f'"event": "{event}"' in line)
        return [json.loads(line) for line in lines if line.endswith("}")]

    def start_run(self, **body):
        status, run = self.request("/v1/runs", {"transcribe": False} | body)
        assert status == 202, run
        return run["id"]

    def finished_run(self, run_id):
        _, run = self.request(f"/v1/runs/{run_id}?wait=140")
        assert run["status"] == "finished"
        return run


@contextmanager
def service(folder, token=None, port=None, name="service", options=(), before=()):
    port, log = port or free_port(TCP), folder / f"{name}.log"
    starts = log.read_text().count('"listening"') if log.exists() else 0
    environment = os.environ | ({"RINGTEST_API_TOKEN": token} if token else {})
    command = [*before, *RINGTEST, "serve", "--port", port, *options]
    with background(command, log, signal.SIGINT, cwd=folder, env=environment) as process:
        wait_for(lambda: log.read_text().count('"listening"') > starts or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Service(process, port, token, log)
