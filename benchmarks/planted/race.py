"""A planted race: the agent goes mute for good if its VAD hears the caller start in a window after their line.

PLANTED_RACE_LOG  Turns it on, and names the file that gets a line for each start that the VAD heard soon after a line.
"""

import json
import math
import os
import time
from typing import NamedTuple

WINDOW_MS = (650, 850)  # from the end of one speech to the start of the next, as the agent's own VAD dates them

_LOG = os.environ.get("PLANTED_RACE_LOG")
THINKING_S = 1.0 if _LOG else 0.4  # with the race, its VAD has reported all of the window before it can reply
_SHORTEST_LINE_S = 1.2
_PAUSE_IN_A_LINE_MS, _SOON_AFTER_MS = 450, 1500


class HeardStart(NamedTuple):
    call: str
    unix_s: float
    gap_ms: float
    went_mute: bool


class Race:
    """Each `ago_s` is how long the VAD waits before it reports."""

    def __init__(self, call_id: str) -> None:
        self._call_id, self.is_mute = call_id, False
        self._line_began_at = self._stopped_at = -math.inf

    def on_caller_stopped(self, ago_s: float) -> None:
        self._stopped_at = time.time() - ago_s

    def on_caller_started(self, ago_s: float) -> None:
        started_at = time.time() - ago_s
        gap_ms = 1000 * (started_at - self._stopped_at)
        if gap_ms < _PAUSE_IN_A_LINE_MS:
            return
        follows_a_line = gap_ms < _SOON_AFTER_MS and self._stopped_at - self._line_began_at >= _SHORTEST_LINE_S
        self._line_began_at = started_at
        if _LOG and follows_a_line and not self.is_mute:
            self.is_mute = WINDOW_MS[0] <= gap_ms <= WINDOW_MS[1]
            with open(_LOG, "a", encoding="utf-8") as file:
                print(json.dumps(HeardStart(self._call_id, started_at, gap_ms, self.is_mute)), file=file)
