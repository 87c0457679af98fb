"""Places the conformance suite's calls, on every transport. `python -m tests.support.conformance FOLDER` is run
inside a network namespace, and writes what it found to FOLDER/found.json.
"""

import asyncio
import itertools
import json
import sys
from dataclasses import replace
from pathlib import Path

import aiohttp

from simulator.logs import configure_logging
from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.runner import CANCELLED, Preparation, Runner
from simulator.runs.plan.plan import plan_run
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from simulator.spec.targets import parse_target
from tests.far_ends import plugin
from tests.far_ends.line import SIP_CASES
from tests.far_ends.targets import IN_A_BROWSER, ON_DAILY, ON_LIVEKIT, ON_WEBRTC, QUEUED_MS, ROWS, far_ends, target
from tests.support.doomed import Doomed
from tests.support.virtual import INTERRUPT, SAY, scenario_of

PORT = 20_000
KEYS = "19#"
STEPS = [SAY, INTERRUPT | {"after": "709ms"}, {"dtmf": KEYS, "after": "709ms"}, "hangup"]

ROWS_BY_CASE = {
    "healthy": ROWS,
    "in-a-frame": ("browser-socket",),
    "tones": ("sip", "audiosocket", "twilio", "webrtc"),
    "hangs-up": ROWS,
    "cancelled": ROWS,
    "refused": ROWS,
    "limited": [row for row in ROWS if row != "audiosocket"],  # it has no status to give
    "absent": [row for row in ROWS if row != "audiosocket"],  # to take its connection is to answer
    "dropped": [row for row in ROWS if row != "sip"],  # test_run.py kills a SIP agent
    # SIP's stray packets are dropped, as any phone drops them, and a browser does the same.
    "garbled": [row for row in ROWS if row not in ("sip", "browser")],
    "no-path": ON_WEBRTC,
    "empty": ("retell", "pipecat-cloud"),
    "redirected": ("gemini", "grok", "whip"),
    **dict.fromkeys(("unclicked", "own-voice"), ("browser",)),
    "fails": ("retell",),
    "transfers": ("vapi-squad",),
    "trial": ("tel",),
    "odd-reply": ("pipecat-cloud",),
    **dict.fromkeys(("busy", "busy-and-no-callbacks", "bad-number", "forged", "rings-on", "slow-to-create"), ("tel",)),
}
# One of each way to hang up. A process of their own calls them. Then it is killed, or its media processes are.
KILLED = {
    "killed": (
        "sip",
        "audiosocket",
        "ws",
        "twilio",
        "tel",
        "vapi",
        "whip",
        "livekit",
        "retell-livekit",
        "pipecat-cloud-daily",
    ),
    "killed-ringing": ("tel",),
    "killed-page": ("browser-socket",),
    "media-killed": ("sip", "audiosocket", "ws", "tel", "vapi", "whip", "retell-livekit"),
    "media-killed-ringing": ("tel",),
}
assert set(SIP_CASES) == {case for case, rows in (ROWS_BY_CASE | KILLED).items() if "sip" in rows}


def _with_the_plugin(rows_by_case):
    """A plugin's author, who has chosen a far end, has no wish to wait for our transports."""
    return {
        case: [*(() if plugin.CHOSEN_FILE else rows), *([plugin.FAR_END.NAME] if case in plugin.CASES else ())]
        for case, rows in rows_by_case.items()
    }


ROWS_BY_CASE, KILLED = _with_the_plugin(ROWS_BY_CASE), _with_the_plugin(KILLED)

_AT_ONCE = 14  # in the weights below
_TIMED = ("healthy", "tones", "in-a-frame")  # these go first, and few at once, since an overloaded far end answers late
_TIMED_AT_ONCE = 4
_TRIES = 4
_MOVE_MS = 7  # Opus blurs a cut at some places in its frame, and the same cue would meet the same place again


def weight_of(row):
    return 4 if row in (*ON_LIVEKIT, *ON_DAILY, *IN_A_BROWSER, "retell") else 2 if row in ON_WEBRTC else 1


class Suite:
    def __init__(self, runner, folder):
        self._runner, self._folder = runner, folder
        scenario = scenario_of(STEPS, turn_gap="600ms")
        self._plan = plan_run("t", [Loaded(scenario, Document({}))], RunOptions(transcribe=False), Document({}))
        self._prepared, self._numbers = {}, itertools.count(1)
        self._load, self._room = 0, asyncio.Condition()

    async def call(self, row, case, at_once):
        options = {
            "tones": {"dtmf": "tones"},
            **{case: {"ring_timeout": "4s"} for case in ("absent", "no-path", "empty", "unclicked")},
        }
        reached = parse_target(Document(target(row, case, PORT) | options.get(case, {})))
        for tried in range(_TRIES):  # a busy machine makes a call inconclusive, which is no fault of its transport
            async with self._room:
                await self._room.wait_for(lambda: self._load + weight_of(row) <= at_once)
                self._load += weight_of(row)
            rates = tuple(reached.line_rates)
            if rates not in self._prepared:
                preparing = self._runner.prepare_scenario(self._plan.scenarios[0], Preparation(self._plan, reached))
                self._prepared[rates] = asyncio.create_task(preparing)
            prepared, folder = await self._prepared[rates], self._folder / row / case
            moves_ms = dict.fromkeys((1, 2), _MOVE_MS * tried - QUEUED_MS.get(row, 0))  # so it stops in a vowel
            call = replace(self._plan.call(0, next(self._numbers)), moves_ms=moves_ms)
            placed = await self._place(call, reached, case, prepared, folder)
            async with self._room:
                self._load -= weight_of(row)
                self._room.notify_all()
            result = await self._runner.score(call, placed, prepared.analysis, folder)
            # The far ends share one process. If that stalls, its audio runs dry, and its stop is truly heard late.
            has_stalled = case == "healthy" and placed.tape.holes
            if (result.verdict != "inconclusive" and not has_stalled) or result.end_reason == "cancelled":
                break
        return f"{row}/{case}", result.model_dump(mode="json")

    async def _place(self, call, reached, case, prepared, folder):
        loop = asyncio.get_running_loop()
        stop = loop.create_future()

        def on_progress(step):
            if case == "cancelled" and step is None:
                loop.call_later(0.5, stop.set_result, CANCELLED)

        if case in ("rings-on", "slow-to-create"):
            loop.call_later(1.5, stop.set_result, CANCELLED)
        return await self._runner.place(call, prepared, TargetPacing.to(reached, folder, stop), on_progress)


async def kill_mid_call(folder, cases, *, kills_media):
    targets = {f"{row}_{case}": target(row, case, PORT) for case in cases for row in KILLED[case]}
    async with Doomed(folder, targets) as doomed:
        await doomed.until_answered(name for name in targets if "ringing" not in name)
        await (doomed.kill_media() if kills_media else doomed.kill())


async def place_all(folder, pairs, kills):
    async with Runner() as runner:
        suite = Suite(runner, folder)
        calls = {}
        for is_timed, at_once in ((True, _TIMED_AT_ONCE), (False, _AT_ONCE)):
            placing = (suite.call(row, case, at_once) for row, case in pairs if (case in _TIMED) == is_timed)
            calls |= dict(await asyncio.gather(*placing))
    if kills:
        await kill_mid_call(folder / "killed", ["killed", "killed-ringing", "killed-page"], kills_media=False)
        await kill_mid_call(folder / "media-killed", ["media-killed", "media-killed-ringing"], kills_media=True)
        calls |= {f"{row}/{case}": {} for case, rows in KILLED.items() for row in rows}
    async with aiohttp.ClientSession() as session, session.get(f"http://127.0.0.1:{PORT}/seen") as response:
        seen = await response.json()
    return {name: call | {"seen": seen.get(name)} for name, call in calls.items()}


if __name__ == "__main__":
    configure_logging(verbose=True)
    folder, only = Path(sys.argv[1]), set(sys.argv[2:])
    pairs = [(row, case) for case, rows in ROWS_BY_CASE.items() for row in rows if not only or only & {row, case}]
    with far_ends(folder, PORT, "--with-plugin"):
        placing = place_all(folder, pairs, kills=not only or "killed" in only)
        (folder / "found.json").write_text(json.dumps(asyncio.run(asyncio.wait_for(placing, 500))))
