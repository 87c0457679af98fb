"""What the API and the worker of one process share."""

import asyncio
import secrets
import shutil
import time
from pathlib import Path

from simulator.service.disk import Disk
from simulator.service.links import RecordingLinks
from simulator.service.loops import Notifier
from simulator.service.metrics import ServiceMetrics
from simulator.service.sounds import StoredAudio
from simulator.service.storage import Storage, run_key
from simulator.service.store import runs
from simulator.service.store.database import Database, setting
from simulator.service.timetable import Timetable
from simulator.spec.config.config import Config


class ServiceContext:
    def __init__(self, config: Config, data: Path) -> None:
        """Blocks. The caller holds the data folder's lock."""
        settings = config.service
        self.config, self.data = config, data
        self.scratch = data / "scratch"
        shutil.rmtree(self.scratch, ignore_errors=True)  # what a crash left
        self.scratch.mkdir()
        self.storage = Storage(settings.storage, config.folder, data)
        self.disk = Disk(data, [self.storage.folder])
        self.disk.keep_a_reserve()
        self.database = Database(_database_url(config, data), settings.lease / 2)
        self.database.migrate()
        self.storage.pair_with(self.database)
        link_key = self.database.transact(lambda connection: setting(connection, "link key", secrets.token_hex(32)))
        self.signing_key = bytes.fromhex(str(link_key))
        self.links = RecordingLinks(self.signing_key, settings)
        self.sounds = StoredAudio(self.storage, self.database, data)
        self.timetable = Timetable(config)
        self.database.transact(lambda connection: self.timetable.register(connection, time.time()))
        self.metrics = ServiceMetrics(config)
        self.notifier = Notifier()
        self.is_stopping = False

    async def delete_run(self, run_id: str) -> None:
        """Files go before their rows, so that a crash leaves no recording that nothing points to."""
        await asyncio.to_thread(self.storage.delete_under, run_key(run_id))
        await self.database.write(runs.delete, run_id)


def _database_url(config: Config, data: Path) -> str:
    if config.service.database is None:
        return f"sqlite:///{data / 'ringtest.db'}"
    url = config.service.database.get_secret_value()
    return f"sqlite:///{config.folder / url.removeprefix('sqlite:///')}" if url.startswith("sqlite:") else url
