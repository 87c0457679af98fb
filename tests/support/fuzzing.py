"""What tests/fuzz.py feeds. Nothing here may raise, whatever the bytes."""

import contextlib
import re

import numpy as np

from simulator.spec.targets.sip import CODEC_RATES
from simulator.transports.rtp.coders import FrameEncoder
from simulator.transports.rtp.formats import AUDIO_FORMATS, KEY_FORMATS
from simulator.transports.rtp.inbound import InboundRtp
from simulator.transports.rtp.packet import Packetiser
from simulator.transports.rtp.receiver import ReceptionStats
from simulator.transports.rtp.rtcp import RtcpReports, SenderInfo
from simulator.transports.rtp.srtp import SrtpCipher
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.sdp import SdpError, read_sdp
from tests.support.sip_network import CALLEE, Network, media

NEXT = b"\n--\n"  # between the datagrams of one input


def sdp(data):
    ours = media(6000, list(CODEC_RATES), offers_srtp=True)
    for part in data.split(NEXT):
        with contextlib.suppress(SdpError):
            ours.take_answer(part)
        with contextlib.suppress(SdpError):
            assert any(section.stream for section in read_sdp(ours.answer(part)))
            SrtpCipher(ours.agreed.their_key, sends=False)
            assert str(ours.agreed)


def rtp(data):
    inbound, reports = InboundRtp(8000), RtcpReports(b"us")
    inbound.expect(0, [*AUDIO_FORMATS.values(), *KEY_FORMATS], None)
    for number, part in enumerate(data.split(NEXT)):
        inbound.on_datagram(part, len(part) % 3, 700 * number)
        reports.read(part, 10**18, 5)
    reports.write(10**18, SenderInfo(5, 0, 0, 0), inbound.receiver.reception)


def sip(data):
    """Messages to a caller whose INVITE is out. Capitals stand for its random tokens."""
    network = Network(lambda n: [])
    network.caller._account_for = network.callee._account_for
    with contextlib.suppress(ValueError):
        messages.Framer().feed(data)
    for part in data.split(NEXT):
        network.run(0.1)
        last = next(each for _, each, _ in reversed(network.sent) if not each.startswith((b"SIP", b"ACK", b"\r")))
        tokens = {
            b"CALL": network.call.id.encode(),
            b"TAG": network.call._tag.encode(),
            b"BRANCH": re.search(rb"branch=(\w+)", last)[1],
        }
        for name, token in tokens.items():
            part = part.replace(name, token)
        network.caller.on_message(part, CALLEE)
        for usage in list(network.caller.usages.values()):
            if isinstance(usage, IncomingCall):
                usage.answer(media(7000))
        network.caller.transactions.advance(network.now + 3)
    for usage in list(network.caller.usages.values()):
        usage.hang_up()
        usage.ladder.steps()
    for moment in range(10, 200, 4):
        network.caller.transactions.advance(moment)
    assert network.caller.usages == {}


def feed(data):
    (sdp, rtp, sip)[data[0] % 3 if data else 0](data[1:])


def seeds():
    offers = [media(4000, list(CODEC_RATES), offers_srtp=is_secure).offer() for is_secure in (False, True)]
    yield from (
        b"\0" + offer + NEXT + offer.replace(b"sendrecv", b"inactive\r\na=rtcp:9\r\nm=video 9 x 1") for offer in offers
    )
    for kind, name, _ in AUDIO_FORMATS.values():
        packetiser, payload = Packetiser(kind), FrameEncoder(name, 8000).encode(np.arange(160, dtype=np.int16))[:30]
        yield b"\1" + NEXT.join(packetiser.pack(payload, 160 * number) for number in range(4))
    yield (
        b"\1"
        + Packetiser(101).pack(b"\1\x0a\0\xa0", 0)
        + NEXT
        + RtcpReports(b"x").write(0, SenderInfo(9, 0, 0, 0), ReceptionStats(5, 1, 1, 0, 0))
    )
    via, contact = (
        b"Via: SIP/2.0/UDP h;branch=BRANCH;rport;received=::1\r\ni: CALL\r\n",
        b"m: <sip:a@h:5;transport=tcp>\r\n",
    )

    def response(status, headers=b"", body=b"", cseq=b"1 INVITE"):
        ends = b"f: <sip:x@lab>;tag=TAG\r\nt: <sip:a@h>;tag=far\r\n"
        return b"SIP/2.0 %b\r\n%b%bCSeq: %b\r\n%b%b\r\n%b" % (status, via, ends, cseq, contact, headers, body)

    def request(method, headers=b"", body=b"", number=b"5", to=b";tag=TAG"):
        ends = b"t: <sip:x@lab>%b\r\nf: <sip:a@h>;tag=far\r\n" % to
        return b"%b sip:x@lab SIP/2.0\r\n%b%bCSeq: %b %b\r\n%b%b\r\n%b" % (
            method,
            via,
            ends,
            number,
            method,
            contact,
            headers,
            body,
        )

    answer = response(
        b"200 OK", b'Record-Route: "a" <sip:p;lr>, <sip:[::1]>\r\nx: 4;refresher=uac\r\nAllow: UPDATE\r\n', offers[0]
    )
    for call in (
        [response(b"407 A", b'Proxy-Authenticate: Digest realm="r", nonce=n, qop="auth-int", algorithm=MD5-sess\r\n')],
        [response(b"422 A", b"Min-SE: 90\r\n")],
        [response(b"183 A", b"Require: 100rel\r\nRSeq: 1\r\n", offers[0]), request(b"UPDATE", body=offers[0]), answer],
        [
            answer,
            request(b"INVITE", b"k: timer\r\nx: 90\r\n"),
            request(b"ACK", body=offers[1]),
            request(b"BYE", b"Reason: SIP;cause=408\r\n"),
        ],
        [
            answer,
            request(b"INFO", b"c: application/dtmf-relay\r\n", b"Signal=11"),
            request(b"REFER", b"r: <sip:b:c@h?x=y>\r\n", number=b"6"),
        ],
        [answer, response(b"491 A", cseq=b"2 UPDATE")],
        [
            each.replace(b"CALL", b"new")
            for each in (request(b"INVITE", body=offers[1], to=b""), request(b"ACK"), request(b"CANCEL", to=b""))
        ],
    ):
        yield b"\2" + NEXT.join(call)
