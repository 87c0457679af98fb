"""`python -m tests.releases.keep` places real calls with this version's files, and keeps all but the audio."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from simulator import __version__
from tests.releases import HERE, environment, public_names, terms_of
from tests.support import live
from tests.support.receivers import receiver

FAULTY_AGENT = ("--fault", "ignores-interrupts")  # so that there is a finding to rule on
LEFT_OUT = shutil.ignore_patterns("*.wav", "*.js", "*.html")


def keep(release, folder):
    shutil.copytree(release / "files", folder, dirs_exist_ok=True)
    _write(release / "terms.json", terms_of(folder))
    (release / "names.txt").write_text("".join(f"{name}\n" for name in sorted(public_names())))
    with live.agent(folder, *FAULTY_AGENT) as agent, receiver(lambda _: {"scores": {"politeness": 4}}) as backend:
        os.environ.update(environment(agent.sip, backend.url))
        done = live.ringtest("run", "short", "--target", "local", "--out", "run", cwd=folder)
        assert done.returncode == 1, done.stderr
        shutil.copytree(folder / "run", release / "run", ignore=LEFT_OUT)
        _write(release / "answers.json", _use_the_service(folder))
    shutil.copytree(folder / "storage", release / "storage", ignore=LEFT_OUT)
    with closing(sqlite3.connect(folder / "ringtest.db")) as database:
        (release / "database.sql").write_text("".join(f"{line}\n" for line in database.iterdump()))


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
    with TemporaryDirectory() as temporary:
        keep(HERE / __version__, Path(temporary))
