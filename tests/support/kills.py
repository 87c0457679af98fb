"""One kill -9 at a seeded moment of a run, and what must hold after it."""

import io
import json
import random
import re
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

import simulator
from simulator.runs.execute.unscored import whole_tape
from simulator.runs.results.journal import open_run
from tests.support import live
from tests.support.cluster import Cluster
from tests.support.live import ONE_LINE, wait_for
from tests.support.sound import read_wav

CHILDREN = ("media", "renderer", "scorer", "recogniser", "watchdog")
CALLS, LINES = 4, 2

_RUN_LASTS_S = 10
_RULES = {"respond": [{"when": {"contains": "hello"}, "say": "Good morning."}], "until": {"contains": "well"}}
_DIALOGUE = {"turn_gap": "600ms", "steps": [_RULES]}


@dataclass
class Outcome:
    dials: int = 0
    finished: int = 0  # calls that had run to their end when the kill came
    cut: int = 0
    problems: list = field(default_factory=list)

    def require(self, holds, problem):
        if not holds:
            self.problems.append(problem)


def kill_in_a_run(folder, victim, seed):
    """`victim` is "run", or one of its CHILDREN."""
    chance, outcome = random.Random(seed), Outcome()
    with _agent(folder) as agent, live.backend() as backend:
        live.write_config(folder, {"it": agent.sip}, backend.url)
        command = [*live.RINGTEST, "run", live.write_scenario(folder, _scenario(victim)), "--target", "it"]
        command += ["--repeat", CALLS, "--concurrency", LINES, "--no-transcribe", "--out", "out"]
        with live.background(command, folder / "run.log", signal.SIGKILL, cwd=folder) as process:
            _kill(process, victim, agent, chance)
            finished = _finished(folder)
            process.wait(200)
        outcome.require("Traceback" not in (folder / "run.log").read_text(), "a traceback")
        opened = open_run(folder / "out", "report")
        is_whole = [call.end_reason for call in opened.calls] == ["caller_hung_up"] * CALLS
        outcome.require(is_whole or opened.verdict != "pass", "it passed with a call missing")
        outcome.require(is_whole or victim in ("run", "media", "recogniser"), "a call was lost with the child")
        for command in (["report", "out", "--no-open"], ["deliver", "out"]):
            done = live.ringtest(*command, cwd=folder)
            outcome.require(done.returncode == 0, f"{command[0]}: {done.stderr}")
        scored = simulator.score(folder / "out", out=folder / "again", transcribe=False)
        calls = [json.loads(call.model_dump_json()) for call in scored.calls]
        _check(outcome, agent, backend, finished, calls, lambda path: (folder / "again" / path).read_bytes())
    return outcome


def kill_in_a_service(folder, victim, seed, postgres=None):
    """`victim` is "service", which is started again, "worker", which is one of two, or one of the CHILDREN."""
    chance, outcome = random.Random(seed), Outcome()
    with _agent(folder) as agent, live.backend() as backend, Cluster(folder, postgres) as cluster:
        cluster.configure({"it": agent.sip}, backend.url, service={"lease": "12s", "calls_per_worker": LINES})
        started = [cluster.start(name) for name in ["one", "two"][: 1 + (victim == "worker")]]
        api = started[0]
        run_id = api.start_run(target="it", scenarios=[_scenario(victim)], repeat=CALLS, concurrency=LINES)
        doomed = (
            wait_for(lambda: next((each for each in started if each.logged("dialling")), None)) if started[1:] else api
        )
        _kill(doomed.process, victim, agent, chance)
        finished, api = _finished(folder), started[started.index(doomed) - 1]
        if victim == "service" or (victim == "worker" and chance.random() < 0.5):
            doomed.process.wait()
            api = cluster.start(doomed.log.stem)
        run = api.finished_run(run_id)
        outcome.require(len(run["calls"]) == CALLS and not run["error"], f"the run ended early: {run['error']}")
        is_whole = all(call["end_reason"] == "caller_hung_up" for call in run["calls"])
        outcome.require(is_whole or run["verdict"] != "pass", "it passed with a call missing")
        outcome.require(is_whole or victim not in ("renderer", "scorer", "watchdog"), "a call was lost with the child")
        if api.log != doomed.log:  # a machine that is gone takes with it what it had not stored yet
            finished &= _finished(folder / "shared")
        for call in run["calls"] if api.log == doomed.log else ():
            on_disk = [each.stat().st_size for each in folder.glob(f"*/*/*/calls/{call['id']}/recording.wav")]
            outcome.require(call["recording"] or not any(on_disk), f"{call['id']} has audio that its result lacks")
        _check(outcome, agent, backend, finished, run["calls"], lambda path: api.get(f"/v1/runs/{run_id}/{path}"))
        stored = folder / "shared/runs" / run_id
        wait_for((stored / "result.json").exists)
        outcome.require(len(open_run(stored, "score").calls) == CALLS, "its folder lacks a call")
    return outcome


def _agent(folder):
    return live.agent(folder, *live.SHORT_AGENT, "--patience", "0s")


def _scenario(victim):
    """A renderer gets a line that is in no cache."""
    fresh = {"steps": [{"say": f"Good morning, {random.SystemRandom().randrange(10_000)}."}]}
    return {"retries": 0} | (
        _DIALOGUE if victim == "recogniser" else ONE_LINE | (fresh if victim == "renderer" else {})
    )


def _kill(process, victim, agent, chance):
    doomed = wait_for(lambda: _child(process, victim)) if victim in CHILDREN else process
    if victim not in ("renderer", "scorer"):  # these are killed soon after they appear, when they are at work
        wait_for(lambda: agent.count("incoming call"))
    time.sleep(chance.uniform(0, 2 if victim in ("renderer", "scorer") else _RUN_LASTS_S))
    with suppress(psutil.NoSuchProcess):
        doomed.kill()


def _child(process, kind):
    with suppress(psutil.Error):
        for each in psutil.Process(process.pid).children():
            is_a_recogniser = each.name() == "rt-worker"
            if (
                each.name() == f"rt-{kind}"
                or (is_a_recogniser and kind == "recogniser")
                or kind in "".join(each.cmdline()[4:5])
            ):
                return each
    return None


def _finished(folder):
    return {tape.parent.name for tape in folder.glob("**/tape.json") if whole_tape(tape.parent)}


def _check(outcome, agent, backend, finished, calls, read):
    dials, by_id = Counter(re.findall(r"ringtest_call=(\S+)", agent.log.read_text())), {c["id"]: c for c in calls}
    outcome.dials, outcome.finished = dials.total(), len(finished)
    outcome.cut = sum(call["end_reason"] != "caller_hung_up" for call in calls)
    outcome.require(dials.total() == agent.count("incoming call") > 0, "a dial had no id")
    outcome.require(max(dials.values()) == 1, f"a second dial: {dials}")
    outcome.require(dials.keys() <= by_id.keys(), f"a call was dialled, and has no result: {dials}")
    for call in map(by_id.get, finished):
        is_kept = call and call["end_reason"] == "caller_hung_up" and call["recording"] and call["events"]
        outcome.require(is_kept, f"a finished call was lost: {call}")
    for call in (call for call in calls if call["recording"]):
        channels, rate = read_wav(io.BytesIO(read(call["recording"])))
        outcome.require(abs(len(channels) / rate - call["duration_ms"] / 1000) < 1, f"{call['id']} has other audio")
    for what, holds in (
        (
            "a call was not delivered",
            lambda: by_id.keys() <= {json.loads(b)["data"]["call"]["id"] for _, b in backend.received},
        ),
        ("a call was left up", lambda: agent.count("call ended") == agent.count("incoming call")),
    ):
        try:
            wait_for(holds, 30)
        except AssertionError:
            outcome.problems.append(what)
