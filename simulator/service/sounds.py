"""Stored clips and replays as files on this machine. Every method blocks."""

import shutil
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from simulator.runs.plan.plan import Plan
from simulator.service.storage import ObjectInfo, Storage
from simulator.service.store import clips
from simulator.service.store.database import Database
from simulator.spec.errors import InputError
from simulator.spec.loading.references import CLIP, CLIP_PREFIX
from simulator.spec.readers import worded
from simulator.spec.scenario.audio_files import clip_reference, digest_of, with_each_file
from simulator.spec.scenario.scenario import Scenario

REPLAY_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"

_UNNAMED = "clip"
_KEPT_FOR_S = 7 * 86_400


class StoredAudio:
    def __init__(self, storage: Storage, database: Database, data: Path) -> None:
        self._storage, self._database = storage, database
        self._clips = data.resolve() / "fetched" / "clips"
        self.replays = data.resolve() / ("replays" if storage.is_the_data_folder else "fetched/replays")
        self._fetched: dict[str, dict[str, ObjectInfo]] = {}
        self._lock = threading.Lock()

    def clip(self, reference: str) -> str:
        found = CLIP.fullmatch(reference)
        assert found
        digest, path = found["digest"], self._clips / found["digest"] / (found["name"] or _UNNAMED)
        if not self._database.transact(lambda connection: clips.use(connection, digest)):
            advice = worded(f"Upload it to /v1/clips/{digest} first.", page="Upload it to the service first.")
            raise ValueError(f"there is no such clip. {advice}")
        if not path.exists():
            self._storage.download(f"clips/{digest}", path)
        path.parent.touch()
        return str(path)

    def fetch_replay(self, name: str) -> None:
        """Brings our copy in line with the storage, where it may have been deleted or made anew."""
        if self._storage.is_the_data_folder:
            return
        with self._lock:
            files = self._storage.under(f"replays/{name}")
            if files != self._fetched.get(name):
                self._fetched.pop(name, None)
                shutil.rmtree(self.replays / name, ignore_errors=True)
                for file in files:
                    self._storage.download(f"replays/{name}/{file}", self.replays / name / file)
                if files:
                    self._fetched[name] = files

    def portable(self, plan: Plan) -> Plan:
        """Puts all of the plan's audio in the storage, where any worker finds it as it was when the run came in."""

        def reference(file: str) -> str:
            if (path := Path(file)).is_relative_to(self._clips):
                return CLIP_PREFIX + path.relative_to(self._clips).as_posix()
            if path.is_relative_to(self.replays):  # no copy is made, so that deleting it deletes the voice
                return f"replays/{path.relative_to(self.replays)}"
            digest = digest_of(path)
            if not self._database.transact(lambda connection: clips.use(connection, digest)):
                self._storage.put(f"clips/{digest}", path)
                self._database.transact(lambda connection: clips.add(connection, digest))
            return clip_reference(digest, file)

        once = cache(reference)
        scenarios, sources = ([_with_files(each, once) for each in own] for own in (plan.scenarios, plan.sources))
        return plan.model_copy(update={"scenarios": scenarios, "sources": sources})

    def local(self, scenario: Scenario) -> Scenario:
        def path(file: str) -> str:
            if file.startswith("replays/"):
                self.fetch_replay(file.split("/")[1])
                return str(self.replays / file.removeprefix("replays/"))
            return self.clip(file)

        try:
            return _with_files(scenario, cache(path))
        except (FileNotFoundError, ValueError) as error:
            raise InputError(f"A stored clip could not be fetched: {getattr(error, 'strerror', error)}") from None

    def tidy(self) -> None:
        """A voice that was deleted from the storage leaves this machine too."""
        stored = self._storage.under("clips") if any(self._clips.glob("*")) else {}
        for folder in self._clips.glob("*"):
            if folder.name not in stored or folder.stat().st_mtime < time.time() - _KEPT_FOR_S:
                shutil.rmtree(folder, ignore_errors=True)
        for folder in self.replays.glob("[!.]*"):
            self.fetch_replay(folder.name)


def _with_files(scenario: Scenario, change: Callable[[str], str]) -> Scenario:
    before = scenario.model_dump(mode="json")
    return scenario if (after := with_each_file(before, change)) == before else Scenario.model_validate(after)
