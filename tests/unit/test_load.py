"""Load runs: the knee, the verdict, admission, and what is kept on disk."""

import asyncio
import itertools
import resource
import time
from types import SimpleNamespace

import pytest

from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.api.submission import pack
from simulator.engine.messages import TickLoad
from simulator.engine.tick_load import ALWAYS_ADMITTED, Capacity, TickLoadMeter
from simulator.processes import raise_open_file_limit
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.runs.execute.runner import Runner
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import LoadProfile
from simulator.spec.errors import InputError
from simulator.spec.targets.sip import SipTarget
from tests.support.live import ONE_LINE, write_config, write_scenario
from tests.support.load import load_run
from tests.support.results import plan_of

MS = 1_000_000
URL = "sip:agent@127.0.0.1:9"


def knee_of(result):
    return result.load.knee and tuple(result.load.knee.model_dump().values())


def test_the_knee_is_the_first_load_at_which_replies_are_slower():
    result = load_run(lambda calls: 700 if calls <= 30 else 1100)
    assert (knee_of(result), result.verdict, result.load.reached) == ((31, 35, "latency"), "pass", 50)
    assert [round(level.latency.p50 / 100) for level in result.load.levels] == [7] * 6 + [11] * 4
    assert result.planned_calls == len(result.calls) == sum(level.calls for level in result.load.levels)
    assert "The knee is at 31 to 35 calls at once" in markdown_summary(result)


def test_a_steady_rise_has_its_knee_where_it_comes_to_matter():
    assert knee_of(load_run(lambda calls: 700 + 8 * calls)) == (16, 20, "latency")


@pytest.mark.parametrize("fate", ["fail", "refused"])
def test_failures_make_a_knee_too(fate):
    assert knee_of(load_run(fate=lambda calls: fate if calls > 40 else "pass")) == (41, 45, "failures")


@pytest.mark.parametrize("fate", ["inconclusive", "our error"])
def test_what_we_could_not_measure_is_neither_a_knee_nor_the_lack_of_one(fate):
    result = load_run(fate=lambda calls: fate if calls > 40 else "pass")
    top = result.load.levels[-1]
    assert (result.load.knee, top.calls, top.failed) == (None, 0, 0)
    assert top.unmeasured > 100
    assert result.load.summary.startswith("Too few calls")
    assert result.verdict != "pass"


def test_noise_and_a_passing_spell_are_no_knee():
    results = [load_run(seed=seed) for seed in range(5)] + [load_run(lambda calls: 1000 if 15 < calls <= 20 else 700)]
    assert [each.load.summary.partition(":")[0] for each in results] == ["No knee up to 50 calls at once"] * 6


def test_with_no_ramp_to_speak_of_no_knee_is_ruled_out():
    assert load_run(ramp_s=1).load.summary.startswith("Too few calls")


def test_a_load_that_was_not_reached_never_passes():
    result = load_run(lines=40)
    assert {each.verdict for each in result.calls} == {"pass"}
    assert result.verdict == "inconclusive"
    assert result.load.reason.startswith("40 calls were up at once on average through the hold, and 50 were asked")
    assert b'errors="1"' in junit_xml(result)


def test_a_load_run_with_no_call_is_inconclusive():
    plan = plan_of(100)
    plan.load = LoadProfile(concurrency=5, ramp_s=1, duration_s=0)
    assert conclude(plan, []).verdict == "inconclusive"


def test_a_load_run_takes_its_scenarios_in_turn_and_ramps_no_faster_than_it_may_dial(in_tmp):
    files = [str(write_scenario(in_tmp, ONE_LINE, name)) for name in "ab"]
    plan = make_ready(RunArguments(files, URL, concurrency=30, rate=2, ramp="5s", duration="1m")).plan
    assert plan.load == LoadProfile(concurrency=30, ramp_s=15, duration_s=60)
    calls = [plan.call(index) for index in itertools.islice(plan.order(), 4)]
    assert [each.scenario.name for each in calls] == list("abab")
    assert len({each.id for each in calls}) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ramp": "5"}, '--ramp: "5" has no unit'),
        ({"duration": "0s"}, "--duration: must be above 0"),
        ({"ramp": "5s", "repeat": 3}, "--repeat: does not go with"),
        ({"ramp": "5s", "concurrency": 11}, '"max_calls" of 10'),
        ({"keep_audio": "none"}, "--keep-audio"),
    ],
)
def test_bad_options_are_refused_before_dialling(in_tmp, options, message):
    write_config(in_tmp, {"it": {"url": URL, "max_calls": 10}})
    with pytest.raises(InputError, match=message):
        make_ready(RunArguments(["smoke"], "it", **options))


def test_a_service_is_not_sent_a_load_run_without_its_ramp():
    with pytest.raises(InputError, match="--server: does not take --ramp"):
        pack(RunArguments(["smoke"], "it", ramp="1m"))


def test_the_open_file_limit_is_raised_or_named(monkeypatch):
    limits = [256, 1000]
    monkeypatch.setattr(resource, "getrlimit", lambda _: tuple(limits))
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: limits.__setitem__(slice(None), new))
    assert (raise_open_file_limit(), limits) == (1000, [1000, 1000])
    make_ready(RunArguments(["smoke"], URL, concurrency=300, duration="1m"))
    with pytest.raises(InputError, match=r"need 1,003 open files, and this system allows 1,000.*ulimit -Hn"):
        make_ready(RunArguments(["smoke"], URL, concurrency=301, duration="1m"))


def test_tick_load_is_reported_twice_a_second():
    ticks = 0
    meter, reports = TickLoadMeter(lambda: ticks * 20 * MS, lambda: ticks * 8 * MS), []
    for ticks in range(1, 51):
        reports.append(meter.count_tick(100, 6 * MS if ticks <= 5 else 4 * MS))
    assert list(filter(None, reports)) == [TickLoad(100, 0.4, 0.2), TickLoad(100, 0.4, 0)]


@pytest.mark.parametrize(
    ("tick_load", "calls"),
    [
        (TickLoad(20, 0.2, 0), 128),  # mostly the tick's own cost
        (TickLoad(100, 0.25, 0), 240),
        (TickLoad(100, 0.5, 0), 120),
        (TickLoad(100, 0.75, 0), 80),
        (TickLoad(100, 0.5, 0.2), 100),
        (TickLoad(100, 0.25, 0.2), 240),  # a hiccup of the machine's
        (TickLoad(100, 0.25, 0.6), 100),
        (TickLoad(3, 0.9, 1), 128),
        (TickLoad(9, 1, 1), ALWAYS_ADMITTED),
    ],
)
def test_a_process_takes_as_many_calls_as_fit_its_budget(tick_load, calls):
    capacity = Capacity(128)
    for _ in range(6):
        capacity.on_tick_load(tick_load)
    assert capacity.calls == calls


def test_a_busy_moment_is_remembered_for_three_seconds():
    capacity, found = Capacity(128), []
    for busy in [0.75] + [0.5] * 6:
        capacity.on_tick_load(TickLoad(100, busy, 0))
        found.append(capacity.calls)
    assert found == [80] * 6 + [120]


def test_scoring_waits_while_live_calls_run_late():
    async def score():
        async with Runner() as runner:
            media = SimpleNamespace(child=SimpleNamespace(alive=True), seats=100, capacity=Capacity(128))
            runner._engine.pool_for(SipTarget(url=URL))._started.append(media)
            media.capacity.on_tick_load(TickLoad(100, 0.5, 0.5))
            scoring = asyncio.create_task(runner._scorers.run(time.monotonic))
            await asyncio.wait([scoring], timeout=3)
            media.capacity.on_tick_load(TickLoad(100, 0.5, 0))
            caught_up_at, scored_at = time.monotonic(), await scoring
            media.child.alive = False
            return scored_at - caught_up_at

    assert asyncio.run(score()) > 0
