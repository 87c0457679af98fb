"""Runs many cases at once on one Runner, and looks for what they leave behind."""

import asyncio
import gc
import os
import traceback

import psutil
import pytest

from simulator.runs.execute.runner import Runner
from tests.sip_peers.lab import CASES, Lab, RanLate, Shared

_AT_ONCE = 20
_TRIES = 6
_PAUSE_S = 3  # grows with each try, so that a call that ran late is not placed again in the same rush


async def outcome_of(name, shared, folder, room):
    check, arguments = CASES[name]
    for attempt in range(1, _TRIES + 1):
        await asyncio.sleep(_PAUSE_S * (attempt - 1))
        async with room:
            lab = Lab(shared, folder / f"{name}.{attempt}")
            try:
                await asyncio.wait_for(check(lab, *arguments), 200)
            except pytest.skip.Exception as skipped:
                return f"skipped: {skipped}"
            except Exception as error:
                if attempt == _TRIES or not isinstance(error, RanLate):
                    return f"{traceback.format_exc()}\nIts files are in {lab.folder}"
            else:
                return "passed"
            finally:
                await lab.aclose()
    raise AssertionError


def own_sockets():
    return {each[3:6] for each in psutil.Process().net_connections("inet")}


def childrens_sockets():
    return {each[3:6] for child in psutil.Process().children() for each in child.net_connections("inet")}


async def run_all(folder, names, enter=()):
    """`enter` is the words that run a peer's command in another network namespace."""
    names = [name for name in names if os.environ.get("RINGTEST_TEST_SIP_CASE", "") in name]
    before = own_sockets() | childrens_sockets()  # an earlier test may have started PostgreSQL for the session
    unhandled, room = [], asyncio.Semaphore(_AT_ONCE)
    asyncio.get_running_loop().set_exception_handler(lambda _, context: unhandled.append(repr(context)))
    gc.disable()  # it would close a socket that we had leaked
    try:
        async with Runner() as runner:
            shared = Shared(runner, folder, enter)
            outcomes = await asyncio.gather(*(outcome_of(name, shared, folder, room) for name in names))
            await asyncio.sleep(1.5)
            media = childrens_sockets()
            connections = {each[3:6] for each in psutil.Process().net_connections("tcp") if each.raddr}
        await asyncio.sleep(0.1)
        left = list((media | connections | own_sockets()) - before)
    finally:
        gc.enable()
    return {"cases": dict(zip(names, outcomes, strict=True)), "unhandled": unhandled, "left": left}


def assert_passed(found, name):
    outcome = found["cases"].get(name, "skipped: it was not asked for")
    if outcome.startswith("skipped"):
        pytest.skip(outcome)
    if outcome != "passed":
        pytest.fail(outcome, pytrace=False)
