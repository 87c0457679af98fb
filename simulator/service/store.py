"""Runs and calls in the database. Every method blocks, so the loop calls them on a thread."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError

from simulator.runs.conclude import unconcluded
from simulator.runs.plan import Plan
from simulator.runs.result import CallResult, RunResult
from simulator.service.tables import calls, runs
from simulator.spec.errors import InputError

UNFINISHED = ("queued", "running")


class KeyReused(Exception):
    """An Idempotency-Key came again with another request."""


class Store:
    def __init__(self, database: Path) -> None:
        self.url = f"sqlite:///{database}"
        self.engine = sa.create_engine(self.url, connect_args={"timeout": 30})
        try:
            self._migrate()
        except CommandError:
            raise InputError(f"{database} was written by a newer ringtest. Upgrade, or use another --data.") from None
        except sa.exc.DatabaseError as error:
            raise InputError(f"{database} cannot be opened: {error.orig}") from None

    def _migrate(self) -> None:
        config = AlembicConfig()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("BEGIN")  # the driver would leave a schema change outside the transaction
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def ping(self) -> None:
        with self.engine.connect() as connection:
            connection.execute(sa.select(runs.c.id).limit(1))

    def add_run(self, plan: Plan, idempotency_key: str | None, request_hash: str) -> str:
        """Returns the id of the new run, or of the one that this key made before."""
        row = {"id": plan.id, "status": "queued", "created_at": plan.created_at, "plan": plan.model_dump_json()}
        try:
            with self.engine.begin() as connection:
                connection.execute(
                    runs.insert(), row | {"idempotency_key": idempotency_key, "request_hash": request_hash}
                )
        except sa.exc.IntegrityError:
            with self.engine.connect() as connection:
                earlier = connection.execute(runs.select().where(runs.c.idempotency_key == idempotency_key)).one()
            if earlier.request_hash != request_hash:
                raise KeyReused from None
            return str(earlier.id)
        return plan.id

    def plan(self, run_id: str) -> Plan:
        with self.engine.connect() as connection:
            return Plan.model_validate_json(connection.scalars(sa.select(runs.c.plan).where(runs.c.id == run_id)).one())

    def status(self, run_id: str) -> str | None:
        with self.engine.connect() as connection:
            status: str | None = connection.scalar(sa.select(runs.c.status).where(runs.c.id == run_id))
        return status

    def queued_runs(self) -> list[str]:
        with self.engine.connect() as connection:
            return list(connection.scalars(sa.select(runs.c.id).where(runs.c.status == "queued").order_by(runs.c.id)))

    def mark_running(self, run_id: str) -> None:
        with self.engine.begin() as connection:
            connection.execute(
                runs.update().where(runs.c.id == run_id, runs.c.status == "queued"), {"status": "running"}
            )

    def end_run(self, result: RunResult) -> bool:
        """Returns whether the run had been unfinished until now."""
        row = {"status": result.status, "conclusion": result.model_dump_json(exclude={"calls"})}
        with self.engine.begin() as connection:
            update = runs.update().where(runs.c.id == result.id, runs.c.status.in_(UNFINISHED))
            return connection.execute(update, row).rowcount == 1

    def result(self, run_id: str) -> RunResult | None:
        with self.engine.connect() as connection:
            run = connection.execute(runs.select().where(runs.c.id == run_id)).one_or_none()
        if run is None:
            return None
        if run.conclusion is None:
            return unconcluded(Plan.model_validate_json(run.plan), run.status, self.calls(run_id))
        return RunResult.model_validate_json(run.conclusion).model_copy(update={"calls": self.calls(run_id)})

    def add_call(self, run_id: str, position: int, call: CallResult) -> None:
        row = {
            "id": call.id,
            "run_id": run_id,
            "position": position,
            "result": call.model_dump_json(),
            "settled": False,
        }
        with self.engine.begin() as connection:
            connection.execute(calls.insert(), row)

    def update_call(self, call: CallResult) -> None:
        with self.engine.begin() as connection:
            connection.execute(calls.update().where(calls.c.id == call.id), {"result": call.model_dump_json()})

    def settle_call(self, run_id: str, call_id: str) -> int:
        """Returns how many of the run's calls are now settled."""
        with self.engine.begin() as connection:
            connection.execute(calls.update().where(calls.c.id == call_id), {"settled": True})
            return connection.scalars(sa.select(sa.func.count()).where(calls.c.run_id == run_id, calls.c.settled)).one()

    def call(self, run_id: str, call_id: str) -> CallResult | None:
        with self.engine.connect() as connection:
            found = connection.scalar(sa.select(calls.c.result).where(calls.c.run_id == run_id, calls.c.id == call_id))
        return CallResult.model_validate_json(found) if found else None

    def calls(self, run_id: str) -> list[CallResult]:
        with self.engine.connect() as connection:
            found = connection.scalars(
                sa.select(calls.c.result).where(calls.c.run_id == run_id).order_by(calls.c.position)
            )
            return [CallResult.model_validate_json(call) for call in found]
