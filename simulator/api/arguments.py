"""What a run is given, on the command line or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from simulator.api.options import GivenThresholds, checked_thresholds


@dataclass(frozen=True)
class RunArguments:
    scenarios: Sequence[str]
    target: str
    _: KW_ONLY
    repeat: int = 1
    concurrency: int = 1
    rate: float | None = None
    seed: int | None = None
    persona: str | None = None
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

    @property
    def is_load_run(self) -> bool:
        return self.ramp is not None or self.duration is not None

    def run_options(self) -> dict[str, Any]:
        """The fields of RunOptions that a local run and a service's have in common."""
        options = {name: getattr(self, name) for name in ("repeat", "concurrency", "seed", "transcribe", "labels")}
        return options | {"thresholds": checked_thresholds(self.thresholds), "vars": self.variables}
