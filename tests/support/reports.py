"""Runs in virtual time, saved with their recordings and their report."""

from datetime import UTC, datetime

from simulator.agent.settings import AgentSettings
from simulator.api.options import checked_thresholds, load_scenarios
from simulator.report.html.report import write_report
from simulator.runs.plan.plan import plan_run
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CallResult
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from tests.support.virtual import behaviour_of, place_calls


def reported_run(folder, names, *, repeat=1, baseline=None, thresholds=(), transcribe=False, agent_for=lambda call: {}):
    options = RunOptions(seed=7, repeat=repeat, transcribe=transcribe, thresholds=checked_thresholds(thresholds))
    plan, calls = plan_run("front-desk", load_scenarios(names, folder, {}), options, Document({})), []
    for call in map(plan.call, range(plan.size)):
        agent = behaviour_of(**vars(AgentSettings(**agent_for(call))))
        (made,) = place_calls(
            folder / "calls", [(call.scenario, agent)], seed=call.seed, rules=plan.analysis(call.scenario)
        )
        made.folder.rename(folder / "calls" / call.id)
        identity = {
            "id": call.id,
            "scenario": call.scenario.name,
            "persona": call.scenario.persona.name,
            "seed": call.seed,
        }
        recording = f"calls/{call.id}/recording.wav"
        calls.append(
            CallResult(
                **identity, params=call.params, recording=recording, ended_at=datetime.now(UTC), **dict(made.score)
            )
        )
    result = conclude(plan, calls, baseline=baseline)
    result.save(folder)
    write_report(result, folder)
    return result
