"""AudioSocket, against bytes as Asterisk's res_audiosocket.c writes and reads them."""

import asyncio
import socket
import struct
import time
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Span
from simulator.spec.errors import InputError
from simulator.transports.audiosocket.dialer import dial
from simulator.transports.audiosocket.frames import FrameReader
from simulator.transports.base import CallFailed, Dialling
from tests.unit.test_call_setup import target_of

CALL = Dialling("run", "run-1", "smoke")
FIXED = "40325ec2-5efd-4bd3-805f-53576e581d13"
AUDIO, HANG_UP = b"\x10\x01\x40" + b"\x00\x20" * 160, b"\x00\x00\x00"


def on_a_call(act, **options):
    """Runs `await act(wire, server)`. The server's end is a blocking socket."""

    async def call():
        with socket.create_server(("127.0.0.1", 0)) as listening:
            target = target_of(f"audiosocket://127.0.0.1:{listening.getsockname()[1]}", **options)
            wire = await (await dial(target, CALL)).settings.connect(target.sample_rate, None)
            with listening.accept()[0] as server:
                server.settimeout(10)
                found = await act(wire, server)
                wire.close()
            await wire._closing
            return found

    return asyncio.run(call())


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.002)


def everything_from(server):
    return b"".join(iter(lambda: server.recv(65_536), b""))


@pytest.mark.parametrize(("rate", "kind"), [(8000, 0x10), (16_000, 0x12), (24_000, 0x13), (44_100, 0x15)])
def test_it_sends_the_uuid_then_audio_and_keys_and_hangs_up_by_closing(rate, kind):
    pcm = b"\x01\x02" * (rate // 50)

    async def act(wire, server):
        wire.presses.append(Press("#", Span(0, 100)))
        wire.send(pcm, 0)
        wire.send(pcm, rate // 50)
        wire.close()
        return await asyncio.to_thread(everything_from, server)

    frame = struct.pack(">BH", kind, len(pcm)) + pcm
    uuid = b"\x01\x00\x10" + bytes.fromhex(CALL.traceparent.split("-")[1])
    assert on_a_call(act, sample_rate=rate) == uuid + frame + b"\x03\x00\x01#" + frame


def test_a_target_may_fix_the_uuid():
    async def act(wire, server):
        return server.recv(19)

    assert on_a_call(act, uuid=FIXED.upper())[3:].hex() == FIXED.replace("-", "")


@given(st.lists(st.integers(1, 700), max_size=6))
def test_frames_may_be_cut_anywhere(cuts):
    data, reader, edges = AUDIO * 2 + HANG_UP, FrameReader(), [0, *sorted(cuts), None]
    pieces = (data[start:end] for start, end in pairwise(edges) if start < len(data))
    *audio, ending = (event for piece in pieces for event in reader.feed(piece))
    assert ([each.pcm.tolist() for each in audio], ending.reason) == ([[0x2000] * 160] * 2, "agent_hung_up")


@pytest.mark.parametrize(
    ("kind", "rate"), [(0x10, 8000), (0x11, 12_000), (0x12, 16_000), (0x15, 44_100), (0x18, 192_000)]
)
def test_the_kind_of_each_frame_gives_its_rate(kind, rate):
    pcm = (8000 * np.sin(2 * np.pi * 500 * np.arange(rate // 10) / rate)).astype("<i2").tobytes()

    async def act(wire, server):
        origin_ns = time.monotonic_ns()
        server.sendall(struct.pack(">BH", kind, len(pcm)) + pcm + HANG_UP)
        await until(lambda: wire.ending)
        wire.receive(origin_ns)
        return wire.playout.track.read(wire.playout.end - 800, 800), wire.caveat

    heard, caveat = on_a_call(act)
    assert (np.abs(np.fft.rfft(heard)).argmax() * 10, caveat) == (500, "")


@pytest.mark.parametrize(
    ("sent", "reason", "words", "is_in_doubt"),
    [
        (AUDIO + HANG_UP, "agent_hung_up", "", False),
        (AUDIO, "agent_hung_up", "", True),
        (AUDIO + AUDIO[:50], "connection_lost", "in the middle of a frame", False),
        (AUDIO + b"\xff\x00\x01\x04", "connection_lost", "error frame, with the code 0x04", False),
        (AUDIO + b"\x03\x00\x011", "connection_lost", "a DTMF frame, on which Asterisk ends the call", False),
        (AUDIO + b"\x10\x00\x00", "connection_lost", "an empty audio frame", False),
        (b"HTTP/1.1 400 Bad Request\r\n", "rejected", "It answered in HTTP", False),
        (HANG_UP, "rejected", f"may not know the UUID {FIXED}", False),
    ],
)
def test_how_the_server_leaves(sent, reason, words, is_in_doubt):
    async def act(wire, server):
        server.sendall(sent)
        server.shutdown(socket.SHUT_WR)
        await until(lambda: wire.ending)
        return wire

    wire = on_a_call(act, uuid=FIXED)
    assert (wire.ending.reason, words in wire.ending.detail) == (reason, True)
    assert bool(wire.report.hang_up_doubt) == is_in_doubt


@pytest.mark.parametrize(("last", "reason"), [(HANG_UP, "agent_hung_up"), (b"", "connection_lost")])
def test_a_reset_that_a_write_meets_first_loses_nothing_that_came_before_it(last, reason):
    async def act(wire, server):
        server.sendall(AUDIO + last)
        server.close()  # with our UUID unread, which makes it a reset
        while not wire.ending:
            wire.send(bytes(320), 0)
        wire.receive(0)
        return wire.ending.reason, wire.playout.received_audio

    assert on_a_call(act) == (reason, True)


def test_a_server_that_stops_reading_is_not_a_silent_agent():
    async def act(wire, server):
        while not wire.ending:
            wire.send(bytes(32_000), 0)
        return wire.ending

    assert "stopped reading" in on_a_call(act).detail


def test_a_reply_that_is_sent_all_at_once_is_pointed_out():
    async def act(wire, server):
        server.sendall(AUDIO * 100 + HANG_UP)
        await until(lambda: wire.ending)
        wire.receive(time.monotonic_ns() - 10**10)
        return wire.caveat

    assert "Send one 20 ms frame every 20 ms" in on_a_call(act)


def test_a_closed_port_is_unreachable():
    async def call():
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            leg = await dial(target_of(f"audiosocket://127.0.0.1:{closed.getsockname()[1]}"), CALL)
            await leg.settings.connect(8000, None)

    with pytest.raises(CallFailed) as failed:
        asyncio.run(call())
    assert (failed.value.ending.reason, "Connection refused" in failed.value.ending.detail) == ("unreachable", True)


@pytest.mark.parametrize(
    ("url", "options", "words"),
    [
        *(
            (f"audiosocket:{rest}", {}, "a host and a port")
            for rest in ("//h", "//h:0", "//h:1/x", "//u:p@h:1", "h:1", "//a..b:1")
        ),
        ("audiosocket://h:1", {"sample_rate": 22_050}, "must be one of"),
        ("audiosocket://h:1", {"uuid": "call-1"}, "is not a UUID"),
        ("audiosocket://h:1", {"headers": {"X-A": "b"}}, "carries only a UUID"),
    ],
)
def test_a_target_that_asterisk_could_not_dial_is_refused(url, options, words):
    with pytest.raises(InputError, match=words):
        target_of(url, **options)
