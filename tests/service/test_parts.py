"""The database, the storage and the job engine, each with no service around it."""

import asyncio
import time
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.migration import MigrationContext
from alembic.operations import Operations
from dbos import DBOS

from simulator.service import jobs
from simulator.service.context import ServiceContext
from simulator.service.store import posts, runs, tables
from simulator.service.store.database import Database
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError
from tests.support.live import write_config
from tests.support.receivers import receiver
from tests.support.results import plan_of
from tests.support.servers import S3_KEYS


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    url = f"sqlite:///{tmp_path / 'a.db'}" if is_sqlite else request.getfixturevalue("postgres").new_database()
    (made := Database(url, 60_000)).migrate()
    yield made
    made.close()


def add_a_run(connection):
    runs.add(connection, plan := plan_of(1))
    posts.add(connection, "delivery", "scores", plan.id, "call")
    return runs.find(connection, plan.id)


def post_ids(connection):
    return [row.id for row in posts.page(connection, {}, None, 10)]


def test_the_number_of_a_deleted_row_is_not_given_again(database):
    first = database.transact(add_a_run)
    database.transact(lambda connection: runs.delete(connection, first.id))
    assert (database.transact(add_a_run).number, database.transact(post_ids)) == (2, [2])


def test_each_unique_or_foreign_key_has_the_name_that_a_later_migration_would_look_for(database):
    def names_in(connection):
        schema, names = sa.inspect(connection), set()
        for name in tables.metadata.tables:
            found = [*schema.get_unique_constraints(name), *schema.get_foreign_keys(name)]
            names |= {each["name"] for each in found}
        return names

    declared = {
        each.name for table in tables.metadata.tables.values() for each in table.constraints - {table.primary_key}
    }
    assert database.transact(names_in) == declared
    assert {"uq_ringtest_runs_idempotency_key", "uq_ringtest_rulings_call_id_finding"} <= declared


def test_a_migration_that_alters_the_runs_keeps_what_belongs_to_them(database, monkeypatch):
    def upgrade(config, revision):
        operations = Operations(MigrationContext.configure(config.attributes["connection"]))
        with operations.batch_alter_table("ringtest_runs") as table:
            table.alter_column("target", nullable=True)

    run = database.transact(add_a_run)
    monkeypatch.setattr(command, "upgrade", upgrade)
    database.migrate()
    assert database.transact(post_ids) == [1]
    database.transact(lambda connection: runs.delete(connection, run.id))
    assert database.transact(post_ids) == []


def test_a_bucket_that_does_not_exist_is_named_as_the_cause(tmp_path):
    with receiver(lambda request: (404, "<Error><Code>NoSuchBucket</Code></Error>")) as s3:
        storage = {"url": "s3://cals/ringtest", "endpoint": s3.url, "region": "us-east-1", **S3_KEYS}
        write_config(tmp_path, {}, service={"storage": storage})
        with pytest.raises(InputError, match="s3://cals/ringtest for storage: there is no such bucket"):
            ServiceContext(load_config(tmp_path / "ringtest.yaml"), tmp_path)


def test_a_job_is_remembered_for_a_minute_from_its_end_and_not_from_its_start(tmp_path, monkeypatch):
    moments = []

    async def prepare(run_id):
        moments.append(time.time())
        await asyncio.sleep(1.1)  # on an older SQLite, the engine counts whole seconds

    async def remembered():
        engine = jobs.Jobs(SimpleNamespace(prepare=prepare), "worker", f"sqlite:///{tmp_path / 'jobs.db'}")
        try:
            await engine.register_queues(SimpleNamespace(targets={}))
            await engine.enqueue_run("r", 1)
            engine.wake(["any"])
            await (await DBOS.retrieve_workflow_async("run-r-1")).get_result()
            counts = []
            for moment in (moments[0], time.time() + 1):
                monkeypatch.setattr(jobs, "time", SimpleNamespace(time=lambda moment=moment: moment + 60))
                await engine.forget_ended()
                counts.append(len(await DBOS.list_workflows_async()))
            return counts
        finally:
            await engine.drain()

    assert asyncio.run(remembered()) == [1, 0]
