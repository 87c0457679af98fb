"""The database, the storage and the job engine, each with no service around it."""

import asyncio
import time
from types import SimpleNamespace

import pytest
from dbos import DBOS

from simulator.service import jobs
from simulator.service.parts import Parts
from simulator.spec.config import load_config
from simulator.spec.errors import InputError
from tests.support.live import write_config
from tests.support.receivers import receiver
from tests.support.servers import S3_KEYS


def test_a_bucket_that_does_not_exist_is_named_as_the_cause(tmp_path):
    with receiver(lambda request: (404, "<Error><Code>NoSuchBucket</Code></Error>")) as s3:
        storage = {"url": "s3://cals/ringtest", "endpoint": s3.url, "region": "us-east-1", **S3_KEYS}
        write_config(tmp_path, {}, service={"storage": storage})
        with pytest.raises(InputError, match="s3://cals/ringtest for storage: there is no such bucket"):
            Parts(load_config(tmp_path / "ringtest.yaml"), tmp_path)


def test_a_job_is_remembered_for_a_minute_from_its_end_and_not_from_its_start(tmp_path, monkeypatch):
    moments = []

    async def prepare(run_id):
        moments.append(time.time())
        await asyncio.sleep(1.1)  # on an older SQLite, the engine counts whole seconds

    async def remembered():
        engine = jobs.Jobs(SimpleNamespace(prepare=prepare), "worker", f"sqlite:///{tmp_path / 'jobs.db'}")
        try:
            await engine.register_queues(SimpleNamespace(targets={}))
            await engine.enqueue_run("r")
            engine.wake(["any"])
            await (await DBOS.retrieve_workflow_async("run-r")).get_result()
            counts = []
            for moment in (moments[0], time.time() + 1):
                monkeypatch.setattr(jobs, "time", SimpleNamespace(time=lambda moment=moment: moment + 60))
                await engine.forget_ended()
                counts.append(len(await DBOS.list_workflows_async()))
            return counts
        finally:
            await engine.drain()

    assert asyncio.run(remembered()) == [1, 0]
