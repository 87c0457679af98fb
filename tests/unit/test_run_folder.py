"""What a run leaves in its folder when it is killed or cancelled, when scoring crashes, and when the disk fills."""

import asyncio
import errno
import json
import shutil

import numpy as np
import pytest

import simulator
from simulator.audio.codecs.files import write_recording
from simulator.dialogue.policy import CallerProfile
from simulator.processes import ChildDied
from simulator.report.causes import causes_of
from simulator.runs.execute import disk, lifecycle
from simulator.runs.execute.audio_keeper import is_clean
from simulator.runs.execute.fair_share import FairSemaphore
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.prepare import Prepared
from simulator.runs.execute.runner import CANCELLED, PlacedCall, Runner
from simulator.runs.results.journal import CUT_SHORT, Journal, open_run
from simulator.runs.results.result import Delivery, RunResult
from simulator.scoring.records import Finding, Score
from simulator.spec.errors import InputError
from simulator.spec.targets.sip import SipTarget
from simulator.tape.tape import Ending, Tape
from tests.support.results import call, plan_of


class Stage(Runner):
    """Each call is a second of silence, and passes. `at` is told of each step, and may hold it up or break it."""

    def __init__(self, folder, at, stops_ms=()):
        self._stops_ms = iter(stops_ms)
        self.out, self._at, self._scorers, self._scoring, self.dials = folder / "out", at, self, FairSemaphore(1), []

    async def check(self, shared, first=0):
        return [[] for _ in shared.plan.scenarios[first:]]

    async def prepare_scenario(self, scenario, shared):
        return Prepared(scenario, {}, shared.plan.analysis(scenario), CallerProfile(scenario.persona, None, None), [])

    async def wait_to_dial(self, route, until):
        await asyncio.sleep(0)

    async def place(self, planned, prepared, route, on_progress):
        self.dials.append(planned.index)
        (folder := route.run_folder / planned.path).mkdir()
        write_recording(folder / "recording.wav", np.zeros(8000), np.zeros(8000), 8000)
        await self._at(self, f"dial {planned.index}")
        (tape := Tape(rate=8000, length=8000, ending=Ending("caller_hung_up"))).save(folder)
        return PlacedCall(tape)

    async def run_retrying(self, _, folder, *arguments):
        await self._at(self, f"score {int(folder.name.rpartition('-')[2]) - 1}")
        return Score.model_validate(call(stop_ms=next(self._stops_ms, 300)).model_dump())

    def run(self, calls, thresholds=None, baseline=None, **plan):
        async def deliver(result):
            await self._at(self, "deliver")
            result.note_delivery("it", Delivery(status="delivered"))

        async def run():
            self.stop, planned = (
                asyncio.get_running_loop().create_future(),
                plan_of(calls, thresholds).model_copy(update=plan),
            )
            target = SipTarget(url="sip:a@127.0.0.1:9")
            return await run_locally(planned, target, self.out, self, self.stop, RunObserver(), deliver, baseline)

        return asyncio.run(run())


async def nothing(stage, step):
    pass


def endings(result):
    return [each.end_reason for each in result.calls]


def test_a_killed_run_opens_with_every_call_and_the_unscored_ones_can_be_scored(tmp_path):
    async def at(stage, step):
        if step in ("deliver", "score 1"):  # a slow backend, and a slow scorer
            await stage.stop
        elif step == "dial 2":
            while not (stage.out / "calls.jsonl").stat().st_size:
                await asyncio.sleep(0)
            with pytest.raises(InputError, match="is still going"):
                open_run(stage.out, "report")
            shutil.copytree(stage.out, killed)
            stage.stop.set_result(CANCELLED)

    killed = tmp_path / "killed"
    Stage(tmp_path, at).run(4)
    with (killed / "journal.jsonl").open("a") as journal:
        journal.write('{"index": 2, "resu')
    result = open_run(killed, "report")
    assert (result.verdict, result.error, result.planned_calls) == ("error", CUT_SHORT, 4)
    assert endings(result) == ["caller_hung_up", "worker_lost", "worker_lost"]
    assert [(each.duration_ms, (killed / each.recording).exists()) for each in result.calls[1:]] == [(1000, True)] * 2
    assert json.loads((killed / "calls.jsonl").read_text())["id"] == result.calls[0].id
    again = simulator.score(killed, out=tmp_path / "again", transcribe=False)
    assert (endings(again), again.error) == (["caller_hung_up", "caller_hung_up", "worker_lost"], CUT_SHORT)


def test_a_run_that_ends_leaves_only_its_result(tmp_path):
    result = Stage(tmp_path, nothing).run(2)
    assert sorted(each.name for each in (tmp_path / "out").iterdir()) == ["calls", "result.json"]
    assert open_run(tmp_path / "out", "report") == result
    assert [each.deliveries["it"].status for each in result.calls] == ["delivered"] * 2


def test_a_line_dials_again_while_its_last_call_is_scored(tmp_path):
    async def at(stage, step):
        while step == "score 0" and len(stage.dials) < 3:
            await asyncio.sleep(0)

    assert Stage(tmp_path, at).run(3).verdict == "pass"


def test_a_call_whose_scoring_crashed_can_be_scored_again(tmp_path):
    async def at(stage, step):
        if step == "score 0":
            raise ChildDied("a worker process died")

    result = Stage(tmp_path, at).run(2)
    assert (result.verdict, endings(result)) == ("error", ["simulator_error", "caller_hung_up"])
    assert "`ringtest score`" in result.calls[0].findings[0].message
    assert (
        endings(simulator.score(tmp_path / "out", out=tmp_path / "again", transcribe=False)) == ["caller_hung_up"] * 2
    )


def test_a_cancel_ends_the_scoring_backlog_and_keeps_its_calls(tmp_path, monkeypatch):
    async def at(stage, step):
        if step == "dial 3":
            stage.stop.set_result(CANCELLED)
        elif step.startswith("score") and step != "score 0":
            await asyncio.Event().wait()

    monkeypatch.setattr(lifecycle, "SCORING_AFTER_A_CANCEL_S", 0.01)
    result = Stage(tmp_path, at).run(9)
    assert (result.verdict, endings(result)[:4]) == ("inconclusive", ["caller_hung_up"] + ["cancelled"] * 3)
    assert set(endings(simulator.score(tmp_path / "out", out=tmp_path / "again", transcribe=False))) == {
        "caller_hung_up"
    }


def no_space(*_):
    raise OSError(errno.EDQUOT, "Disk quota exceeded")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ([(disk, "free_bytes", lambda _: 0)], "The disk is full"),
        ([(Journal, "note_a_dial", no_space), (RunResult, "save", no_space)], "Disk quota exceeded"),
    ],
)
def test_on_a_full_disk_nothing_more_is_dialled_and_the_folder_opens(tmp_path, monkeypatch, broken, cause):
    async def at(stage, step):
        for each in broken if step == "dial 1" else ():
            monkeypatch.setattr(*each)

    result = (stage := Stage(tmp_path, at)).run(5)
    assert (stage.dials, result.verdict, cause in result.error) == ([0, 1], "error", True)
    assert endings(open_run(stage.out, "report")) == endings(result) == ["caller_hung_up"] * 2


def test_a_call_that_cannot_be_written_is_not_lost(tmp_path, monkeypatch):
    async def at(stage, step):
        monkeypatch.setattr("os.pwrite", no_space)

    assert endings(Stage(tmp_path, at).run(1)) == ["caller_hung_up"]


def test_a_clean_call_loses_its_audio_if_only_failing_ones_are_kept(tmp_path):
    (result,) = Stage(tmp_path, nothing).run(1, keeps_all_audio=False).calls
    assert (result.recording, list((tmp_path / "out/calls").iterdir())) == (None, [])


@pytest.mark.parametrize(
    ("limit", "kept"),
    [("med<400", [False, True, True, True]), ("med<700", [False] * 4), (None, [False, True, True, True])],
)
def test_only_the_calls_that_a_run_failed_on_keep_their_audio(tmp_path, limit, kept):
    baseline = None if limit else Stage(tmp_path / "before", nothing, [290, 300, 310, 300] * 5).run(20)
    stops_ms = [300, 600, 610, 900] if limit else [300, *[600, 610, 620] * 6, 900]
    stage = Stage(tmp_path, nothing, stops_ms)
    result = stage.run(len(stops_ms), limit and {"stop_latency_ms": [limit]}, baseline, keeps_all_audio=False)
    saved = open_run(stage.out, "report").calls
    assert [bool(each.recording) for each in saved[:4]] == kept
    assert {each.recording for each in saved} - {None} == {
        path.relative_to(stage.out).as_posix() for path in stage.out.glob("calls/*/recording.wav")
    }
    assert [cause.worst.call for cause in causes_of(result)] == [saved[-1].id] * any(kept)


@pytest.mark.parametrize(
    "fields",
    [
        {"verdict": "inconclusive"},
        {"findings": [Finding(blame="agent", at_ms=0, message="Slow.")]},
        {"deliveries": {"scores": Delivery(status="failed")}},
    ],
)
def test_a_call_with_a_finding_or_that_a_backend_is_owed_keeps_its_audio(fields):
    assert not is_clean(call(**fields))
