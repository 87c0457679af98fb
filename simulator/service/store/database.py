"""SQLite or PostgreSQL, behind one interface."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
import structlog
from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import AsyncRetrying, retry_if_exception_type, wait_fixed

from simulator.service.store.tables import settings
from simulator.spec.errors import InputError

log = structlog.get_logger(__name__)

Row = sa.Row[*tuple[Any, ...]]
Given = ParamSpec("Given")
Found = TypeVar("Found")
Query = Callable[Concatenate[sa.Connection, Given], Found]

_THREADS = 6
_SQLITE_CACHE_BYTES = 8_000_000
# Each length of an IN list is a statement of its own. By default, megabytes of them pile up for thousands of calls.
SQLITE_OPTIONS = {"cached_statements": 24}
_MIGRATION_LOCK = 0x72696E67
# Without these, a server that vanished would hold a thread for a quarter of an hour.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}


class DatabaseDown(Exception):
    pass


_THROUGH_OUTAGES = AsyncRetrying(retry=retry_if_exception_type(DatabaseDown), wait=wait_fixed(0.5))


class Database:
    def __init__(self, url: str, longest_stall_ms: float) -> None:
        try:
            parsed = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            raise InputError("service.database: is not a URL. Percent-encode any @, : or / in its password.") from None
        if is_sqlite := parsed.drivername == "sqlite":
            arguments = {"timeout": 15} | SQLITE_OPTIONS
            self._engine = sa.create_engine(parsed, connect_args=arguments, max_overflow=_THREADS)
            sa.event.listen(self._engine, "connect", self._set_up_sqlite)
        else:
            # A process that froze or vanished inside a transaction would hold its locks against all the others.
            options = f"-c idle_in_transaction_session_timeout={longest_stall_ms:.0f} {parsed.query.get('options', '')}"
            query = {**_POSTGRES_TIMEOUTS, **parsed.query, "options": options.strip()}
            parsed = parsed.set(drivername="postgresql+psycopg", query=query)
            self._engine = sa.create_engine(parsed, pool_pre_ping=True, pool_size=_THREADS, hide_parameters=True)
        self._reader = self._engine if is_sqlite else self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self.url = parsed.render_as_string(hide_password=False)
        self._name = "the database" if parsed.host else str(parsed.database)
        self._is_migrating = False
        self._threads = ThreadPoolExecutor(_THREADS, "database")

    def migrate(self) -> None:
        config = AlembicConfig()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))

        def upgrade(connection: sa.Connection) -> None:
            if connection.dialect.name == "postgresql":  # replicas start together
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

        self._is_migrating = True
        self._engine.dispose()
        try:
            self.transact(upgrade)
        except CommandError:
            raise InputError(f"{self._name} has a layout that this ringtest does not know. Upgrade.") from None
        except (DatabaseDown, sa.exc.DatabaseError) as error:
            raise InputError(f"{self._name} cannot be opened: {getattr(error, 'orig', error)}") from None
        finally:
            self._is_migrating = False
            self._engine.dispose()

    def transact(self, query: Callable[[sa.Connection], Found], *, writes: bool = True) -> Found:
        """Blocks."""
        try:
            with (self._engine if writes else self._reader).begin() as connection:
                if connection.dialect.name == "sqlite":  # it cannot wait for the lock once it has read
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                return query(connection)
        except (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError) as error:
            raise DatabaseDown(str(error.orig).partition("\n")[0]) from None

    async def read(self, query: Query[Given, Found], *args: Given.args, **kwargs: Given.kwargs) -> Found:
        return await self._on_a_thread(lambda connection: query(connection, *args, **kwargs), writes=False)

    async def write(self, query: Query[Given, Found], *args: Given.args, **kwargs: Given.kwargs) -> Found:
        return await self._on_a_thread(lambda connection: query(connection, *args, **kwargs), writes=True)

    async def write_retrying(self, query: Query[Given, Found], *args: Given.args, **kwargs: Given.kwargs) -> Found:
        """Waits out an outage. The query must be safe to repeat, since a commit's reply can be lost."""
        return await _THROUGH_OUTAGES.copy()(self.write, query, *args, **kwargs)

    async def read_retrying(self, query: Query[Given, Found], *args: Given.args, **kwargs: Given.kwargs) -> Found:
        return await _THROUGH_OUTAGES.copy()(self.read, query, *args, **kwargs)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._engine.dispose()

    def _set_up_sqlite(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        # For the whole process. Else each connection's page cache grows by 2 MB, though the system caches the file too.
        connection.execute(f"PRAGMA soft_heap_limit={_SQLITE_CACHE_BYTES}")
        # A migration alters a table by dropping it for a copy, and the cascade would delete every call.
        # No transaction can change this setting, so a migration gets a connection of its own.
        connection.execute(f"PRAGMA foreign_keys={'OFF' if self._is_migrating else 'ON'}")

    async def _on_a_thread(self, query: Callable[[sa.Connection], Found], *, writes: bool) -> Found:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, partial(self.transact, query, writes=writes))


def now(connection: sa.Connection) -> float:
    """The database's clock is the one that all machines share."""
    is_sqlite = connection.dialect.name == "sqlite"
    clock = "(julianday('now') - 2440587.5) * 86400" if is_sqlite else "extract(epoch from clock_timestamp())"
    return float(connection.exec_driver_sql(f"SELECT {clock}").scalar_one())


def insert_unless_there(connection: sa.Connection, table: sa.Table, **row: Any) -> bool:
    """Returns whether it was new."""
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    statement = insert(table).values(row).on_conflict_do_nothing().returning(*table.primary_key)
    return connection.execute(statement).first() is not None


def has_rows(connection: sa.Connection, query: sa.Select[Any]) -> bool:
    return connection.execute(query.limit(1)).first() is not None


def setting(connection: sa.Connection, name: str, first_value: str | None = None) -> str | None:
    if first_value is not None:
        insert_unless_there(connection, settings, name=name, value=first_value)
    value: str | None = connection.scalar(sa.select(settings.c.value).where(settings.c.name == name))
    return value
