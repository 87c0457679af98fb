"""Runs share the renderers, the scorers and a worker's lines."""

import asyncio

from simulator.runs.execute.fair_share import FairSemaphore, Owner

LARGE, SMALL, MONITOR = Owner("large"), Owner("small"), Owner("monitor", is_scheduled=True)


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def served(turns, owners, cancelled=()):
    """Who is served at each step, when everybody who has a place gives it up at once."""

    async def work(owner):
        async with turns.take(owner):
            steps[-1].append(owner.run_id)
            await done

    async def run():
        nonlocal done
        done = asyncio.get_running_loop().create_future()
        tasks = [asyncio.create_task(work(owner)) for owner in owners]
        await settle()
        for place in cancelled:
            tasks[place].cancel()
        while steps[-1]:
            steps.append([])
            last, done = done, asyncio.get_running_loop().create_future()
            last.set_result(None)
            await settle()

    steps, done = [[]], None
    asyncio.run(run())
    return [" ".join(each) for each in steps[:-1]]


def test_a_schedule_goes_first_and_a_small_run_does_not_wait_out_a_large_one():
    order = served(FairSemaphore(1), [LARGE] * 4 + [SMALL] * 2 + [MONITOR])
    assert order == ["large", "monitor", "large", "small", "large", "small", "large"]


def test_a_place_that_is_kept_for_schedules_goes_to_no_other_run():
    assert served(FairSemaphore(2, kept_for_schedules=1), [LARGE, SMALL, MONITOR]) == ["large monitor", "small"]


def test_a_cancelled_backlog_takes_no_turn_and_loses_no_place():
    assert served(FairSemaphore(1), [SMALL, *[LARGE] * 3, SMALL], cancelled=(1, 2, 3)) == ["small", "small"]


def test_a_wait_ends_with_its_run():
    async def run():
        turns, stop = FairSemaphore(1), asyncio.get_running_loop().create_future()
        stop.set_result(None)
        async with turns.take(LARGE) as first, turns.take(SMALL, stop) as second:
            pass
        async with turns.take(SMALL, stop) as third, turns.take(SMALL, stop) as fourth:
            return first, second, third, fourth

    assert asyncio.run(run()) == (True, False, True, False)
