"""Recordings, clips and replays, in a folder or a bucket. Every method blocks, and raises OSError."""

import errno
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from simulator.atomic_write import replacing
from simulator.service.store.database import Database, setting
from simulator.spec.config.service import StorageSettings
from simulator.spec.errors import InputError

PIECE_BYTES = 4_000_000


def run_key(run_id: str, *path: str | Path) -> str:
    """The storage key of a run's folder, or of a path in it."""
    return Path("runs", run_id, *path).as_posix()


class ObjectInfo(NamedTuple):
    size: int
    version: str


class Storage:
    def __init__(self, settings: StorageSettings | None, config_folder: Path, data: Path) -> None:
        self.folder: Path | None = None
        self._store: LocalStore | S3Store
        self._name = settings.url if settings else str(data)
        try:
            with _as_os_errors():
                if settings and settings.url.startswith("s3://"):
                    self._store = _bucket(settings)
                else:
                    self.folder = (config_folder / settings.url if settings else data).resolve()
                    self._store = LocalStore(self.folder, mkdir=True)
        except OSError as error:
            raise InputError(f"cannot use {self._name} for storage: {error.strerror}") from None
        self.is_the_data_folder = self.folder == data.resolve()

    def pair_with(self, database: Database) -> None:
        """Replicas that shared a database and not their storage would lose each other's recordings."""
        try:
            if (mark := database.transact(lambda connection: setting(connection, "storage"))) is None:
                self.put(f"marks/{(ours := secrets.token_hex(8))}", b"")
                mark = database.transact(lambda connection: setting(connection, "storage", ours))
            self.head(f"marks/{mark}")
        except FileNotFoundError:
            if mark is None:  # S3 answers a write with 404 for this alone
                raise InputError(f"cannot use {self._name} for storage: there is no such bucket") from None
            raise InputError(
                f"the database keeps its recordings elsewhere than in {self._name}. Give every process the same "
                f'"storage". To move it, copy all of it, with the file marks/{mark}.'
            ) from None
        except OSError as error:
            raise InputError(f"cannot use {self._name} for storage: {error.strerror}") from None

    def put(self, key: str, content: Path | bytes) -> None:
        with _as_os_errors():
            self._store.put(key, content, max_concurrency=2)

    def head(self, key: str) -> ObjectInfo:
        with _as_os_errors():
            return _stored(self._store.head(key))

    def read(self, key: str, start: int, end: int) -> bytes:
        with _as_os_errors():
            return bytes(self._store.get_range(key, start=start, end=end)) if end > start else b""

    def download(self, key: str, path: Path) -> None:
        size = self.head(key).size
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, path.with_name(f".{secrets.token_hex(8)}.part")) as partial, partial.open("wb") as file:
            for start in range(0, size, PIECE_BYTES):
                file.write(self.read(key, start, min(size, start + PIECE_BYTES)))

    def on_this_machine(self, key: str, scratch: Path) -> Path:
        if self.folder:
            return self.folder / key
        self.download(key, scratch / "file")
        return scratch / "file"

    def under(self, prefix: str) -> dict[str, ObjectInfo]:
        """The objects under a prefix, by key without it."""
        with _as_os_errors():
            found = (each for batch in self._store.list(prefix) for each in batch)
            return {each["path"].removeprefix(f"{prefix}/"): _stored(each) for each in found}

    def delete(self, key: str) -> None:
        with _as_os_errors():
            self._store.delete(key)

    def delete_under(self, prefix: str) -> None:
        if self.folder:  # its empty folders too
            for folder, _, names in os.walk(self.folder / prefix, topdown=False):
                for name in names:
                    Path(folder, name).unlink(missing_ok=True)
                os.rmdir(folder)
        elif keys := [f"{prefix}/{rest}" for rest in self.under(prefix)]:
            with _as_os_errors():
                self._store.delete(keys)


def _stored(about: Any) -> ObjectInfo:
    return ObjectInfo(about["size"], f"{about['e_tag']} {about['last_modified']}")


def _bucket(settings: StorageSettings) -> S3Store:
    options: Any = settings.model_dump(include={"endpoint", "region"}, exclude_none=True)
    for name in ("access_key_id", "secret_access_key"):
        if key := getattr(settings, name):
            options[name] = key.get_secret_value()
    return S3Store.from_url(
        settings.url,
        config=options,
        client_options={"allow_http": True, "connect_timeout": timedelta(seconds=3), "timeout": timedelta(seconds=60)},
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
    )


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, "it is not in the storage") from None
    except (BaseError, OSError, ValueError) as error:
        # A bucket's refusal quotes the request's signature and key id.
        why = re.split(r"\n|<\?xml|<Error>", str(error))[0].strip(" :")
        code = re.search(r"<Code>(\w+)</Code>", str(error))
        raise OSError(errno.EIO, f"{why} ({code[1]})" if code else why) from None
