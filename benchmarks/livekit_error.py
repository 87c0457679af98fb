"""ringtest's error on LiveKit, and whether the bound that each call states covers it.

The real SDK calls the reference agent inside the tests' stand-in server, in a network namespace.
Exits 1 if a sample lies beyond its stated uncertainty.
"""

from benchmarks.stated_bounds import main

LINES = {line: ("livekit", line) for line in ("clean", "silence-suppression", "jitter")}
OTHER_WAYS_IN = {row: (row, "clean") for row in ("livekit-room", "pipecat-livekit")}

if __name__ == "__main__":
    main(__doc__, LINES | OTHER_WAYS_IN)
