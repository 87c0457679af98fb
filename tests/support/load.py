"""The results of a load run against an agent whose behaviour at each load is given."""

import heapq
import random
from datetime import UTC, datetime, timedelta

from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import LoadProfile
from simulator.scoring.records import Finding, Sample
from tests.support.results import call, plan_of

CALL_S = 10


def load_run(latency_ms=lambda calls: 700, fate=lambda calls: "pass", *, lines=50, asked=50, ramp_s=300, seed=1):
    """Each call has two replies, with 60 ms of noise. `fate` is a verdict, "refused", or "our error"."""
    chance, calls, ends_at, zero = random.Random(seed), [], ramp_s + 30, datetime(2026, 1, 1, tzinfo=UTC)
    due = [(ramp_s * line / lines, line) for line in range(lines)]

    def up_at(moment):
        return min(lines, int(moment / ramp_s * lines) + 1)

    while due[0][0] < ends_at:
        at, line = heapq.heappop(due)
        heapq.heappush(due, (at + CALL_S + 0.001, line))
        outcome, dialled_at = fate(up_at(at + CALL_S)), zero + timedelta(seconds=at)
        samples = [
            Sample(
                metric="response_latency_ms", value=chance.gauss(latency_ms(up_at(at + s)), 60), at_ms=s * 1000, step=0
            )
            for s in (3, 7)
        ]
        blame = {"refused": "network", "our error": "simulator"}.get(outcome)
        is_measured = outcome in ("pass", "fail")
        calls.append(
            call(
                "error" if blame else outcome,
                counted=is_measured,
                samples=samples * is_measured,
                findings=[Finding(blame=blame, at_ms=0, message="It broke.")] if blame else [],
                id=f"r-{len(calls) + 1}",
                dialled_at=dialled_at,
                answered_at=dialled_at,
                duration_ms=CALL_S * 1000,
                ended_at=dialled_at + timedelta(seconds=CALL_S + 20),  # as after a slow `verify` hook
            )
        )
    plan = plan_of(100_000)
    plan.load = LoadProfile(concurrency=asked, ramp_s=ramp_s, duration_s=30)
    return conclude(plan, calls)
