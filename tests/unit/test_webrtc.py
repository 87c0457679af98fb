"""The canary for aiortc's private parts, and the placing of Opus and of buffered audio."""

import asyncio

import numpy as np
import pytest
from aiohttp import web

from simulator.audio.codecs import opus
from simulator.audio.samples import to_pcm
from simulator.transports.rooms.buffered_audio import BufferedAudio
from simulator.transports.rtp.packet import Packet
from simulator.transports.rtp.receiver import RtpReceiver
from simulator.transports.webrtc import whip
from simulator.transports.webrtc.peer import OpusPeer
from simulator.transports.webrtc.settings import ice_servers_in
from tests.unit.test_call_setup import DIALLING, failure_of, serving, target_of

MS = 1_000_000


def peer_on_loopback(on_packet=None):
    peer = OpusPeer([], on_packet)
    peer.choose_addresses(lambda _: ["127.0.0.1"])
    return peer


def test_packets_pass_with_their_gaps_and_no_stun_server_is_asked():
    async def exchange():
        arrived = asyncio.Queue()
        ours, theirs = peer_on_loopback(), peer_on_loopback(lambda packet, _: arrived.put_nowait(packet))
        await theirs.take_description(await ours.describe(), "offer")
        await ours.take_description(await theirs.describe(), "answer")
        while {ours.connection.connectionState, theirs.connection.connectionState} != {"connected"}:
            await asyncio.sleep(0.01)
        for number in (0, 3):
            ours.send(b"audio", number * 960, number)
        first, second = await arrived.get(), await arrived.get()
        assert (second.sequence - first.sequence, second.timestamp - first.timestamp) == (3, 2880)
        assert (ours._ice.stun_server, ours.path) == (None, "127.0.0.1 (host) to 127.0.0.1 (host)")
        assert await ours.answers_a_check()
        await theirs._ice.close()
        assert not await ours.answers_a_check()
        await asyncio.gather(ours.close(), theirs.close())

    asyncio.run(exchange())


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [("a=sendrecv", "a=recvonly", "both ways"), ("opus/", "AMR/", "Opus"), ("m=audio", "m=", "not valid SDP")],
)
def test_an_unusable_description_says_why(old, new, why):
    async def answer():
        ours, theirs = peer_on_loopback(), peer_on_loopback()
        with pytest.raises(ValueError, match=why):
            await theirs.take_description((await ours.describe()).replace(old, new), "offer")
        await asyncio.gather(ours.close(), theirs.close())

    asyncio.run(answer())


def test_an_answer_that_states_no_direction_is_heard():
    async def exchange():
        arrived = asyncio.Queue()
        ours, theirs = peer_on_loopback(lambda packet, _: arrived.put_nowait(packet)), peer_on_loopback()
        await theirs.take_description(await ours.describe(), "offer")
        await ours.take_description((await theirs.describe()).replace("a=sendrecv\r\n", ""), "answer")
        try:
            async with asyncio.timeout(20):
                while arrived.empty():
                    theirs.send(b"audio", 0)
                    await asyncio.sleep(0.01)
        finally:
            await asyncio.gather(ours.close(), theirs.close())
        return arrived.get_nowait().payload

    assert asyncio.run(exchange()) == b"audio"


@pytest.mark.parametrize("is_for_the_session", [False, True])
def test_a_standard_whip_server_is_refused_as_one_way_and_its_session_is_deleted(is_for_the_session):
    deleted = asyncio.Event()

    async def server(request):
        if request.method == "DELETE" and request.path == "/session":
            deleted.set()
            return web.Response()
        peer = peer_on_loopback()
        await peer.take_description(await request.text(), "offer")
        peer._audio.direction = "recvonly"
        answer = await peer.describe()
        await peer.close()
        if is_for_the_session:
            answer = answer.replace("a=recvonly\r\n", "").replace("t=0 0\r\n", "t=0 0\r\na=recvonly\r\n")
        return web.Response(status=201, text=answer, content_type="application/sdp", headers={"Location": "/session"})

    async def dial():
        async with serving(server) as address:
            leg = await whip.dial(target_of(f"whip+http://{address}/whip"), DIALLING)
            ending = await failure_of(leg.settings.connect(16_000, None))
            await deleted.wait()
            return ending

    ending = asyncio.run(dial())
    assert ending.reason == "rejected"
    assert "its audio is recvonly" in ending.detail
    assert '"whip+" is a two-way variant' in ending.detail


def test_a_platforms_ice_servers_are_taken_as_far_as_they_can_be_used():
    named = [
        {"urls": ["stuns:h", "turn:h:3478?transport=tcp"], "username": "u", "credential": "c"},
        {"urls": "stun:h"},
        7,
    ]
    assert [server.urls for server in ice_servers_in(named)] == [["turn:h:3478?transport=tcp"], ["stun:h"]]


def test_opus_is_placed_by_its_timestamp_and_a_bad_packet_is_a_hole():
    noise = to_pcm(np.convolve(np.random.default_rng(1).normal(0, 0.03, 16_000), np.ones(4), "same"))
    encoder, decoder = opus.OpusEncoder(16_000), opus.OpusDecoder(16_000)
    receiver = RtpReceiver({111: decoder}, 16_000)
    for number, frame in enumerate(noise.reshape(-1, 320)):
        payload = encoder.encode(frame)
        packet = Packet(111, number, (2**32 - 5000 + number * 960) % 2**32, 1, b"\xff" * 3 if number == 30 else payload)
        receiver.on_packet(packet, 1000 + number * 320 + number % 3 * 200)
    placed = receiver.playout.track.read(1000, 9000).astype(float)
    delay = np.argmax(np.correlate(placed, noise[:8000].astype(float)))
    assert delay == pytest.approx(opus.LOOK_AHEAD_MS * 16 + decoder.delay, abs=2)
    assert receiver.playout.holes == [(1000 + 30 * 320, 1000 + 31 * 320)]


def play_out(heard, start_ms, end_ms, *, delay_ms, loud=False, made_up_ms=0):
    """A frame every 10 ms, and a report every 100."""
    for ms in range(start_ms, end_ms, 10):
        heard.add(np.full(160, 5000 * loud, np.int16), ms * MS)
        heard.place(0)
        if ms % 100 == 90:
            heard.on_totals(*np.add(heard._totals, (4800 * delay_ms / 1000, 4800, 48 * made_up_ms)), jitter_s=0)


def test_buffered_audio_is_put_back_by_the_reported_delay_and_moves_only_in_silence():
    heard = BufferedAudio(16_000, own_delay_ms=10)
    play_out(heard, 200, 1000, delay_ms=40)
    play_out(heard, 1000, 1200, delay_ms=40, loud=True)
    assert heard.worst_error == 0
    play_out(heard, 1200, 1500, delay_ms=70, loud=True)
    play_out(heard, 1500, 2000, delay_ms=70)
    play_out(heard, 2000, 2100, delay_ms=70, loud=True)
    edges_ms = (np.flatnonzero(np.diff(heard.playout.track.read(0, 40_000))) + 1) / 16
    assert (edges_ms.tolist(), heard.worst_error / 16, heard.playout.holes) == ([950, 1450, 1920, 2020], 30, [])


def test_speech_that_the_buffer_made_up_is_a_hole_and_so_never_a_cut():
    heard = BufferedAudio(16_000, own_delay_ms=0)
    play_out(heard, 200, 1000, delay_ms=40, made_up_ms=100)
    play_out(heard, 1000, 1100, delay_ms=40, loud=True, made_up_ms=60)
    assert heard.playout.holes == [(960 * 16, 1060 * 16)]
