"""What a run is given, on the command line or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from simulator.api.options import GivenThresholds, checked_thresholds, duration_option, parsed_thresholds
from simulator.experiments.design import ExperimentKind
from simulator.runs.execute.pacing import dials_per_second
from simulator.runs.results.result import LoadProfile
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.python_data import DictScenario
from simulator.spec.scenario.call_language import language_option
from simulator.spec.targets import Target

HOOK_TIMEOUT = "30s"


@dataclass(frozen=True)
class RunArguments:
    scenarios: Sequence[str | DictScenario]
    target: str
    _: KW_ONLY
    repeat: int = 1
    concurrency: int = 1
    rate: float | None = None
    seed: int | None = None
    persona: str | None = None
    language: str | None = None  # as it was typed
    thresholds: GivenThresholds = ()
    baseline: Path | None = None
    out: Path | None = None
    config: Path | None = None
    transcribe: bool = True
    variables: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    ramp: str | None = None
    duration: str | None = None
    keep_audio: str = "all"
    experiment: ExperimentKind | None = None
    budget: int | None = None
    only: Sequence[str] = ()  # of probes
    against: Sequence[str] = ()  # the other targets of a comparison
    hook_timeout: str = HOOK_TIMEOUT  # for functions. A hook of the config file has its own.

    @property
    def is_load_run(self) -> bool:
        return self.ramp is not None or self.duration is not None

    @property
    def language_code(self) -> str | None:
        return language_option(self.language)

    @property
    def hook_timeout_ms(self) -> float:
        if not (timeout_ms := duration_option("hook_timeout", str(self.hook_timeout))):
            raise InputError(Problem("must be above 0", "hook_timeout"))
        return timeout_ms

    def run_options(self) -> dict[str, Any]:
        """The fields of RunOptions that a local run and a service's have in common."""
        options = {name: getattr(self, name) for name in ("repeat", "concurrency", "seed", "transcribe", "labels")}
        thresholds = parsed_thresholds if self.experiment else checked_thresholds
        return options | {"thresholds": thresholds(self.thresholds), "vars": self.variables}

    def load_profile(self, target: Target) -> LoadProfile:
        """The ramp is at least as long as it takes to dial every line once."""
        ramp_s = 0 if self.ramp is None else duration_option("--ramp", self.ramp) / 1000
        duration_s = 0 if self.duration is None else duration_option("--duration", self.duration) / 1000
        if not (ramp_s or duration_s):
            raise InputError(Problem("must be above 0", "--ramp" if self.duration is None else "--duration"))
        if self.repeat != 1:
            message = "does not go with --ramp or --duration, which dial until their time is up"
            raise InputError(Problem(message, "--repeat"))
        if target.max_calls and self.concurrency > target.max_calls:
            message = f'is above the target\'s "max_calls" of {target.max_calls}, so that load could never be reached'
            raise InputError(Problem(message, "--concurrency"))
        ramp_s = max(ramp_s, round(self.concurrency / dials_per_second(target), 3))
        return LoadProfile(concurrency=self.concurrency, ramp_s=ramp_s, duration_s=duration_s)
