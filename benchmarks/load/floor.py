"""What a call's frame costs on this machine before any of ringtest's own code runs."""

import time
from contextlib import ExitStack

import numpy as np

from simulator.audio.samples import FRAME_MS
from simulator.audio.vad import silero
from simulator.transports.sip.net.ports import open_media_sockets

_CALLS, _TICKS = 100, 500


def floor_us() -> tuple[float, float]:
    """One send and one receive, and the speech detector on a line that is never silent. Both at a tick's own pace."""
    streams, windows = silero.SileroStreams(_CALLS), np.full((_CALLS, silero.WINDOW), 0.1, np.float32)
    streams.judge(windows)
    packet, spent = bytes(172), np.zeros(2)
    with ExitStack() as stack:
        pairs = [[stack.enter_context(each) for each in open_media_sockets("127.0.0.1")] for _ in range(_CALLS)]
        lines = [(media, media.getsockname()) for media, _ in pairs]
        for _ in range(_TICKS):
            time.sleep(FRAME_MS / 1000)
            began = time.thread_time()
            for media, address in lines:
                media.sendto(packet, address)
                media.recvmsg(4096, 64)
            between = time.thread_time()
            streams.judge(windows)
            spent += between - began, (time.thread_time() - between) * FRAME_MS / silero.WINDOW_MS
    return tuple(spent * 1e6 / _CALLS / _TICKS)
