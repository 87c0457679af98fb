"""Which calls lose their audio under `--keep-audio failing`."""

from contextlib import suppress
from pathlib import Path

from simulator.runs.plan.plan import Plan
from simulator.runs.results.baseline import least_changes_for_the_worse
from simulator.runs.results.breaches import Limit, breach_by, breaches_by_call
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import CallResult, RunResult, ThresholdResult
from simulator.tape.tape import LADDER_FILE, OBSERVATIONS_FILE, RECORDING_FILE, TAPE_FILE


class AudioKeeper:
    """Only the run's end shows whether a limit fails. Until then, a call that is beyond one keeps its audio."""

    def __init__(self, plan: Plan, baseline: RunResult | None) -> None:
        self._keeps_all = plan.keeps_all_audio
        self._limits: list[Limit] = []
        if not self._keeps_all:
            by_scenario = {None: plan.options.thresholds} | {name: own.thresholds for name, own in plan.terms.items()}
            self._limits += (
                ThresholdResult(scenario=scenario, metric=metric, rule=rule, value=None, verdict="fail", count=0)
                for scenario, thresholds in by_scenario.items()
                for metric, rules in thresholds.items()
                for rule in rules
            )
            self._limits += least_changes_for_the_worse(baseline) if baseline else ()

    def may_drop(self, call: CallResult) -> bool:
        """While the run goes on."""
        return not self._keeps_all and is_clean(call) and not any(breach_by(call, each) for each in self._limits)

    def left_to_drop(self, result: RunResult) -> list[CallResult]:
        if self._keeps_all:
            return []
        breaches = breaches_by_call(result)
        return [call for call in result.calls if call.recording and is_clean(call) and call.id not in breaches]


def is_clean(call: CallResult) -> bool:
    """It passed with no finding, and every backend has had it."""
    is_delivered = all(each.status in ("delivered", "skipped") for each in call.deliveries.values())
    return call.verdict == "pass" and not call.findings and is_delivered


def delete_audio(run_folder: Path, call: CallResult) -> None:
    folder = run_folder / call_path(call.id)
    with suppress(OSError):
        for name in (RECORDING_FILE, TAPE_FILE, LADDER_FILE, OBSERVATIONS_FILE):
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()
