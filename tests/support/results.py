"""Plans and calls' results that no call was placed for."""

from datetime import UTC, datetime

from simulator.runs.plan.plan import plan_run
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Event, Sample
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from tests.support.virtual import scenario_of


def plan_of(repeat, run_thresholds=None, **options):
    scenario = scenario_of(options.pop("steps", [{"interrupt": "Stop."}]), **options)
    run_options = RunOptions(repeat=repeat, thresholds=run_thresholds or {}, seed=7)
    return plan_run("t", [Loaded(scenario, Document({}))], run_options, Document({}))


def call(verdict="pass", outcome="yielded", stop_ms=300, counted=True, samples=None, **fields):
    event = Event(
        step=0, kind="interrupt", text="", due_ms=0, start_ms=0, end_ms=0, outcome=outcome, agent_stop_ms=None
    )
    measured = counted and outcome in ("yielded", "held")
    if samples is None:
        samples = [Sample(metric="stop_latency_ms", value=stop_ms, at_ms=0, step=0)] if measured else []
    identity = {
        "id": "r-1",
        "scenario": "test",
        "persona": "p",
        "seed": 1,
        "recording": None,
        "ended_at": datetime.now(UTC),
    }
    return CallResult(
        **identity | fields,
        verdict=verdict,
        end_reason="caller_hung_up",
        counted=counted,
        events=[event],
        samples=samples,
    )


def numbered(calls):
    return [each.model_copy(update={"id": f"r-{n}"}) for n, each in enumerate(calls, 1)]
