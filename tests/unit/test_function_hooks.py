"""A function as `setup` or `verify`: what its outcome means, and where it runs."""

import asyncio
import re
import sqlite3
import threading
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from simulator.api.arguments import RunArguments
from simulator.api.options import listed_scenarios
from simulator.api.run import make_ready
from simulator.api.waiting import wait_for, without_blocking
from simulator.runs.execute.hooks import set_up, verify
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import CallFailed, unless_stopped
from tests.support.live import write_config

PATIENT_MS = 60_000


@pytest.fixture(autouse=True)
def _config(in_tmp):
    write_config(in_tmp, {"it": {"url": "sip:a@127.0.0.1:9", "secrets": {"pin": "73950186"}}})


def outcome_of(key, function, timeout_ms=PATIENT_MS, meanwhile=lambda: None):
    scenario = {key: function, "vars": {"day": "Friday", "pin": "73950186"}, "steps": [{"say": "{{day}} {{pin}}"}]}
    ready = make_ready(RunArguments(listed_scenarios(scenario), "it", seed=7))

    async def place(stop, host):
        (hook,), call = ready.function_hooks(host, timeout_ms).values(), ready.plan.call(0)
        tape = Tape(rate=8000, length=16_000, ending=Ending("caller_hung_up"))
        work = partial(set_up, hook, call) if key == "setup" else partial(verify, hook, call, {"rx": "12"}, tape)
        asyncio.get_running_loop().call_later(0.01, meanwhile)
        return await unless_stopped(work, stop)

    return wait_for(place)


verified = partial(outcome_of, "verify")


def only_asserts():
    for day in ["Friday"]:
        if not day:
            return
        assert day


def sometimes_returns():
    if not threading.main_thread():
        return True
    return None


def misses():
    assert ["Monday"] == ["Friday"], "Wrong day."


def raises_nothing():
    with pytest.raises(KeyError):
        pass


async def asserts_later(wanted=True):
    await asyncio.sleep(0)
    assert wanted


@pytest.mark.parametrize(
    ("function", "passed", "message"),
    [
        (lambda: True, True, "^$"),
        (lambda: np.all([True]), True, "^$"),
        (only_asserts, True, "^$"),
        (asserts_later, True, "^$"),
        (partial(asserts_later, 1), True, "^$"),
        (lambda wanted=False: wanted, False, "^$"),
        (lambda: asyncio.sleep(0, False), False, "^$"),
        (lambda: {"pass": False, "message": "No refill."}, False, "^No refill.$"),
        (misses, False, "^Wrong day. assert"),
        (partial(asserts_later, 0), False, "assert 0"),
        (lambda: pytest.fail("Not booked."), False, "^Not booked.$"),
        (raises_nothing, False, "DID NOT RAISE"),
        (lambda: {}.get("Ann"), None, "returned None. It must return True or False"),
        (lambda call: call.params or None, None, "returned None"),
        (sometimes_returns, None, "returned None"),
        (Mock(return_value=None), None, "returned None"),
        (lambda: "false", None, "returned a value of type str"),
        (lambda: {"pass": "no"}, None, "returned a value of type dict"),
        (lambda: {}["Ann"], None, r'"verify\(\)" raised KeyError at test_function_hooks.py:\d+: .Ann.'),
        (lambda: next(iter(())), None, "raised StopIteration"),
    ],
)
def test_what_verify_returns_or_raises_decides_the_task(function, passed, message):
    found = verified(function)
    assert found.passed is passed
    assert re.search(message, found.message), found.message


def test_verify_is_given_what_an_http_hook_is():
    calls = []
    verified(calls.append)
    (call,) = calls
    assert call.vars == {"day": "Friday", "pin": "{{secrets.pin}}", "rx": "12"}
    assert (call.scenario, call.seed, call.end_reason, call.duration_ms) == ("scenario", 7, "caller_hung_up", 2000)
    assert call.call_id == call.line_call_id == f"{call.run_id}-1"


@pytest.mark.parametrize(
    ("given", "variables"), [({"rx": 12}, {"rx": "12"}), ({"vars": {"rx": "12"}}, {"rx": "12"}), (None, {}), ([1], {})]
)
def test_setup_gives_variables(given, variables):
    assert outcome_of("setup", lambda: given) == variables


@pytest.mark.parametrize("function", [misses, lambda: False, lambda: 1 / 0, lambda: {"rx": [1]}])
def test_a_setup_that_fails_is_not_the_agents_failure(function):
    with pytest.raises(CallFailed) as failure:
        outcome_of("setup", function)
    assert failure.value.ending.reason == "simulator_error"


def test_a_secret_is_masked_even_where_the_message_is_cut():
    found = verified(lambda: pytest.fail(f"{'x' * 397} 73950186"))
    assert found.passed is False
    assert "73" not in found.message


def test_a_function_can_use_what_belongs_to_the_callers_thread_and_does_not_hold_up_the_calls():
    db, the_loop_ran = sqlite3.connect(":memory:"), threading.Event()

    def check():
        assert the_loop_ran.wait(30)
        assert db.execute("select 1").fetchall()

    assert verified(check, meanwhile=the_loop_ran.set).passed
    db.close()


async def from_a_loop(work):
    return work()


WAYS = {
    "from the main thread": lambda work: work(),
    "from a running loop": lambda work: asyncio.run(from_a_loop(work)),
    "from another thread": lambda work: asyncio.run(asyncio.to_thread(work)),
    "awaited": lambda work: asyncio.run(without_blocking(work)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_hang_is_an_error(way):
    over = threading.Event()

    def retries():
        while not over.is_set():
            try:
                over.wait()
            except Exception:
                continue

    for function in (retries, partial(asyncio.sleep, 600)):
        found = WAYS[way](partial(verified, function, 20))
        assert (found.passed, "did not return within 0.02 s" in found.message) == (None, True)
    over.set()


@pytest.mark.parametrize("way", WAYS)
def test_plain_and_async_functions_work_however_the_run_is_started(way):
    functions = (only_asserts, misses, asserts_later, partial(asserts_later, 0), raises_nothing)
    assert [WAYS[way](partial(verified, each)).passed for each in functions] == [True, False, True, False, False]


def test_an_awaited_run_awaits_functions_on_its_callers_loop_and_is_stopped_by_a_cancel():
    async def test():
        loop, began, endings = asyncio.get_running_loop(), asyncio.Event(), []

        async def check():
            assert asyncio.get_running_loop() is loop
            began.set()
            await asyncio.sleep(600)

        def run():
            with pytest.raises(CallFailed) as failure:
                verified(check)
            endings.append(failure.value.ending.reason)

        running = asyncio.create_task(without_blocking(run))
        await asyncio.wait_for(began.wait(), 30)
        running.cancel()
        await asyncio.wait([running])
        return running.cancelled(), endings

    assert asyncio.run(test()) == (True, ["cancelled"])


def test_a_skip_in_a_function_reaches_the_test():
    with pytest.raises(pytest.skip.Exception, match="No database"):
        verified(lambda: pytest.skip("No database."))
