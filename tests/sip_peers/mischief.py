"""Bad input, sent to ringtest's own ports while a call with SIPp goes on."""

import asyncio
import socket
import struct
from contextlib import suppress

import numpy as np

from simulator.audio.codecs.g711 import PCMU
from simulator.audio.samples import to_pcm
from tests.sip_peers import sipp
from tests.sip_peers.lab import LINE, assert_ended, case, messages_of
from tests.sip_peers.with_sipp import streaming
from tests.support.sound import read_wav, tone

JUNK = [b"", b"\xff" * 900, b"INVITE sip:a@b SIP/2.0\r\n\r\n", b"SIP/2.0 200 OK\r\nVia: " + b"x" * 60_000 + b"\r\n\r\n"]


@case()
async def strays_and_junk(lab):
    process, url = await sipp.start(lab, sipp.answered(), streaming(lab), sipp.hung_up(), options=())
    sip_port, rtp_port = lab.port(), lab.port()
    target = {"url": url, "sip_port": sip_port, "rtp_ports": f"{rtp_port}-{rtp_port + 1}"}
    whistle, answered = PCMU.encode(to_pcm(tone(0.02, 3000, 0.5))).tobytes(), asyncio.Event()

    async def pester():
        await answered.wait()
        await asyncio.sleep(0.5)
        with socket.socket(type=socket.SOCK_DGRAM) as stranger:
            for number in range(10**6):
                stray = struct.pack("!BBHII", 0x80, 0, number, 160 * number, 7) + whistle
                junk = JUNK[number % len(JUNK)]
                for data, port in ((stray, rtp_port), (junk, rtp_port), (junk, rtp_port + 1), (junk, sip_port)):
                    stranger.sendto(data, ("127.0.0.1", port))
                await asyncio.sleep(0.02)

    pestering = asyncio.create_task(pester())
    lab.on_leaving(pestering.cancel)
    calling = asyncio.create_task(lab.call(target, greeting="required", on_progress=lambda _: answered.set()))
    await answered.wait()
    assert_ended(await lab.call(target, greeting="required"), "simulator_error", '"rtp_ports" is in use')
    result = await calling
    await lab.succeeds(process)
    assert (result.verdict, result.end_reason) == ("pass", "caller_hung_up"), messages_of(result)
    heard = read_wav(lab.folder / result.recording)[0][:, 1]
    assert abs(heard @ np.exp(2j * np.pi * 3000 / 8000 * np.arange(len(heard)))) < 10  # one packet gives 40


@case("oversized", "junk", "closes")
async def bad_stream(lab, how):
    async def serve(reader, writer):
        lab.on_leaving(writer.close)
        await reader.readline()
        with suppress(ConnectionError):
            if how != "closes":
                writer.write(
                    b"SIP/2.0 200 OK\r\nl: 999999\r\n\r\n" if how == "oversized" else b"HTTP/1.1 400 Bad\r\n\r\n"
                )
                await reader.read()
        writer.close()

    port = lab.port()
    lab.on_leaving((await asyncio.start_server(serve, "127.0.0.1", port)).close)
    result = await lab.call({"url": f"sip:agent@127.0.0.1:{port};transport=tcp", "ring_timeout": "2s"}, [LINE])
    assert_ended(
        result, "unreachable", {"oversized": "over 65,535 bytes", "junk": "No response", "closes": "broke"}[how]
    )


@case(0, 1500)
async def an_invite_that_is_dropped(lab, padding):
    """A socket that is never read stands in for a network that drops fragments."""
    deaf = lab.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    deaf.bind(("127.0.0.1", port := lab.port()))
    headers = {"X-Context": "a" * padding} if padding else {}
    result = await lab.call({"url": f"sip:agent@127.0.0.1:{port}", "ring_timeout": "1s", "headers": headers})
    assert_ended(result, "unreachable", "No response")
    invite = next(data for data in iter(lambda: deaf.recv(65_535), b"") if data.startswith(b"INVITE"))
    assert (f"The INVITE had {len(invite):,} bytes" in messages_of(result)) == bool(padding)


@case("udp", "tcp")
async def nothing_there(lab, transport):
    assert_ended(await lab.call(f"sip:agent@127.0.0.1:{lab.port()};transport={transport}"), "unreachable", "refused")
