"""Ctrl-C and SIGTERM during a run."""

import asyncio
import os
import signal
import sys

from simulator.runs.execute.runner import CANCELLED
from simulator.tape.tape import Ending

_IMPATIENT_AFTER_S = 1.0  # make, timeout and npm pass on a signal that the terminal has sent already


def stop_on_signal() -> asyncio.Future[Ending]:
    """The first signal hangs up in order. A later one exits at once."""
    loop = asyncio.get_running_loop()
    stop: asyncio.Future[Ending] = loop.create_future()
    first_at = 0.0

    def on_signal() -> None:
        nonlocal first_at
        if not stop.done():
            first_at = loop.time()
            stop.set_result(CANCELLED)
            print("Hanging up. Press Ctrl-C again to quit at once.", file=sys.stderr)
        elif loop.time() > first_at + _IMPATIENT_AFTER_S:
            os.write(2, b"\x1b[?25h\n" if os.isatty(2) else b"")  # the live display hid the cursor
            os._exit(3)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            loop.add_signal_handler(number, on_signal)
    return stop
