"""Processes die, freeze and lose their database. No call is dialled twice, and no accepted run is lost."""

import io
import shutil
import signal

import numpy as np
import pytest
from standardwebhooks.webhooks import Webhook

from simulator.runs.results.journal import open_run
from tests.support import live
from tests.support.cluster import Cluster
from tests.support.kills import kill_in_a_service
from tests.support.live import DIALLED_ONCE, ONE_LINE, wait_for
from tests.support.sound import read_wav

HELD = {"name": "held", "turn_gap": "600ms", "steps": [{"say": "Good morning."}, {"wait": "2m"}]}
LONG = DIALLED_ONCE | {"name": "long", "steps": [{"say": "Good morning."}, {"wait": "6s"}]}


def live_for(cluster, seconds, calls=1):
    wait_for(lambda: sum(each > seconds for each in live.recorded_seconds(cluster.folder)) >= calls)


def endings(run):
    return [call["end_reason"] for call in run["calls"]]


def assert_has_its_audio(service, run, call, seconds):
    channels, rate = read_wav(io.BytesIO(service.get(f"/v1/runs/{run['id']}/{call['recording']}")))
    assert len(channels) / rate >= seconds
    assert call["duration_ms"] >= seconds * 1000
    assert np.abs(channels[:, 1]).max() > 0.03  # the greeting
    assert (call["verdict"], call["samples"], call["findings"][0]["blame"]) == ("error", [], "simulator")


def test_after_kill_9_the_cut_calls_keep_their_audio_and_the_queue_goes_on(cluster, agent):
    cluster.configure({"it": {"url": agent.sip, "max_calls": 2}})
    first = cluster.start("one")
    cut = first.start_run(target="it", scenarios=[HELD, HELD | {"name": "too"}, DIALLED_ONCE], concurrency=2)
    live_for(cluster, 2, calls=2)
    queued = first.start_run(target="it", scenarios=[DIALLED_ONCE])
    first.process.kill()
    first.process.wait()
    second = cluster.start("one")
    cut, queued = second.finished_run(cut), second.finished_run(queued)
    assert endings(cut) + endings(queued) == ["worker_lost"] * 2 + ["caller_hung_up"] * 2
    assert (cut["verdict"], agent.count("incoming call")) == ("error", 4)
    for call in cut["calls"][:2]:
        assert_has_its_audio(second, cut, call, 1.9)


def test_another_worker_takes_over_from_one_that_never_returns(cluster, agent):
    cluster.configure({"it": {"url": agent.sip, "max_calls": 1}}, service={"lease": "8s"})
    doomed = cluster.start("doomed")
    run_id = doomed.start_run(target="it", scenarios=[HELD, DIALLED_ONCE])
    live_for(cluster, 0)
    other = cluster.start("other")
    wait_for(lambda: sum(each.stat().st_size for each in cluster.folder.glob("shared/runs/*/pieces-*/*")) > 64_100)
    doomed.process.kill()
    doomed.process.wait()
    (cluster.folder / "doomed").rename(cluster.folder / "gone with its machine")
    run = other.finished_run(run_id)
    assert (endings(run), agent.count("incoming call")) == (["worker_lost", "caller_hung_up"], 2)
    assert_has_its_audio(other, run, run["calls"][0], 2)
    wait_for(lambda: not list(cluster.folder.glob("shared/runs/*/pieces-*")))


def test_a_worker_that_froze_hangs_up_when_it_wakes_and_changes_nothing(cluster, agent):
    cluster.configure({"it": agent.sip}, service={"lease": "8s"})
    frozen = cluster.start("frozen")
    run_id = frozen.start_run(target="it", scenarios=[HELD])
    live_for(cluster, 3)
    other = cluster.start("other")
    cluster.freeze(frozen)
    try:
        run = other.finished_run(run_id)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert frozen.process.wait(60) == 3
    assert (endings(run), agent.count("incoming call"), agent.count("call ended")) == (["worker_lost"], 1, 1)
    assert other.finished_run(run_id) == run


def test_sigterm_lets_the_live_call_end_and_leaves_the_rest_for_the_next_worker(cluster, agent):
    cluster.configure({"it": agent.sip})
    first = cluster.start("one")
    run_id = first.start_run(target="it", scenarios=[LONG, DIALLED_ONCE])
    live_for(cluster, 0)
    first.process.terminate()
    wait_for(lambda: first.request("/readyz")[0] == 503)
    assert (first.process.wait(90), agent.count("incoming call")) == (0, 1)
    run = cluster.start("two").finished_run(run_id)
    assert (endings(run), agent.count("incoming call")) == (["caller_hung_up"] * 2, 2)


def test_a_database_outage_of_5_s_loses_nothing(cluster, agent):
    with live.backend() as backend:
        cluster.configure({"it": agent.sip}, backend.url)
        api, workers = cluster.start("api", "api"), [cluster.start(name, "worker") for name in ("one", "two")]
        run_id = api.start_run(target="it", scenarios=[LONG, DIALLED_ONCE], repeat=2, concurrency=3)
        live_for(cluster, 1.5, calls=3)  # so one ends in the outage, and two are live all through it
        cluster.lose_the_database(5)
        run = api.finished_run(run_id)
    assert (endings(run), agent.count("incoming call")) == (["caller_hung_up"] * 4, 4)
    assert len({headers["webhook-id"] for headers, _ in backend.received}) == 4
    assert [each.process.poll() for each in (api, *workers)] == [None] * 3
    assert not any("hush-password" in each.log.read_text() for each in (api, *workers))


def test_a_backend_that_is_down_across_a_restart_gets_every_call_under_one_id_each(cluster, agent):
    port = live.free_port(live.TCP)
    cluster.configure({"it": agent.sip}, f"http://127.0.0.1:{port}/calls")
    first = cluster.start("one")
    with live.backend([503] * 1000, port=port) as refusing:
        run = first.finished_run(first.start_run(target="it", scenarios=[ONE_LINE], repeat=3, concurrency=3))
    assert [call["deliveries"]["scores"]["status"] for call in run["calls"]] == ["retrying"] * 3
    first.process.kill()
    first.process.wait()
    second = cluster.start("one")
    with live.backend(port=port, reply=b'{"scores": {"csat": 4}}') as backend:
        wait_for(lambda: len(second.get("/v1/deliveries?status=delivered")["deliveries"]) == 3)

    def ids(received):
        return {
            (Webhook(live.SECRET).verify(body, head)["data"]["call"]["id"], head["webhook-id"])
            for head, body in received
        }

    assert (len(backend.received), len({each for _, each in ids(backend.received)})) == (3, 3)
    assert ids(backend.received) == ids(refusing.received)
    assert [call["backend_scores"] for call in second.finished_run(run["id"])["calls"]] == [{"csat": 4}] * 3


@pytest.mark.parametrize(("victim", "seed"), [("worker", 1), ("scorer", 2)])
def test_a_kill_at_a_seeded_moment_loses_no_finished_call(tmp_path, postgres, victim, seed):
    assert kill_in_a_service(tmp_path, victim, seed, postgres if victim == "worker" else None).problems == []


def test_a_call_that_another_worker_ended_gets_its_audio_when_the_dead_one_returns(tmp_path, agent):
    with Cluster(tmp_path) as cluster:
        cluster.configure({"it": agent.sip}, service={"lease": "8s"})
        doomed = cluster.start("doomed")
        run_id = doomed.start_run(target="it", scenarios=[HELD])
        live_for(cluster, 2)
        doomed.process.kill()
        doomed.process.wait()
        for pieces in tmp_path.glob("shared/runs/*/pieces-*"):  # as if it had died before it sent the first
            shutil.rmtree(pieces)
        other = cluster.start("other")
        assert other.finished_run(run_id)["calls"][0]["recording"] is None
        cluster.start("doomed")
        wait_for(lambda: open_run(tmp_path / "shared/runs" / run_id, "").calls[0].recording)
        run = other.finished_run(run_id)
        assert_has_its_audio(other, run, run["calls"][0], 1.9)
