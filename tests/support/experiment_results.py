"""Results of experiments that no call was placed for."""

from datetime import UTC, datetime

from simulator.experiments.design import Aim, Design, ExperimentSpec
from simulator.experiments.records import (
    Advice,
    CurvePoint,
    Difference,
    LooseEnd,
    ProbeResult,
    RaceWindow,
    Sweep,
    Trade,
    TradePoint,
)
from simulator.runs.results.result import RunResult
from simulator.scoring.records import Finding
from tests.support.results import call

PROVOKED = Finding(blame="agent", at_ms=4000, message="Began to speak in the caller's pause", is_fault=True)
REFUSED = Finding(blame="network", at_ms=0, message="486 Busy Here from 127.0.0.1")
ADVICE = Advice(framework="pipecat", setting="stop_secs", direction="raise", effect="", text="Raise stop_secs.")


def experiment(kind, aim=None, targets=("bot",), verdict="pass", **fields):
    """Its first call fails on purpose, and its second is refused."""
    design = Design(purpose="search", aims=[aim] if aim else [])
    calls = [
        call("fail", id="r-1", design=design, findings=[PROVOKED], decided_by="agent_at_fault"),
        call("error", id="r-2", design=design, findings=[REFUSED], decided_by="call_broke", counted=False),
    ]
    spec = ExperimentSpec(kind=kind, budget=40, targets=list(targets))
    known = {"id": "r", "status": "finished", "seed": 7, "created_at": datetime.now(UTC), "planned_calls": 2}
    return RunResult(**known | fields, target=targets[0], experiment=spec, verdict=verdict, calls=calls)


def trials(settings, happens):
    return [CurvePoint(x=x, happened=happens(x), call="r-1", at_ms=2000 + 100 * at) for at, x in enumerate(settings)]


def datasheet(**fields):
    points = trials([300, 1500, 900, 700, 800, 820, 820, 820, 825, 850, 790], lambda x: x >= 820)
    curve = [(300, 0), (780, 0.03), (820, 0.5), (860, 0.97), (1500, 1)]
    found = {"value": 820, "low": 790, "high": 850, "tries": 11, "points": points, "curve": curve}
    probes = {
        "endpointing_ms": ProbeResult(outcome="found", unit="ms", advice=[ADVICE], **found),
        "barge_in_min_level_db": ProbeResult(outcome="not_found", unit="dBFS", searched=(-60, -20), high=-60, tries=6),
        "idle_prompt_ms": ProbeResult(unit="ms", note="The budget ran out first."),
    }
    aim = Aim(subject="endpointing_ms", step=0, setting=800)
    return experiment("probe", aim, **{"probes": probes, "summary": "Found 1 of 3 probes."} | fields)


def hunt(finding="No reply came within 10.0 s", tool=None, **fields):
    window = RaceWindow(
        anchor="line_end",
        stimulus="murmur",
        symptom="goes_mute",
        finding=finding,
        tool=tool,
        low_ms=600,
        high_ms=760,
        low_interval=(580, 620),
        high_interval=(740, None),
        failed=5,
        tries=5,
        controls=3,
        scenario="windows/1.yaml",
        call="r-1",
        at_ms=4000,
        advice=[ADVICE],
    )
    points = {
        "interruption": trials(range(0, 1000, 140), lambda x: False),
        "murmur": trials([*range(70, 1000, 140), 580, 620, *[680] * 5], lambda x: 600 < x < 760),
    }
    sweep = Sweep(
        anchor="line_end",
        tool=tool,
        from_ms=0,
        to_ms=1000,
        tries=22,
        could_miss_ms=140,
        could_miss_for_any_cue_ms=60,
        points=points,
    )
    loose = LooseEnd(finding="It hung up.", why="It did so in 1 of 5 repeats.", call="r-1", at_ms=3000)
    found = {"windows": [window], "sweeps": [sweep], "loose_ends": [loose], "summary": "Found 1 window."}
    aim = Aim(subject="line_end", step=1, setting=680, stimulus="murmur")
    return experiment("hunt", aim, **{"verdict": "fail"} | found | fields)


def comparison(**fields):
    both = {"a_target": "old", "b_target": "new", "better": "lower", "pairs": 12, "a_call": "r-1", "b_call": "r-2"}
    times, rates = both | {"unit": "ms", "matters": 100}, both | {"unit": "rate", "matters": 0.1}
    differences = [
        Difference(metric="response_latency_ms", a=2909, b=942, interval=(-2100, -1830), outcome="b_better", **times),
        Difference(metric="stop_latency_ms", a=310, b=320, interval=(-20, 40), outcome="same", **times),
        Difference(metric="pause_takeover", a=0.1, b=0.3, interval=(-0.15, 0.55), outcome="undecided", **rates),
    ]
    axes = {"x_label": "reply time", "x_unit": "ms", "y_label": "callers cut off", "y_unit": "rate"}
    points = [TradePoint(target="old", x=2909, y=0.1), TradePoint(target="new", x=942, y=0.3)]
    trade = Trade(name="turn_taking", points=points, summary="new is faster.", **axes)
    found = {"comparison": differences, "trades": [trade], "summary": "new is better at response_latency_ms."}
    return experiment("compare", targets=("old", "new"), **found | fields)
