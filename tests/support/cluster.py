"""Several service processes that share a database and a storage, each with its own data folder."""

import signal
import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

from tests.support import live


class Cluster(ExitStack):
    def __init__(self, folder, postgres=None):
        super().__init__()
        self.folder, self._postgres = folder, postgres
        self.database = postgres.new_database() if postgres else "sqlite:///shared.db"

    def configure(self, targets, backend_url=None, service=None, **sections):
        settings = {"database": self.database, "storage": "shared"} | (service or {})
        live.write_config(self.folder, targets, backend_url, service=settings, **sections)

    def start(self, name, role="all", **options):
        arguments = ("--role", role, "--data", name)
        return self.enter_context(live.service(self.folder, name=name, options=arguments, **options))

    def freeze(self, service):
        """Not while it holds SQLite's lock, which would stop every process until it wakes."""
        with ExitStack() as stack:
            if not self._postgres:
                stack.enter_context(self._locked_sqlite())
            service.process.send_signal(signal.SIGSTOP)

    @contextmanager
    def _locked_sqlite(self):
        with closing(sqlite3.connect(self.folder / "shared.db", timeout=30)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
            yield

    def lose_the_database(self, seconds):
        """PostgreSQL crashes. SQLite has no server, so another program holds its lock."""
        if self._postgres:
            self._postgres.crash()
            time.sleep(seconds)
            self._postgres.start()
            return
        with self._locked_sqlite():
            time.sleep(seconds)


def moments(services, event):
    return sorted(
        datetime.fromisoformat(line["timestamp"]).timestamp() for each in services for line in each.logged(event)
    )
