"""The service takes up the database that an earlier release left."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.releases import RELEASES, environment, lost, read
from tests.support import live
from tests.support.receivers import receiver


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_it_gives_the_same_answers_and_places_what_was_queued(release, tmp_path, agent, monkeypatch):
    shutil.copytree(release / "files", tmp_path, dirs_exist_ok=True)
    shutil.copytree(release / "storage", tmp_path / "storage")
    with closing(sqlite3.connect(tmp_path / "ringtest.db")) as database:
        database.executescript((release / "database.sql").read_text())
    with receiver(lambda _: {}) as backend:
        for name, value in environment(agent.sip, backend.url).items():
            monkeypatch.setenv(name, value)
        with live.service(tmp_path, options=("--role", "api")) as service:
            kept = read(release / "answers.json")
            assert lost(kept, {path: service.get(path) for path in kept}) == []
            (queued,) = service.get("/v1/runs?status=queued")["runs"]
        with live.service(tmp_path) as service:
            (call,) = service.finished_run(queued["id"])["calls"]
    assert (call["end_reason"], call["events"][0]["outcome"]) == ("caller_hung_up", "answered")
