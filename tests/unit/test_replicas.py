"""Ticks, alerts and leases, on real databases and a clock that the test moves."""

import asyncio
import json
from datetime import datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from simulator.experiments import engine
from simulator.experiments.design import Design, NextCall
from simulator.experiments.records import Conclusion, ProbeResult, RaceWindow
from simulator.runs.execute.cue_pool import Tally
from simulator.service.conclusions import end_if_due
from simulator.service.context import ServiceContext
from simulator.service.shared_metrics import shared_metrics
from simulator.service.store import calls, failures, posts, runs, schedules, workers
from simulator.service.store.database import Database, DatabaseDown
from simulator.service.store.tables import calls as calls_table
from simulator.service.store.tables import metadata
from simulator.service.store.tables import workers as workers_table
from simulator.service.work.lease import WorkerLease
from simulator.service.work.scheduler import Scheduler
from simulator.spec.config.config import load_config
from simulator.spec.config.cron import Cron
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Library
from tests.support.live import ONE_LINE, write_config, write_scenario
from tests.support.results import call
from tests.support.sound import write_wav

MINUTE = 60


class Replicas:
    def __init__(self, folder, database, **schedule):
        schedule = {"cron": "* * * * *", "target": "it", "scenarios": ["call"], "alert": "on-call"} | schedule
        write_scenario(folder / "scenarios", ONE_LINE)
        sections = {
            "alerts": {"on-call": {"kind": "slack", "url": "http://127.0.0.1:9/"}},
            "schedules": {"smoke": schedule},
        }
        write_config(
            folder, {"it": "sip:a@127.0.0.1:9"}, service={"database": database, "storage": "shared"}, **sections
        )
        self.both = []
        for name in ("one", "two"):
            (folder / name).mkdir()
            self.both.append(ServiceContext(load_config(folder / "ringtest.yaml"), folder / name))
        for worker in ("worker", "a", "b"):
            self.do(workers.join, worker)
        self.now = self.do(schedules.find, "smoke").last_tick
        self._schedulers = [Scheduler(each, lambda: self.now) for each in self.both]

    def do(self, query, *arguments):
        return self.both[0].database.transact(lambda connection: query(connection, *arguments))

    def after(self, seconds):
        async def race():
            await asyncio.gather(*(each.fire_what_is_due() for each in self._schedulers))

        self.now += seconds
        asyncio.run(race())

    def runs(self):
        return self.do(runs.page, {}, [], None, 1000)

    def end_the_run(self, verdict):
        async def race():
            await asyncio.gather(*(end_if_due(each, self.runs()[0]) for each in self.both))

        if verdict:
            planned = self.do(calls.take_next, self.do(runs.plan, self.runs()[0].id), "worker")
            assert self.do(calls.claim, planned, "worker")
            result = call(verdict, id=planned.id, scenario="call", counted=verdict in ("pass", "fail"))
            self.do(calls.keep, planned, "worker", result.model_copy(update={"design": planned.design}), "ended", [])
        asyncio.run(race())

    def alerts(self):
        return [json.loads(row.alert) for row in reversed(self.do(posts.page, {"kind": "alert"}, None, 1000))]


@pytest.fixture(params=["sqlite", "postgresql"])
def replicas(request, tmp_path):
    database = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else "sqlite:///s.db"
    made = []
    yield lambda **schedule: made.append(Replicas(tmp_path, database, **schedule)) or made[0]
    for context in made[0].both:
        context.database.close()


def test_two_replicas_fire_20_runs_for_20_ticks(replicas):
    service = replicas()
    for _ in range(20):
        service.after(MINUTE)
        service.after(0)
        service.end_the_run("pass")
    assert (len(service.runs()), len({run.labels for run in service.runs()}), service.alerts()) == (20, 20, [])


def test_a_tick_is_skipped_while_the_last_run_goes_on(replicas):
    service = replicas()
    for _ in range(3):
        service.after(MINUTE)
    assert (len(service.runs()), service.do(schedules.find, "smoke").skipped_ticks) == (1, 2)


def test_a_missed_tick_is_made_up_only_within_five_minutes(replicas):
    service = replicas(cron="0 9 * * *")
    service.after(Cron("0 9 * * *", "UTC").after(service.now) - service.now + 6 * MINUTE)
    assert service.runs() == []
    service.after(3 * 24 * 60 * MINUTE - 2 * MINUTE)
    assert len(service.runs()) == 1


@pytest.mark.parametrize(
    ("rules", "verdicts", "alerted"),
    [
        ({}, "pass fail error inconclusive pass pass", "fail error inconclusive pass"),
        ({"confirm": 1}, "fail pass fail pass", ""),
        ({"confirm": 1}, "error error error pass fail", "error error pass"),
        ({"confirm": 2}, "fail fail pass fail inconclusive fail", "fail"),
        ({"repeat_after": "1h"}, "fail fail error error pass fail", "fail error pass fail"),
    ],
)
def test_any_verdict_but_pass_alerts_once_confirmed_and_so_does_recovery(replicas, rules, verdicts, alerted):
    service = replicas(alert={"to": "on-call", **rules})
    for verdict in verdicts.split():
        if not service.do(runs.count_unfinished):
            service.after(MINUTE)
        service.end_the_run(verdict)
    assert [alert["verdict"] for alert in service.alerts()] == alerted.split()


def test_a_failure_is_confirmed_at_once_with_the_same_seed_and_is_not_published_before(replicas):
    service = replicas(alert={"to": "on-call", "confirm": 1})
    service.after(MINUTE)
    service.end_the_run("fail")
    second, first = (service.do(runs.plan, run.id) for run in service.runs())
    assert (second.seed, second.options.labels["ringtest.confirms"]) == (first.seed, first.id)
    assert schedules.alert_state_in(service.do(schedules.find, "smoke")).last_run is None


def test_a_schedule_whose_scenario_has_gone_alerts_and_a_recovery_waits_its_turn(replicas, tmp_path):
    service = replicas()
    (tmp_path / "scenarios/call.json").unlink()
    service.after(MINUTE)
    service.end_the_run(None)
    write_scenario(tmp_path / "scenarios", ONE_LINE)
    service.after(MINUTE)
    service.end_the_run("pass")
    failure, recovery = service.alerts()
    assert (failure["verdict"], 'unknown scenario "call"' in failure["reasons"][0], recovery["verdict"]) == (
        "error",
        True,
        "pass",
    )
    assert [json.loads(row.alert) for row in service.do(posts.take, "worker", [], "alert", "on-call", 8)] == [failure]


def queued_plan(service):
    service.after(MINUTE)
    return service.do(runs.plan, service.runs()[0].id)


def dialled(service, plan, worker):
    planned = service.do(calls.take_next, plan, worker)
    assert service.do(calls.claim, planned, worker)
    return planned


def test_a_call_is_claimed_once_and_not_after_a_cancel(replicas):
    service = replicas(repeat=2, concurrency=2)
    plan = queued_plan(service)
    first, second = (service.do(calls.take_next, plan, "a") for _ in range(2))
    claims = [service.do(calls.claim, first, worker) for worker in ("dead", "b", "a", "b", "a")]
    assert claims == [False, False, True, False, True]
    service.do(lambda connection: runs.change(connection, plan.id, is_cancelled=True))
    assert not service.do(calls.claim, second, "a")
    service.end_the_run(None)
    assert service.runs()[0].status == "running"  # until its live call has been stored
    service.do(calls.keep, first, "a", call(id=first.id, scenario="call"), "ended", [])
    service.end_the_run(None)
    assert (service.runs()[0].status, service.runs()[0].ended_calls) == ("cancelled", 1)


def test_lines_share_one_queue_and_dial_again_while_their_last_call_is_scored(replicas):
    service = replicas(repeat=5, concurrency=2)
    plan = queued_plan(service)
    long, short = dialled(service, plan, "a"), dialled(service, plan, "b")
    assert service.do(calls.take_next, plan, "b") is None
    order = []
    for _ in range(3):
        service.do(calls.free_line, short, "b")
        if short.id == plan.call(2).id:
            service.do(calls.keep, short, "b", call("inconclusive", id=short.id), "again", [])
        short = dialled(service, plan, "b")
        order.append((short.index, short.attempt))
    assert (long.index, order) == (0, [(2, 1), (2, 2), (3, 1)])
    assert service.do(calls.tally, plan.id, range(5)) == Tally(unscored=4, redials=1, is_redialling=True)


def test_a_dead_workers_call_is_adopted_once_and_only_one_that_it_never_dialled_is_dialled(replicas):
    service = replicas(repeat=2, concurrency=2)
    plan = queued_plan(service)
    live, taken = dialled(service, plan, "a"), service.do(calls.take_next, plan, "a")
    assert service.do(calls.adopt, "b", set()) == []
    assert [row.position for row in service.do(calls.adopt, "b", set(), ["a"])] == [live.index]
    service.do(workers.remove, "a")
    assert service.do(calls.adopt, "worker", set()) == service.do(calls.adopt, "b", {(plan.id, live.index)}) == []
    assert not service.do(calls.keep, live, "a", call(id=live.id), "ended", [])
    assert (dialled(service, plan, "b").id, service.do(calls.take_next, plan, "b")) == (taken.id, None)


def test_a_run_that_was_dialled_in_stripes_gets_its_gaps_filled(replicas):
    service = replicas(repeat=4, concurrency=4)
    plan = queued_plan(service)
    in_a_redial = {"state": "live", "verdict": "inconclusive"}
    for position in (1, 3):
        row = {"run_id": plan.id, "position": position, "id": plan.call(position).id, "attempt": 1, "worker": "a"}
        service.do(lambda connection, row=row: connection.execute(calls_table.insert(), row | in_a_redial))
    assert [dialled(service, plan, "b").index for _ in range(2)] == [0, 2]
    assert service.do(calls.latest_among, plan.id, range(4), 9) == []


def test_a_queued_run_says_what_it_waits_for(replicas):
    service = replicas()
    plan = queued_plan(service)
    waits = [service.do(runs.waiting_for, plan.id, -1), service.do(runs.waiting_for, plan.id, 600)]
    service.do(runs.add_warnings, plan.id, [])
    waits.append(service.do(runs.waiting_for, plan.id, 600))
    assert [service.do(runs.is_kept_waiting_by, each, "it") for each in ("another", plan.id)] == [True, False]
    dialled(service, plan, "a")
    waits.append(service.do(runs.waiting_for, plan.id, 600))
    assert waits == ["a worker", "its speech to be rendered", "a free line", None]
    service.do(runs.note_a_wait_for_speech, plan.id, True)
    noted = service.do(runs.heading, plan.id).waiting_for
    assert service.do(runs.waiting_for, plan.id, 600, noted) is None  # no line has taken a call that it cannot dial
    service.do(lambda connection: connection.execute(calls_table.update().values(state="taken")))
    assert service.do(runs.waiting_for, plan.id, 600, noted) == "its speech to be rendered"


@pytest.mark.parametrize(("verdicts", "alerted"), [("pass cancel pass", ""), ("fail cancel fail pass", "fail pass")])
def test_a_cancelled_run_neither_alerts_nor_recovers(replicas, verdicts, alerted):
    service = replicas(alert={"to": "on-call", "repeat_after": "1h"})
    for verdict in verdicts.split():
        run_id = queued_plan(service).id
        if verdict == "cancel":
            service.do(lambda connection, run_id=run_id: runs.change(connection, run_id, is_cancelled=True))
        service.end_the_run(None if verdict == "cancel" else verdict)
        assert schedules.alert_state_in(service.do(schedules.find, "smoke")).last_run.verdict != "inconclusive"
    assert [alert["verdict"] for alert in service.alerts()] == alerted.split()


def test_after_an_outage_a_silent_worker_gets_a_whole_lease_and_ours_has_lapsed(replicas, tmp_path):
    service = replicas()
    lease = WorkerLease(service.both[0].database, 30, lambda: service.now)
    asyncio.run(lease.begin(tmp_path, lambda dead: asyncio.sleep(0)))
    service.do(lambda connection: connection.execute(workers_table.insert(), {"id": "silent", "seen_at": 0}))
    service.now += 25
    assert not lease.is_held
    alive = []
    for _ in range(5):
        asyncio.run(lease.renew())
        alive.append(lease.is_held and "silent" in service.do(workers.known))
        service.now += 10
    assert alive == [True, True, True, False, False]


def test_a_process_that_stalls_inside_a_transaction_loses_its_locks(postgres):
    stalled, other = (Database(url, 200) for url in [postgres.new_database()] * 2)
    stalled.migrate()

    def stall(connection):
        workers.take_turn(connection, "it", 1000)
        assert other.transact(lambda second: workers.take_turn(second, "it", 1000)) == 0

    with pytest.raises(DatabaseDown):
        stalled.transact(stall)


def test_the_wait_for_a_target_to_be_ready_ends_for_all_workers_with_its_first_answer(replicas):
    service = replicas(repeat=2)
    service.after(MINUTE)
    planned = service.do(calls.take_next, service.do(runs.plan, service.runs()[0].id), "a")
    service.do(calls.claim, planned, "a")
    assert service.do(runs.seconds_of_readiness, planned.run_id, 1000) > 500
    answered = call(id=planned.id, duration_ms=5000)
    service.do(calls.keep, planned, "a", answered, "ended", [])
    assert service.do(runs.seconds_of_readiness, planned.run_id, 1000) == 0


def test_a_replica_that_does_not_know_the_schedule_yet_still_alerts(replicas):
    service = replicas()
    service.after(MINUTE)
    for context in service.both:
        context.timetable.configured.clear()
    service.end_the_run("fail")
    assert [alert["verdict"] for alert in service.alerts()] == ["fail"]


def test_dials_are_spaced_by_the_rate_whoever_asks(replicas):
    service = replicas()
    assert [round(service.do(workers.take_turn, "it", 1000), -2) for _ in range(3)] == [0, 1000, 2000]


def test_the_migrations_build_the_tables_that_the_code_uses(replicas):
    def differences(connection):
        return compare_metadata(
            MigrationContext.configure(connection, opts={"version_table": "ringtest_version"}), metadata
        )

    assert replicas().do(differences) == []


def test_a_replica_with_another_storage_is_refused(replicas, tmp_path):
    replicas()
    (tmp_path / "shared").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match='the same "storage"'):
        ServiceContext(load_config(tmp_path / "ringtest.yaml"), tmp_path / "one")


@pytest.mark.parametrize(
    ("cron", "start", "ticks"),
    [
        ("30 2 * * *", "2026-03-29T01:00+01:00", ["2026-03-29T03:00+02:00", "2026-03-30T02:30+02:00"]),
        ("30 2 * * *", "2026-10-25T01:00+02:00", ["2026-10-25T02:30+02:00", "2026-10-26T02:30+01:00"]),
        ("30 * * * *", "2026-10-25T02:00+02:00", ["2026-10-25T02:30+02:00", "2026-10-25T02:30+01:00"]),
        ("0 9 * * mon-fri", "2026-03-27T08:00+01:00", ["2026-03-27T09:00+01:00", "2026-03-30T09:00+02:00"]),
    ],
)
def test_when_the_clocks_change_a_set_hour_comes_once(cron, start, ticks):
    berlin = Cron(cron, "Europe/Berlin")
    first = berlin.after(datetime.fromisoformat(start).timestamp())
    assert [first, berlin.after(first)] == [datetime.fromisoformat(tick).timestamp() for tick in ticks]


class TwoRounds:
    """A search whose value is 100 ms for each call."""

    def next_calls(self, standing, sources):
        return [NextCall(sources[0], Design(purpose="trial"))] * (len(standing.calls) < 2)

    def conclude(self, standing):
        value = 100 * len(standing.calls)
        found = ProbeResult(value=value, low=value - 10, high=value + 10, tries=2, outcome="found", unit="ms")
        return Conclusion("pass", f"It waits {value} ms.", {"endpointing_ms": found})


@pytest.fixture
def probing(replicas, monkeypatch):
    monkeypatch.setitem(engine._SEARCHES, "probe", TwoRounds())

    def start(**schedule):
        service = replicas(experiment="probe", scenarios=[], budget=9, only=["endpointing_ms"], **schedule)
        service.after(MINUTE)
        return service

    return start


def exported_endpointing(service):
    registry = asyncio.run(shared_metrics(service.both[1], 10))
    return registry.get_sample_value("ringtest_probe_endpointing_seconds", {"target": "it"})


def test_two_replicas_add_a_round_once_and_what_was_read_before_it_changes_nothing(probing):
    service = probing()
    before, first_plan = service.runs()[0], service.do(runs.plan, service.runs()[0].id)
    service.end_the_run("fail")
    service.do(runs.mark_enqueued, before)
    asyncio.run(end_if_due(service.both[0], SimpleNamespace(**before._asdict() | {"ended_calls": 1})))
    assert service.do(calls.take_next, first_plan, "worker") is None
    (run,), so_far = service.runs(), service.do(runs.heading, before.id)
    assert (run.planned_calls, run.is_enqueued, service.do(runs.plan, run.id).size) == (2, False, 2)
    assert service.do(runs.summaries_of, [run])[0].budget == 9
    assert (so_far.status, so_far.verdict, so_far.planned_calls) == ("running", None, 9)
    assert (so_far.summary, so_far.probes["endpointing_ms"].value) == ("It waits 100 ms.", 100)
    service.end_the_run("fail")
    assert (service.runs()[0].verdict, exported_endpointing(service)) == ("pass", 0.2)


def test_a_probe_that_fails_is_confirmed_from_its_first_round_and_alerts_with_what_it_found(probing):
    service = probing(thresholds=["endpointing_ms: min>=700"], alert={"to": "on-call", "confirm": 1})
    for _ in range(4):
        service.end_the_run("fail")
    assert [(run.verdict, run.ended_calls) for run in service.runs()] == [("fail", 2)] * 2
    (alert,) = service.alerts()
    assert (alert["reasons"][0], "min>=700" in alert["reasons"][1]) == ("It waits 200 ms.", True)
    assert service.do(failures.grouped, 0, None) == []


def test_a_cancelled_probe_keeps_what_it_has_and_exports_none_of_it(probing):
    service = probing()
    service.end_the_run("pass")
    service.do(partial(runs.change, is_cancelled=True), service.runs()[0].id)
    service.end_the_run(None)
    result = service.do(runs.heading, service.runs()[0].id)
    assert (result.status, result.summary, exported_endpointing(service)) == ("cancelled", "It waits 100 ms.", None)


@pytest.mark.parametrize("broken", [["next_calls"], ["next_calls", "conclude"]])
def test_a_search_that_breaks_ends_its_run(probing, monkeypatch, broken):
    service = probing()
    for name in broken:
        monkeypatch.setattr(TwoRounds, name, lambda *_: 1 / 0)
    service.end_the_run("pass")
    service.end_the_run(None)
    assert service.runs()[0].verdict == "error"


def test_a_hunts_scenario_is_stored_with_the_clip_that_it_came_with(replicas, monkeypatch, tmp_path):
    def conclude(self, standing):
        edges = {"low_ms": 600, "high_ms": 760, "low_interval": (580, 600), "high_interval": (760, 780)}
        evidence = {"failed": 5, "tries": 5, "controls": 2, "call": standing.calls[-1].id, "at_ms": 0}
        what = {"anchor": "line_end", "symptom": "goes_mute", "stimulus": "murmur", "finding": "It went mute."}
        return Conclusion("fail", "It has a race.", windows=[RaceWindow(**edges, **evidence, **what)])

    monkeypatch.setattr(TwoRounds, "conclude", conclude)
    monkeypatch.setitem(engine._SEARCHES, "hunt", TwoRounds())
    service = replicas(experiment="hunt", scenarios=[{"steps": [{"say": "Hi.", "audio": "hi.wav"}]}])
    write_wav(clip := tmp_path / "scenarios" / "hi.wav", np.full(8000, 0.1, np.float32))
    service.after(MINUTE)
    audio = clip.read_bytes()
    clip.unlink()
    for _ in range(2):
        service.end_the_run("fail")
    result = service.do(runs.heading, service.runs()[0].id)
    (stored,) = Library(tmp_path).scenario_file(tmp_path / "shared" / "runs" / result.id / result.windows[0].scenario)
    assert Path(stored.scenario.steps[0].audio).read_bytes() == audio
    assert "600" in service.alerts()[0]["reasons"][1]
