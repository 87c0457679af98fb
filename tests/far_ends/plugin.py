"""A plugin's far end, from a file of its own. docs/plugins.md says what that file defines.

By default it is the example's. With RINGTEST_FAR_END, it is that file, and the suite calls no other transport.
"""

import os
import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.far_ends.line import Line
from tests.support.packages import EXAMPLE_PLUGIN

CHOSEN_FILE = os.environ.get("RINGTEST_FAR_END")
FILE = Path(CHOSEN_FILE or EXAMPLE_PLUGIN / "far_end.py").absolute()
FAR_END = SimpleNamespace(**runpy.run_path(str(FILE)))

_REQUIRED = ("healthy", "tones", "hangs-up", "cancelled", "killed", "media-killed", "absent", "dropped", "garbled")
CASES = (*_REQUIRED, *(case for case in ("refused", "limited") if case in FAR_END.ERRORS))


class Agent:
    """The reference agent for one call, in bytes, so that a far end needs no import from ringtest."""

    def __init__(self, case, rate):
        self._line = Line(FAR_END.NAME, case)
        self._behaviour = self._line.answer(rate)
        self.hear_key, self.make_trouble = self._behaviour.hear_key, self._line.make_trouble

    def exchange(self, pcm):
        return self._behaviour.exchange(np.frombuffer(pcm, "<i2")).astype("<i2").tobytes()

    @property
    def wants_to_hang_up(self):
        return self._behaviour.wants_to_hang_up

    def caller_hung_up(self):
        self._line.seen["hung_up"] = True


def target(case, first_port):
    return FAR_END.target(_port_of(case, first_port), case)


async def serve(first_port):
    """Returns the servers, which must be kept."""
    return [await FAR_END.serve(_port_of(case, first_port), case, partial(Agent, case)) for case in CASES]


def _port_of(case, first_port):
    return first_port + 100 + CASES.index(case)
