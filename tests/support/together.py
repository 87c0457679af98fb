"""`python -m tests.support.together SCENARIO URL...` calls every URL at once, and prints each call as a line of JSON.

They share one set of processes, which costs far less than a `ringtest run` for each.
"""

import asyncio
import json
import sys
from pathlib import Path

from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import plan_run
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.targets import parse_target


async def call_together(file, urls):
    scenarios = Library(BUILT_IN).scenario_in_place(Document(json.loads(file.read_text())), file.stem)
    stop = asyncio.get_running_loop().create_future()

    async def call(number, url):
        plan = plan_run(str(number), scenarios, RunOptions(transcribe=False), Document({}))
        target, folder = parse_target(Document(url)), file.with_name(str(number))
        return (await run_locally(plan, target, folder, runner, stop, RunObserver())).calls[-1]

    async with Runner() as runner:
        return await asyncio.gather(*(call(number, url) for number, url in enumerate(urls)))


if __name__ == "__main__":
    for call in asyncio.run(call_together(Path(sys.argv[1]), sys.argv[2:])):
        print(call.model_dump_json())
