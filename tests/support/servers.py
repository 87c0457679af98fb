"""PostgreSQL and an S3 server, started on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import urllib.request
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

from tests.support.live import TCP, background, free_port, wait_for

S3_KEYS = {"access_key_id": "ringtest", "secret_access_key": "hush-storage-key"}


class Postgres:
    def __init__(self, folder):
        self.port, self._folder, self._numbers, self._process = free_port(TCP), folder, count(), None
        self._as_user = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}  # it will not run as root
        if self._as_user:
            shutil.chown(folder, "nobody")
        command = [
            "initdb",
            "--auth=trust",
            "--username=ringtest",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            folder / "data",
        ]
        subprocess.run(command, check=True, capture_output=True, **self._as_user)

    def url(self, name="postgres"):
        return f"postgresql://ringtest:hush-password@127.0.0.1:{self.port}/{name}"

    def start(self):
        command = ["postgres", "-D", self._folder / "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_user)
        wait_for(self._answers)

    def crash(self):
        """SIGQUIT is its immediate shutdown, after which it has to recover."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(30)

    def new_database(self):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return self.url(name)

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True


def put_postgres_on_the_path():
    os.environ["PATH"] += "".join(f":{each}" for each in Path("/usr/lib/postgresql").glob("*/bin"))


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()


@contextmanager
def s3_server(folder):
    """SeaweedFS, which checks each request's signature. Yields the service's `storage` setting."""
    ports = {
        f"{part}.port{kind}": free_port(TCP) for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    (folder / "s3").mkdir()
    command = [
        "weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={folder / 's3'}",
        "-master.telemetry=false",
    ]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-s3.port.iceberg=0",
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    environment = os.environ | {f"AWS_{name.upper()}": value for name, value in S3_KEYS.items()}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def has_a_bucket():
        assert process.poll() is None, (folder / "s3.log").read_text()
        with suppress(OSError):
            opener.open(f"http://127.0.0.1:{ports['s3.port']}/healthz", timeout=5).close()
            request = urllib.request.Request(
                f"http://127.0.0.1:{ports['filer.port']}/buckets/calls/hello", b"hi", method="PUT"
            )
            return opener.open(request, timeout=5).close() is None

    with background(command, folder / "s3.log", signal.SIGKILL, cwd=folder, env=environment) as process:
        wait_for(has_a_bucket)
        yield {
            "url": "s3://calls/ringtest",
            "endpoint": f"http://127.0.0.1:{ports['s3.port']}",
            "region": "us-east-1",
            **S3_KEYS,
        }
