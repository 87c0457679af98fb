"""pytest inside pytest, with ringtest's plugin from this checkout and no other."""

import os
import subprocess
import sys

import pytest

from simulator.api.finished_run import FinishedRun
from simulator.api.run import make_ready
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Finding
from tests.support.docs import ROOT
from tests.support.results import call

PLUGIN = ["-p", "pytest_ringtest.plugin", "-p", "no:cacheprovider"]

_FINDINGS = {
    "fail": [Finding(blame="agent", at_ms=0, message="Talked on.", metric="barge_in_success", is_fault=True)],
    "inconclusive": [Finding(blame="network", at_ms=0, message="Too much was lost.")],
    "error": [Finding(blame="network", at_ms=0, message="Nobody is there.")],
}


def in_a_process(folder, *words):
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT), "COLUMNS": "120"}
    command = [sys.executable, "-m", "pytest", *PLUGIN, *words]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=200)
    return pytest.RunResult(done.returncode, done.stdout.splitlines(), done.stderr.splitlines(), 0)


def without_dialling(arguments, server):
    """In place of `place_and_wait`. The run is checked and planned, and its call gets the verdict in `about`."""
    ready = make_ready(arguments)
    calls = []
    for planned in map(ready.plan.call, range(ready.plan.size)):
        verdict = planned.scenario.about
        known = {"id": planned.id, "scenario": planned.scenario.name, "findings": _FINDINGS.get(verdict, [])}
        calls.append(call(verdict, counted=verdict in ("pass", "fail"), **known))
    ready.folder.mkdir(parents=True)
    (ready.folder / "report.html").touch()
    return FinishedRun.of(conclude(ready.plan, calls), ready.folder)
