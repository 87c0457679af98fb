"""Coverage-guided fuzzing of all that reads a SIP call's bytes: `make fuzz`. The first byte picks the reader."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["simulator.transports", "simulator.spec.targets.sip_uri", "simulator.caller", "sipmessage"]
):
    from tests.support.fuzzing import feed, seeds

if __name__ == "__main__":
    for index, seed in enumerate(seeds()):
        Path(sys.argv[1], f"seed-{index}").write_bytes(seed)
    atheris.Setup(sys.argv, feed)
    atheris.Fuzz()
