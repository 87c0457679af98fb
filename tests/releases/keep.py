"""`python -m tests.releases.keep` places real calls with this version's files, and keeps all but the audio."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator import __version__
from tests.releases import HERE, environment, move_to_postgresql, public_names, terms_of
from tests.support import live, servers
from tests.support.receivers import receiver

FAULTY_AGENT = ("--fault", "ignores-interrupts")  # so that there is a finding to rule on
LEFT_OUT = shutil.ignore_patterns("*.wav", "*.js", "*.html")


def keep(release):
    (release / "names.txt").write_text("".join(f"{name}\n" for name in sorted(public_names())))
    with _project_of(release) as folder:
        _write(release / "terms.json", terms_of(folder))
        done = live.ringtest("run", "short", "--target", "local", "--out", "run", cwd=folder)
        assert done.returncode == 1, done.stderr
        shutil.copytree(folder / "run", release / "run", ignore=LEFT_OUT)
        _keep_the_service(folder, release)
        with closing(sqlite3.connect(folder / "ringtest.db")) as database:
            (release / "database.sql").write_text("".join(f"{line}\n" for line in database.iterdump()))
    keep_postgresql(release)


def keep_postgresql(release):
    servers.put_postgres_on_the_path()
    with _project_of(release) as folder, servers.postgres() as server:
        move_to_postgresql(folder, url := server.new_database())
        _keep_the_service(folder, kept := release / "postgresql")
        dump = subprocess.check_output(["pg_dump", "--no-owner", "--inserts", url], text=True)
    dump = re.sub(r"(?ms)^CREATE FUNCTION .*?^\$\$;", "", dump)  # the job engine's code, which ringtest never calls
    statements = (line for line in dump.splitlines() if line and not line.startswith(("--", "\\")))  # \ is psql's
    (kept / "database.sql").write_text("".join(f"{line}\n" for line in statements))


@contextmanager
def _project_of(release):
    """A copy of its files, with the agent and the backend that they name."""
    with TemporaryDirectory() as temporary:
        folder = shutil.copytree(release / "files", Path(temporary), dirs_exist_ok=True)
        with live.agent(folder, *FAULTY_AGENT) as agent, receiver(lambda _: {"scores": {"politeness": 4}}) as backend:
            os.environ.update(environment(agent.sip, backend.url))
            yield folder


def _keep_the_service(folder, kept):
    answers = _use_the_service(folder)
    shutil.copytree(folder / "storage", kept / "storage", ignore=LEFT_OUT)
    _write(kept / "answers.json", answers)


def _use_the_service(folder):
    """Returns its answers by path. One run is left in the queue."""
    with live.service(folder) as service:
        run = service.finished_run(service.start_run(target="local", scenarios=["short"], labels={"commit": "abc"}))
        run_path = f"/v1/runs/{run['id']}"
        call_path = f"{run_path}/calls/{run['calls'][0]['id']}"
        ruling = {"decision": "confirmed", "note": "It talked on."}
        assert service.request(f"{call_path}/findings/0/ruling", ruling, method="PUT")[0] < 300
        schedule = {"name": "hourly", "cron": "@hourly", "paused": True, "target": "local", "scenarios": ["short"]}
        assert service.request("/v1/schedules", schedule | {"alert": ["pager"]})[0] == 201
        live.wait_for(lambda: service.get("/v1/deliveries?status=delivered")["deliveries"])
    with live.service(folder, options=("--role", "api")) as service:
        service.start_run(target="local", scenarios=[live.ONE_LINE], labels={"left": "queued"})
        paths = (run_path, f"{call_path}/tape.json", "/v1/schedules", "/v1/deliveries", "/v1/rulings", "/v1/failures")
        return {path: service.get(path) for path in paths}


def _write(file, data):
    file.write_text(json.dumps(data, indent=1) + "\n")


if __name__ == "__main__":
    if (HERE / __version__ / "run").exists():
        sys.exit(f"{__version__} is kept already. Raise the version, and copy files/ into a folder of that name.")
    keep(HERE / __version__)
