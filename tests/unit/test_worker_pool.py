"""What the worker pool guarantees. Any replacement for it must pass these."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from simulator.processes import ChildDied, WorkerPool

# It has no main guard. It asks its worker again at each line of input.
UNGUARDED_SCRIPT = """
import asyncio, os, signal, sys
from simulator.processes import WorkerPool

print("started", file=sys.stderr)
signal.signal(signal.SIGINT, lambda *_: None)

async def main():
    pool = WorkerPool(1)
    while True:
        print(await pool.run(os.getpid), flush=True)
        input()

asyncio.run(main())
"""


def with_a_pool(test, size=2, **options):
    async def main():
        pool = WorkerPool(size, **options)
        try:
            return await test(pool)
        finally:
            await pool.close()

    return asyncio.run(main())


def workers():
    return set(psutil.Process().children())


def wait_until_gone(process):
    while True:
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.02)


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, path], text=True, start_new_session=True, **pipes) as process:
        yield process
        process.kill()


def test_a_crash_fails_only_its_own_job():
    async def test(pool):
        return await asyncio.gather(pool.run(time.sleep, 1), pool.run(os._exit, 1), return_exceptions=True)

    assert [type(each) for each in with_a_pool(test)] == [type(None), ChildDied]


def test_a_worker_that_is_killed_while_idle_is_replaced():
    async def test(pool):
        os.kill(first := await pool.run(os.getpid), signal.SIGKILL)
        return first, await pool.run_retrying(os.getpid)

    assert len(set(with_a_pool(test))) == 2


def test_a_timeout_kills_the_worker():
    async def test(pool):
        pid = await pool.run(os.getpid)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(pool.run(time.sleep, 3600), 0.1)
        assert not psutil.pid_exists(pid)

    with_a_pool(test)


@pytest.mark.parametrize(("is_urgent", "niceness"), [(False, 10), (True, 2)])
def test_workers_have_a_lower_priority(is_urgent, niceness):
    assert with_a_pool(lambda pool: pool.run(os.nice, 0), is_urgent=is_urgent) == min(19, os.nice(0) + niceness)


def test_workers_start_one_by_one_as_they_are_needed_and_end_with_the_pool():
    async def test(pool):
        assert workers() == others
        await pool.run(os.getpid)
        await pool.run(os.getpid)
        assert len(workers() - others) == 1

    others = workers()
    with_a_pool(test, size=4)
    assert workers() == others


def test_a_spare_is_a_fresh_interpreter_that_has_imported_the_preload():
    async def test(pool):
        others = workers()
        pool.keep_a_spare()
        (spare,) = workers() - others
        pid, modules = await pool.run(eval, "__import__('os').getpid(), set(__import__('sys').modules)")
        assert (pid, "colorsys" in modules, "pytest" in modules) == (spare.pid, True, False)

    with_a_pool(test, preload="colorsys")


def test_an_error_brings_the_workers_traceback_and_none_of_its_values():
    with pytest.raises(TypeError) as error:
        with_a_pool(lambda pool: pool.run(os.path.join, "the secret", 1))
    (note,) = error.value.__notes__
    assert "in join" in note
    assert "the secret" not in note


def test_ctrl_c_and_sigterm_leave_the_worker_to_its_parent(script):
    worker = script.stdout.readline()
    os.killpg(script.pid, signal.SIGINT)
    os.kill(int(worker), signal.SIGTERM)
    print(file=script.stdin, flush=True)
    assert script.stdout.readline() == worker


def test_a_worker_ends_with_a_killed_parent_and_never_ran_its_script(script):
    worker = psutil.Process(int(script.stdout.readline()))
    script.kill()
    wait_until_gone(worker)
    assert script.stderr.read() == "started\n"
