"""A run that has ended, put straight into a cluster's database and storage, so that no call is placed for it."""

import wave

from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Finding
from simulator.service.store import calls, runs, workers
from simulator.service.store.database import Database
from tests.support.results import call, plan_of

FINDINGS = [
    Finding(blame="agent", at_ms=at_ms, message=message, metric=metric, is_fault=True)
    for at_ms, message, metric in (
        (500, "Was still talking 2.0 s after the caller cut in.", "barge_in_success"),
        (1500, "Did not answer the caller.", "answered"),
    )
]


def open_database(cluster):
    return Database(cluster.database.replace("sqlite:///", f"sqlite:///{cluster.folder}/"), 60_000)


def store_a_failed_run(cluster):
    """Returns its result. Its one call has FINDINGS, and a silent recording."""
    plan = plan_of(1)
    planned = plan.call(0)
    recording = f"calls/{planned.id}/recording.wav"
    ended = call("fail", id=planned.id, findings=FINDINGS, recording=recording, duration_ms=2000)
    (file := cluster.folder / "shared" / "runs" / plan.id / recording).parent.mkdir(parents=True)
    with wave.open(str(file), "wb") as audio:
        audio.setparams((2, 2, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(64_000))
    result = conclude(plan, [ended])

    def store(connection):
        workers.join(connection, plan.id)
        runs.add(connection, plan)
        assert calls.claim(connection, calls.take_next(connection, plan, plan.id), plan.id)
        calls.keep(connection, planned, plan.id, ended, "ended", [])
        assert runs.end(connection, result, 1)

    (database := open_database(cluster)).transact(store)
    database.close()
    return result
