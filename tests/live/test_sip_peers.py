"""Calls to SIP programs that we did not write. The cases in tests/sip_peers run together, once."""

import asyncio
import gc
import json
import os
import traceback

import psutil
import pytest
from filelock import FileLock

from simulator.runs.execute.runner import Runner
from tests.sip_peers import finding_the_way, killed, listening, mischief, with_baresip, with_kamailio, with_sipp  # noqa: F401
from tests.sip_peers.lab import CASES, Lab, RanLate, Shared

pytestmark = pytest.mark.timeout(400)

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


async def run_all(folder):
    names = [name for name in CASES if os.environ.get("RINGTEST_TEST_SIP_CASE", "") in name]
    before = own_sockets() | childrens_sockets()  # an earlier test may have started PostgreSQL for the session
    unhandled, room = [], asyncio.Semaphore(_AT_ONCE)
    asyncio.get_running_loop().set_exception_handler(lambda _, context: unhandled.append(repr(context)))
    gc.disable()  # it would close a socket that we had leaked
    try:
        async with Runner() as runner:
            shared = Shared(runner, folder)
            outcomes = await asyncio.gather(*(outcome_of(name, shared, folder, room) for name in names))
            await asyncio.sleep(1.5)
            media = childrens_sockets()
            connections = {each[3:6] for each in psutil.Process().net_connections("tcp") if each.raddr}
        await asyncio.sleep(0.1)
        left = list((media | connections | own_sockets()) - before)
    finally:
        gc.enable()
    return {"cases": dict(zip(names, outcomes, strict=True)), "unhandled": unhandled, "left": left}


@pytest.fixture(scope="module")
def found(shared_folder, program):
    for name in ("sipp", "baresip", "kamailio"):
        program(name)
    folder = shared_folder / "sip"
    with FileLock(shared_folder / "sip.lock"):
        if not folder.exists():
            folder.mkdir()
            (folder / "found.json").write_text(json.dumps(asyncio.run(run_all(folder))))
    return json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_the_peer_is_content(found, name):
    outcome = found["cases"].get(name, "skipped: it was not asked for")
    if outcome.startswith("skipped"):
        pytest.skip(outcome)
    if outcome != "passed":
        pytest.fail(outcome, pytrace=False)


def test_no_call_leaves_a_socket_open_or_an_error_unhandled(found):
    assert (found["unhandled"], found["left"]) == ([], [])
