"""A control process that calls every target of a config file at once, and stays on the line until it is killed."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import psutil

from simulator.runs.execute.pacing import TargetPacing
from simulator.runs.execute.runner import Preparation, Runner
from simulator.runs.plan.plan import plan_run
from simulator.spec.config.config import load_config
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Loaded
from tests.support.virtual import scenario_of

ROOT = Path(__file__).parents[2]


class Doomed:
    def __init__(self, folder, targets):
        self.folder, self._targets = folder, targets

    async def __aenter__(self):
        self.folder.mkdir()
        (self.folder / "ringtest.yaml").write_text(json.dumps({"targets": self._targets}))
        with (self.folder / "log").open("w") as log:
            command = [sys.executable, "-u", "-m", __name__, self.folder, *self._targets]
            self.process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        return self

    async def __aexit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def children(self, word=""):
        return [each for each in psutil.Process(self.process.pid).children() if word in " ".join(each.cmdline())]

    async def until_answered(self, names):
        wanted = [f"{name} answered" for name in names]
        await self._until(lambda: set(wanted) <= set(self.log.splitlines()) or " ended" in self.log)
        assert " ended" not in self.log, self.log

    async def kill(self):
        """Returns once every child has ended by itself."""
        children = self.children()
        self.process.kill()
        await self._until(lambda: all(map(_has_ended, children)))
        assert "Traceback" not in self.log, self.log

    async def kill_media(self):
        for each in self.children("media_process"):
            each.kill()
        await self._until(lambda: self.process.poll() is not None)
        assert self.log.count(" ended worker_lost") == len(self._targets), self.log

    async def _until(self, condition):
        deadline = asyncio.get_running_loop().time() + 120
        while not condition():
            assert asyncio.get_running_loop().time() < deadline, self.log
            await asyncio.sleep(0.1)


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def call_all(folder, names):
    config = load_config(folder / "ringtest.yaml")
    scenario = scenario_of([{"wait": "100s"}], greeting="none")
    plan = plan_run("t", [Loaded(scenario, Document({}))], RunOptions(transcribe=False), Document({}))

    async def call(number, name, target, prepared):
        route = TargetPacing.to(target, folder, asyncio.get_running_loop().create_future())
        placed = await runner.place(plan.call(0, number), prepared, route, lambda _: print(name, "answered"))
        print(name, "ended", placed.tape.ending.reason, placed.tape.ending.detail)

    async with Runner() as runner:
        targets = {name: config.named_target(name) for name in names}
        calls = [
            (name, each, await runner.prepare_scenario(plan.scenarios[0], Preparation(plan, each)))
            for name, each in targets.items()
        ]
        await asyncio.gather(*(call(number, *each) for number, each in enumerate(calls, 1)))


if __name__ == "__main__":
    asyncio.run(call_all(Path(sys.argv[1]), sys.argv[2:]))
