"""The service takes up the database that an earlier release left."""

import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.releases import RELEASES, environment, lost, move_to_postgresql, read
from tests.support import live
from tests.support.receivers import receiver


@pytest.fixture(params=["sqlite", "postgresql"])
def restored(request, release, tmp_path):
    """Returns the folder that it was kept in."""
    shutil.copytree(release / "files", tmp_path, dirs_exist_ok=True)
    if request.param == "sqlite":
        kept = release
        with closing(sqlite3.connect(tmp_path / "ringtest.db")) as database:
            database.executescript((kept / "database.sql").read_text())
    else:
        kept = release / "postgresql"
        move_to_postgresql(tmp_path, url := request.getfixturevalue("postgres").new_database())
        with psycopg.connect(url) as database:
            database.execute((kept / "database.sql").read_text())
    shutil.copytree(kept / "storage", tmp_path / "storage")
    return kept


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_it_gives_the_same_answers_and_places_what_was_queued(restored, tmp_path, agent, monkeypatch):
    with receiver(lambda _: {}) as backend:
        for name, value in environment(agent.sip, backend.url).items():
            monkeypatch.setenv(name, value)
        with live.service(tmp_path, options=("--role", "api")) as service:
            kept = read(restored / "answers.json")
            assert lost(kept, {path: service.get(path) for path in kept}) == []
            (queued,) = service.get("/v1/runs?status=queued")["runs"]
            for run in service.get("/v1/runs")["runs"]:
                assert run in service.get(f"/v1/runs?scenario={run['scenarios'][0]}")["runs"]
        with live.service(tmp_path) as service:
            (call,) = service.finished_run(queued["id"])["calls"]
            live.wait_for(lambda: all(run["outcome"] for run in service.get("/v1/runs?status=finished")["runs"]))
            failed = service.get("/v1/runs?verdict=fail")["runs"]
            titles = {each["title"] for each in service.get("/v1/failures?days=36500")["failures"]}
    assert failed
    assert {run["outcome"]["cause"] for run in failed} <= titles
    assert (call["end_reason"], call["events"][0]["outcome"]) == ("caller_hung_up", "answered")
