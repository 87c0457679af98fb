"""ringtest: a caller simulator for voice agents. What this module exports is public; all below it is private."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulator.api.compare import compare
    from simulator.api.draft import draft
    from simulator.api.experiments import hunt, probe
    from simulator.api.finished_run import FinishedRun, RunError, RunFailed, RunInconclusive
    from simulator.api.replay import replay
    from simulator.api.run import run, run_async
    from simulator.api.score import score
    from simulator.api.show import show
    from simulator.drafts.result import DraftedSuite
    from simulator.replays.replay import Replay
    from simulator.report.shown_call import ShownCall
    from simulator.runs.execute.function_hooks import HookCall
    from simulator.runs.results.result import RunResult
    from simulator.scoring.metrics.custom import Call, Reading, metric
    from simulator.spec.errors import InputError

# onnxruntime reads this as it is imported, and would else make a device id and report to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.1.0"

__all__ = [
    "Call",
    "DraftedSuite",
    "FinishedRun",
    "HookCall",
    "InputError",
    "Reading",
    "Replay",
    "RunError",
    "RunFailed",
    "RunInconclusive",
    "RunResult",
    "ShownCall",
    "__version__",
    "compare",
    "draft",
    "hunt",
    "metric",
    "probe",
    "replay",
    "run",
    "run_async",
    "score",
    "show",
]

_HOMES = {
    "run": "api.run",
    "run_async": "api.run",
    "score": "api.score",
    "show": "api.show",
    "ShownCall": "report.shown_call",
    "probe": "api.experiments",
    "hunt": "api.experiments",
    "compare": "api.compare",
    "draft": "api.draft",
    "DraftedSuite": "drafts.result",
    "replay": "api.replay",
    "Replay": "replays.replay",
    "RunResult": "runs.results.result",
    "FinishedRun": "api.finished_run",
    "RunError": "api.finished_run",
    "RunFailed": "api.finished_run",
    "RunInconclusive": "api.finished_run",
    "HookCall": "runs.execute.function_hooks",
    "Call": "scoring.metrics.custom",
    "Reading": "scoring.metrics.custom",
    "metric": "scoring.metrics.custom",
    "InputError": "spec.errors",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `ringtest --help` and each child process stay quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
