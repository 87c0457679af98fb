"""Sets a process's Unix time ahead. On PYTHONPATH, it runs before any library has imported the real functions."""

import os
import time

_AHEAD_NS, _true_ns = round(float(os.environ["PLANTED_AHEAD_S"]) * 1e9), time.time_ns

time.time_ns = lambda: _true_ns() + _AHEAD_NS
time.time = lambda: (_true_ns() + _AHEAD_NS) / 1e9
