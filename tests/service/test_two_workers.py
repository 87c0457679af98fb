"""What must hold across replicas."""

import json
import time
from datetime import datetime
from itertools import accumulate, pairwise

from tests.support import live
from tests.support.cluster import Cluster, moments
from tests.support.live import DIALLED_ONCE, ONE_LINE, wait_for


def test_20_ticks_fire_20_runs(cluster):
    """Each is of its own schedule, since on a busy machine a tick would rightly be skipped for an overlap."""
    cluster.configure({"down": f"sip:agent@127.0.0.1:{live.free_port()}"})
    one, two = cluster.start("one"), cluster.start("two")
    for name in range(20):
        schedule = {"name": f"s{name}", "cron": "@yearly", "target": "down", "scenarios": [ONE_LINE], "paused": True}
        assert one.request("/v1/schedules", schedule | {"transcribe": False})[0] == 201
    ticks = {}
    for name in range(20):
        tick = ticks[f"s{name}"] = int(time.time()) + 6 + name // 4
        cron = time.strftime("%S %M %H * * *", time.gmtime(tick))
        assert two.request(f"/v1/schedules/s{name}", {"cron": cron, "paused": None}, method="PATCH")[0] == 200
    wait_for(lambda: len(one.get("/v1/runs?status=finished")["runs"]) >= 20)
    runs = two.get("/v1/runs")["runs"]
    fired = [(run["schedule"], datetime.fromisoformat(run["labels"]["ringtest.tick"]).timestamp()) for run in runs]
    assert sorted(fired) == sorted(ticks.items())
    assert len(moments([one, two], "dialling")) == 20


def test_a_targets_limit_and_its_rate_hold_across_workers(cluster, agent):
    cluster.configure(
        {"it": {"url": agent.sip, "max_calls": 3, "calls_per_second": 1}}, service={"calls_per_worker": 2}
    )
    one, two = cluster.start("one"), cluster.start("two")
    longer = DIALLED_ONCE | {"steps": [*ONE_LINE["steps"], {"wait": "2s"}]}
    run_ids = [each.start_run(target="it", scenarios=[longer], repeat=4, concurrency=4) for each in (one, two)]
    assert [len(one.finished_run(run_id)["calls"]) for run_id in run_ids] == [4, 4]
    heard = (cluster.folder / "agent.log").read_text().splitlines()
    at_once = list(accumulate(("incoming call" in line) - ("call ended" in line) for line in heard))
    assert (max(at_once), at_once[-1], agent.count("incoming call")) == (3, 0, 8)
    assert all(each.logged("dialling") for each in (one, two))
    dials = moments([one, two], "dialling")
    assert dials[2] - dials[0] > 1  # three lines were free at once


def test_a_cancel_reaches_another_workers_call_and_keeps_its_audio(cluster, agent):
    cluster.configure({"it": agent.sip})
    api, _ = cluster.start("api", "api"), cluster.start("worker", "worker")
    run_id = api.start_run(target="it", scenarios=[{"steps": [{"wait": "2m"}]}], repeat=5)
    wait_for(lambda: max(live.recorded_seconds(cluster.folder), default=0) > 1)
    assert api.request(f"/v1/runs/{run_id}/cancel", method="POST")[0] == 200
    run = api.get(f"/v1/runs/{run_id}?wait=100")
    (call,) = run["calls"]
    assert (run["status"], run["verdict"], call["end_reason"]) == ("cancelled", "inconclusive", "cancelled")
    assert len(api.get(f"/v1/runs/{run_id}/{call['recording']}")) > 32_000
    assert (agent.count("incoming call"), agent.count("call ended")) == (1, 1)


def test_an_agent_that_is_down_is_confirmed_and_alerts_once_and_again_on_recovery(cluster, tmp_path):
    port = live.free_port()
    schedule = {"cron": "* * * * * *", "target": "it", "scenarios": [ONE_LINE], "transcribe": False}
    with live.backend([410]) as on_call:
        cluster.configure(
            {"it": f"sip:agent@127.0.0.1:{port}"},
            alerts={"on-call": {"kind": "webhook", "url": on_call.url}},
            schedules={"smoke": schedule | {"alert": {"to": "on-call", "confirm": 1, "repeat_after": "1h"}}},
        )
        one, two = cluster.start("one"), cluster.start("two")

        def alerts():
            return [json.loads(body) for _, body in on_call.received[1:]]  # the first attempt is refused

        wait_for(lambda: len(one.get("/v1/runs?status=finished")["runs"]) >= 4 and alerts())
        (alert,) = alerts()
        assert (alert["type"], alert["data"]["verdict"], alert["data"]["runs_not_passed"]) == (
            "schedule.failing",
            "error",
            2,
        )
        assert str(port) in alert["data"]["reasons"][0]
        for each in (one, two):
            assert b'ringtest_schedule_last_verdict{schedule="smoke",target="it",verdict="error"} 1.0' in each.get(
                "/metrics"
            )
        with live.agent(tmp_path, *live.SHORT_AGENT, "--port", port):
            wait_for(lambda: alerts()[-1]["type"] == "schedule.recovered")
            assert [each["verdict"] for each in one.get("/v1/alerts")["alerts"]] == ["pass", "error"]
            ended = one.get("/v1/runs?status=finished&limit=1000")["runs"]
    assert one.get("/v1/schedules/smoke")["state"]["skipped_ticks"] > 0
    spans = [[datetime.fromisoformat(run[key]) for key in ("created_at", "ended_at")] for run in reversed(ended)]
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))


def test_a_call_is_placed_again_on_whichever_worker_has_a_line_and_keeps_each_attempt(tmp_path, agent):
    never_lands = ONE_LINE | {"retries": 1, "steps": [*ONE_LINE["steps"], {"backchannel": "Mm-hm.", "after": "20s"}]}
    with Cluster(tmp_path) as cluster:
        cluster.configure({"it": agent.sip}, service={"calls_per_worker": 1})
        one, _ = cluster.start("one"), cluster.start("two")
        run = one.finished_run(one.start_run(target="it", scenarios=[never_lands], repeat=2, concurrency=2))
    folders = {each.name for each in tmp_path.glob("shared/runs/*/calls/*")}
    assert folders == {f"{run['id']}-{name}" for name in ("1", "1.2", "2", "2.2")}
    others = {each.parent.name for each in tmp_path.glob("shared/runs/*/calls/*/attempt.json")}
    assert (others, agent.count("incoming call")) == (folders - {call["id"] for call in run["calls"]}, 4)
