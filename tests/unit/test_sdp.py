"""SDP, and offer and answer."""

import base64
import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.spec.targets.sip import CODEC_RATES
from simulator.transports.rtp.formats import AUDIO_FORMATS, KEYS, PayloadFormat
from simulator.transports.rtp.srtp import SUITES, MasterKey
from simulator.transports.sip.protocol.negotiation import Negotiation
from simulator.transports.sip.protocol.sdp import AudioStream, Crypto, SdpError, read_sdp, write_sdp
from tests.support.sip_network import media

EVERY_CODEC = list(CODEC_RATES)
KEY = base64.b64encode(bytes(30)).decode()
SDP = "v=0\r\nc=IN IP4 127.0.0.2\r\nm=video 9 RTP/AVP 96\r\nm=audio 4000 RTP/AVP 18 97 0 100\r\n"
SDP += "a=rtpmap:97 pcma/8000\r\na=rtpmap:100 telephone-event/8000\r\n"
SECURE = SDP.replace("RTP/AVP 18", "RTP/SAVP 18") + f"a=crypto:1 F8_128_HMAC_SHA1_80 inline:{KEY}\r\n"
SECURE += f"a=crypto:2 AES_CM_128_HMAC_SHA1_80 inline:{KEY}|2^20|1:4\r\n"
SECURE += f"a=crypto:3 AES_CM_128_HMAC_SHA1_32 inline:{KEY}|2^31\r\n"

keys = st.sampled_from(list(SUITES)).flatmap(
    lambda suite: st.binary(min_size=SUITES[suite][1], max_size=SUITES[suite][1]).map(lambda key: MasterKey(suite, key))
)
streams = st.builds(
    AudioStream,
    st.tuples(st.ip_addresses().filter(lambda host: not host.is_multicast).map(str), st.integers(1, 65_535)),
    st.permutations([*AUDIO_FORMATS.values(), PayloadFormat(96, KEYS, 16_000)]).map(tuple),
    st.sampled_from(["RTP/AVP", "RTP/SAVP"]),
    st.sampled_from(["sendrecv", "sendonly", "recvonly", "inactive"]),
    st.lists(st.builds(Crypto, st.sampled_from("129"), keys), max_size=3).map(tuple),
)


@given(streams, st.booleans())
def test_what_is_written_is_read_back_with_either_line_ending(stream, has_bare_newlines):
    written = write_sdp(stream, "1 1")
    (section,) = read_sdp(written.replace(b"\r", b"") if has_bare_newlines else written)
    assert section.stream == stream


@given(st.permutations(EVERY_CODEC), st.lists(st.sampled_from(EVERY_CODEC), min_size=1), st.booleans())
def test_both_ends_agree(offered, taken, is_secure):
    caller, callee = media(4000, offered, offers_srtp=is_secure), media(6000, taken)
    caller.take_answer(callee.answer(caller.offer()))
    ours, theirs = caller.agreed, callee.agreed
    assert ours.audio == theirs.audio == AUDIO_FORMATS[next(name for name in offered if name in taken)]
    assert ours.keys == theirs.keys
    assert ours.keys.clock_rate == ours.audio.clock_rate
    assert (ours.our_key, ours.their_key) == (theirs.their_key, theirs.our_key)
    assert (ours.our_key != ours.their_key) == is_secure


@given(
    st.integers(0, len(SECURE)),
    st.integers(0, 9),
    st.binary(max_size=6) | st.text("0123456789 /:.\n", max_size=6).map(str.encode),
)
def test_a_damaged_offer_is_refused_or_answered_with_something_usable(position, removed, junk):
    ours = media(6000, EVERY_CODEC)
    with contextlib.suppress(SdpError):
        answer = ours.answer(SECURE.encode()[:position] + junk + SECURE.encode()[position + removed :])
        assert 0 < ours.agreed.address[1] < 65_536
        assert all(each.payload_type < 128 for each in ours.agreed.heard)
        assert [section.stream.formats[0] for section in read_sdp(answer) if section.stream] == [ours.agreed.audio]


def test_an_answer_keeps_the_offers_numbers_and_turns_down_its_other_streams():
    ours = media(6000)
    answer = ours.answer((SDP + "c=IN IP4 127.0.0.3\r\na=rtcp:5000\r\nm=audio 4002 RTP/AVP 0\r\n").encode()).decode()
    assert [line for line in answer.splitlines() if line[0] == "m"] == [
        "m=video 0 RTP/AVP 96",
        "m=audio 6000 RTP/AVP 97 100",
        "m=audio 0 RTP/AVP 0",
    ]
    assert (ours.agreed.address, ours.agreed.rtcp_port) == (("127.0.0.3", 4000), 5000)


def test_the_first_key_that_can_be_used_is_taken():
    assert b"a=crypto:3 AES_CM_128_HMAC_SHA1_32 inline:" in media(6000).answer(SECURE.encode())


def test_the_version_moves_only_with_the_content_and_the_codec_only_if_it_must():
    ours, versions = media(6000), []
    for offer in (SDP, SDP.replace("97 0", "0 97"), SDP + "a=sendonly\r\n", SDP.replace("127.0.0.2", "0.0.0.0")):
        versions.append((ours.answer(offer.encode()).split()[3], ours.agreed.audio.name, ours.agreed.is_held))
    assert versions == [(b"1", "PCMA", False), (b"1", "PCMA", False), (b"2", "PCMA", True), (b"3", "PCMA", True)]
    assert ours.agreed.address == ("127.0.0.2", 4000)


@pytest.mark.parametrize(
    ("key_type", "formats"), [("100", "97 0 9 111 100 110"), ("111", "97 0 9 111 110")], ids=["free", "taken"]
)
def test_a_later_offer_has_every_codec_again_and_keeps_the_numbers_in_use(key_type, formats):
    ours = media(6000, EVERY_CODEC)
    ours.answer(SDP.replace("100", key_type).encode())
    offer = ours.offer().decode()
    assert f"m=audio 6000 RTP/AVP {formats}\r\n" in offer
    assert f"a=rtpmap:{key_type} telephone-event/8000" in offer


@pytest.mark.parametrize(
    ("offer", "srtp", "why"),
    [
        (SDP.replace("4000", "0"), "auto", "refuses"),
        (SDP.replace(" 97 0", ""), "auto", "none of the codecs"),
        (SDP.replace("AVP 18", "SAVP 18"), "auto", "gives no key"),
        (SDP.replace("RTP/AVP 18", "UDP/TLS/RTP/SAVPF 18"), "auto", "keys in the SDP"),
        (SDP.replace("127.0.0.2", "x"), "auto", "no IP address"),
        (SDP.replace("IP4 127.0.0.2", "IP6 ::1"), "auto", "other version of IP"),
        (SDP, "required", "no SRTP"),
        (SECURE, "off", '"srtp" is off'),
        ("", "auto", "no audio"),
    ],
)
def test_an_unusable_offer_says_why(offer, srtp, why):
    ours = Negotiation(("127.0.0.1", 6000), ["PCMU", "PCMA"], srtp)
    with pytest.raises(SdpError, match=why):
        ours.answer(offer.encode())
    assert ours.agreed is None
