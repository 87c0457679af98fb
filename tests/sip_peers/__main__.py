"""Runs the cases of beyond_a_nat.py, inside a network namespace, and writes what it found to FOLDER/found.json."""

import asyncio
import json
import sys
from pathlib import Path

from tests.sip_peers import beyond_a_nat, nat
from tests.sip_peers.lab import Lab, cases_in
from tests.sip_peers.running import run_all


async def main(folder):
    async with Lab(None, folder / "platform") as lab:
        found = await run_all(folder, cases_in(beyond_a_nat), await nat.set_up(lab))
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
