"""Runs over tagged personas that no call was placed for."""

from datetime import UTC, datetime
from functools import cache

from simulator.api.options import listed_scenarios, load_scenarios
from simulator.runs.plan.plan import plan_run
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CallResult
from simulator.scoring.records import Sample
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN

LINES_AT_MS = (5000, 15_000)


def plan_for(scenario, persona=None, repeat=1):
    loaded = load_scenarios(listed_scenarios(scenario), BUILT_IN, {}, persona)
    return plan_run("bot", loaded, RunOptions(seed=1, repeat=repeat), Document({}))


@cache
def battery_plan(repeat=1):
    return plan_for("batteries/callers", repeat=repeat)


def calls_of(plan, values_for=lambda call: {}):
    """`values_for` gives a call's samples by metric: one for all its lines, or one for each. None: not measured."""
    calls = []
    for identity in (plan.call(index).identity for index in range(plan.size)):
        given = values_for(identity)
        samples = [
            Sample(metric=metric, value=value[step] if isinstance(value, list) else value, at_ms=at_ms, step=step)
            for metric, value in ({} if given is None else {"answered": 1, "caller_cut_off": 0} | given).items()
            for step, at_ms in enumerate(LINES_AT_MS)
        ]
        verdict = {"verdict": "inconclusive"} if given is None else {"verdict": "pass", "counted": True}
        ending = {"end_reason": "caller_hung_up", "ended_at": datetime.now(UTC), "recording": None}
        calls.append(CallResult(**dict(identity), **verdict, **ending, samples=samples, duration_ms=25_000))
    return calls


def run_of(values_for=lambda call: {}, plan=None):
    plan = plan or battery_plan()
    return conclude(plan, calls_of(plan, values_for))


def worse_in(groups):
    return [(each.name, measure) for each in groups for measure, rate in each.rates.items() if rate and rate.is_worse]


def group(result, name):
    return next(each for each in result.groups if each.name == name)
