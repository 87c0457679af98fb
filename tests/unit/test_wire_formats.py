"""RTP, RTCP and telephone events, and a wire that joins them."""

import socket
import time
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from aiortc import rtp as aiortc
from hypothesis import given
from hypothesis import strategies as st

from simulator.audio.codecs.g711 import PCMU
from simulator.audio.dsp.dtmf import EVENT_CODES, find_presses, presses, tones
from simulator.audio.samples import to_pcm, to_signal
from simulator.transports.rtp.coders import FrameEncoder, PacketDecoder
from simulator.transports.rtp.formats import KEYS, PayloadFormat
from simulator.transports.rtp.inbound import InboundRtp
from simulator.transports.rtp.keys import EVENT, KeyReader, event_at
from simulator.transports.rtp.packet import Packet, Packetiser, parse_packet
from simulator.transports.rtp.receiver import ReceptionStats
from simulator.transports.rtp.rtcp import RtcpReports, SenderInfo
from simulator.transports.rtp.srtp import SUITES, MasterKey, SrtpCipher
from simulator.transports.sip.net.ports import open_media_sockets, read_stamped
from simulator.transports.sip.net.rtp_wire import RtpSettings
from tests.support import fuzzing
from tests.support.line import inbound_from_agent
from tests.support.live import wait_for
from tests.support.sip_network import media
from tests.support.sound import speech

S = 10**9
NOW = 1_800_000_000 * S


@given(
    st.sampled_from([*range(64), *range(96, 128)]),
    st.tuples(st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1), st.integers(0, 2**32 - 1)),
    st.binary(max_size=200),
    st.lists(st.integers(0, 2**32 - 1), max_size=15),
    st.integers(0, 40),
    st.none() | st.text("ab", min_size=1, max_size=12),
)
def test_rtp_reads_what_aiortc_writes_past_contributors_extensions_and_padding(
    kind, numbers, payload, others, padding, mid
):
    sequence, timestamp, ssrc = numbers
    written = aiortc.RtpPacket(kind, 1, sequence, timestamp, ssrc, payload)
    written.csrc, written.padding_size, written.extensions.mid = others, padding, mid
    extensions = aiortc.HeaderExtensionsMap()
    extensions._HeaderExtensionsMap__ids.mid = 1
    assert parse_packet(written.serialize(extensions)) == (kind, *numbers, payload)


@given(
    st.lists(
        st.tuples(st.sampled_from([b"\x80\x00", b"\xb1\x00", b"\x80\x65", b"\x81\xc8", b""]), st.binary(max_size=60))
    )
)
def test_no_datagram_upsets_the_receiver(datagrams):
    inbound, reports = inbound_from_agent(), RtcpReports(b"us")
    for number, (start, rest) in enumerate(datagrams):
        inbound.on_datagram(start + rest, "agent", 160 * number)
        reports.read(start + rest, NOW, 0)
        packet = parse_packet(start + rest)
        assert packet is None or packet.payload in start + rest
    assert aiortc.RtcpPacket.parse(reports.write(NOW, SenderInfo(1, 0, 0, 0), inbound.receiver.reception))


def test_aiortc_reads_our_reports_and_we_read_its():
    reports = RtcpReports(b"name")
    info = aiortc.RtcpSenderInfo(0x1111_2222_3333_4444, 0, 0, 0)
    reports.read(bytes(aiortc.RtcpSrPacket(9, info)), NOW - S // 2, 5)
    written = reports.write(NOW, SenderInfo(5, 800, 6, 960), ReceptionStats(9, 70_000, 30, 10, 12), is_last=True)
    report, description, goodbye = aiortc.RtcpPacket.parse(written)
    assert report.sender_info == aiortc.RtcpSenderInfo((1_800_000_000 + 2_208_988_800) << 32, 800, 6, 960)
    assert report.reports == [aiortc.RtcpReceiverInfo(9, 64, 10, 70_000, 12, 0x2222_3333, 32_768)]
    assert (description.chunks[0].items, goodbye.sources) == ([(1, b"name")], [5])
    about_us = aiortc.RtcpReceiverInfo(5, 0, 3, 0, 0, report.sender_info.ntp_timestamp >> 16 & 0xFFFF_FFFF, 65_536)
    reports.read(bytes(aiortc.RtcpRrPacket(9, [about_us])), NOW + S + 80_000_000, 5)
    assert (reports.lost, reports.round_trip_ms) == (3, 80)


def test_a_key_is_one_event_that_grows_and_ends_three_times():
    pressed = deque(presses("5#", 16_000, start=320))
    events = [event_at(pressed, 320 * frame, 320, 0.5) for frame in range(21)]
    assert [frame for frame, event in enumerate(events) if event is None] == [0, 9, 10, 19, 20]
    assert [(event.start, event.is_first) for event in events[1:9]] == [(320, True)] + [(320, False)] * 7
    growing = ["050a00a0", "050a0140", "050a01e0", "050a0280", "050a0320"]
    assert [event.payload.hex() for event in events[1:9]] == growing + ["058a0320"] * 3
    assert (events[11].start, events[11].payload[0]) == (3520, 11)


@given(st.text(EVENT_CODES, min_size=1, max_size=20), st.data())
def test_each_key_is_read_once_from_any_of_its_packets(keys, data):
    pressed = []
    reader = KeyReader(pressed, 8000)
    for index, key in enumerate(keys):
        for duration in data.draw(st.lists(st.sampled_from([160, 320, 480]), min_size=1, max_size=5)):
            event = EVENT.pack(EVENT_CODES.index(key), 0x80 * (duration == 480), duration)
            reader.on_packet(Packet(101, 0, 1600 * index, 1, event), 1600 * index, 8000)
    assert "".join(press.key for press in pressed) == keys


@pytest.mark.parametrize("rate", [8000, 16_000])
@pytest.mark.parametrize("codec", ["PCMU", "PCMA", "G722", "opus"])
def test_a_codec_states_its_own_delay_and_carries_tones(codec, rate):
    signal = np.concatenate([speech("Hello and good morning.", rate), tones("1199*#AD", rate), np.zeros(rate // 10)])
    frames = to_pcm(signal[: len(signal) // (rate // 50) * (rate // 50)]).reshape(-1, rate // 50)
    encoder, decoder = FrameEncoder(codec, rate), PacketDecoder(codec, rate)
    heard = to_signal(np.concatenate([decoder.decode(encoder.encode(frame)) for frame in frames]))
    delay = np.correlate(heard[: rate + rate // 50], signal[:rate]).argmax()
    assert delay == pytest.approx(encoder.delay + decoder.delay, abs=rate / 4000)
    assert "".join(press.key for press in find_presses(heard, rate)) == "1199*#AD"


@pytest.mark.parametrize("suite", SUITES)
def test_packets_under_another_key_are_never_the_agents_silence(suite):
    right, wrong = (MasterKey(suite, bytes([byte]) * SUITES[suite][1]) for byte in (1, 2))
    for key, is_heard in ((right, True), (wrong, False)):
        cipher, packetiser, inbound = SrtpCipher(key, sends=True), Packetiser(0), inbound_from_agent(right)
        for number in range(30):
            inbound.on_datagram(cipher.rtp(packetiser.pack(bytes(160), 160 * number)), "agent", 160 * number)
        assert (inbound.receiver.playout.received_audio, "decrypted" not in inbound.doubt) == (is_heard, is_heard)


def test_packets_in_a_codec_that_was_not_agreed_are_never_the_agents_silence():
    packetiser, inbound = Packetiser(18), inbound_from_agent()
    for number in range(30):
        inbound.on_datagram(packetiser.pack(bytes(20), 160 * number), "agent", 160 * number)
    assert "payload type 18" in inbound.doubt


@pytest.fixture
def stamped_arrivals():
    """For a moment after the first socket asks for stamps, Linux stamps a packet as it is read."""
    probe, sender = open_media_sockets("127.0.0.1")

    def shows_its_age():
        sender.sendto(b"x", probe.getsockname())
        time.sleep(0.01)
        return (datagram := read_stamped(probe)) and datagram[2] > 9_000_000

    with probe, sender:
        assert wait_for(shows_its_age, 5)
        yield


@pytest.fixture
def far_end(stamped_arrivals):
    with socket.socket(type=socket.SOCK_DGRAM) as far:
        far.bind(("127.0.0.1", 0))
        far.settimeout(5)
        yield far


def wire_to(offer, **settings):
    sockets, ours = open_media_sockets("127.0.0.1"), media(0, ("PCMU", "opus"))
    ours.answer(offer)
    return RtpSettings(0, ours.agreed, 8000, "127.0.0.1", **settings).attach(sockets), ours, sockets[0].getsockname()


def test_a_hold_sends_nothing_and_leaves_no_gap_in_the_numbers(far_end):
    offer = media(far_end.getsockname()[1], ("PCMU",)).offer()
    wire, ours, _ = wire_to(offer)
    for frame, direction in enumerate([b"sendrecv", b"sendonly", b"inactive", b"recvonly"]):
        ours.answer(offer.replace(b"sendrecv", direction))
        wire.change(ours.agreed, 160 * frame)
        wire.send(wire.pack(PCMU.encode(np.zeros(160, np.int16)).tobytes()), 160 * frame)
    wire.close()
    first, second = (parse_packet(far_end.recv(2000)) for _ in range(2))
    assert (second.sequence - first.sequence, second.timestamp - first.timestamp) == (1, 480)


def test_audio_goes_back_to_a_far_end_that_names_its_address_behind_a_nat(far_end, monkeypatch):
    monkeypatch.setattr("simulator.transports.sip.net.rtp_wire.is_behind_nat_from", lambda host, other: host != other)
    wire, _, address = wire_to(media(9).offer().replace(b"127.0.0.1", b"127.0.0.8"))
    packetiser, origin_ns = Packetiser(0), time.monotonic_ns()
    for number in range(12):
        far_end.sendto(packetiser.pack(bytes(160), 160 * number), address)
        time.sleep(0.02)
    wire.receive(origin_ns)
    wire.send(b"ours", 0)
    wire.close()
    assert parse_packet(far_end.recv(2000)).payload == b"ours"


def test_srtp_whose_numbers_wrapped_before_the_answer_is_heard(far_end):
    theirs = media(far_end.getsockname()[1], ("PCMU",), offers_srtp=True)
    cipher = SrtpCipher(theirs._ours.cryptos[0].key, sends=True)
    early, late = (cipher.rtp(aiortc.RtpPacket(0, 0, number, 0, 1, bytes(160)).serialize()) for number in (65_500, 20))
    wire, _, address = wire_to(theirs.offer(), first_packets=(early,))
    far_end.sendto(late, address)
    origin_ns = time.monotonic_ns() - S
    assert wait_for(lambda: wire.receive(origin_ns) or wire.playout.packets.received, 5)
    wire.close()


@pytest.mark.parametrize("keeps_count", [False, True])
def test_srtp_can_be_read_by_a_far_end_that_moves_after_our_numbers_wrapped(far_end, keeps_count):
    wire, ours, _ = wire_to(media(far_end.getsockname()[1], ("PCMU",), offers_srtp=True).offer())
    cipher = SrtpCipher(ours.agreed.our_key, sends=False)
    for frame in range(0, 80_000, 10_000):
        wire.send(bytes(160), 160 * frame)
        assert cipher.rtp(far_end.recv(2000))
    with socket.socket(type=socket.SOCK_DGRAM) as moved:
        moved.bind(("127.0.0.1", 0))
        moved.settimeout(5)
        wire.change(replace(ours.agreed, address=moved.getsockname()), 160 * 70_001)
        wire.send(bytes(160), 160 * 70_001)
        wire.close()
        assert (cipher if keeps_count else SrtpCipher(ours.agreed.our_key, sends=False)).rtp(moved.recv(2000))


@pytest.mark.parametrize(("every", "is_excused"), [(1, True), (2, False)])
def test_loss_that_the_far_end_reports_excuses_it_unless_the_scenario_made_it(far_end, every, is_excused):
    wire, _, (host, port) = wire_to(media(far_end.getsockname()[1], ("PCMU",)).offer())
    for frame in range(0, 100, every):
        wire.send(bytes(160), 160 * frame)
    about_us = aiortc.RtcpReceiverInfo(parse_packet(far_end.recv(2000)).ssrc, 0, 50, 0, 0, 0, 0)
    far_end.sendto(bytes(aiortc.RtcpRrPacket(9, [about_us])), (host, port + 1))
    time.sleep(0.05)
    wire.close()
    assert (wire.report.our_packets_lost, bool(wire.report.excuse)) == (50, is_excused)


def test_reported_loss_still_excuses_the_agent_after_a_change_of_codec(far_end):
    wire, _, (host, port) = wire_to(media(far_end.getsockname()[1], ("PCMU",)).offer())
    for frame in range(200):
        if frame == 190:
            wire.change(replace(wire._agreed, audio=PayloadFormat(111, "opus", 48_000)), 160 * frame)
        wire.send(bytes(160), 160 * frame)
    *_, last = (parse_packet(far_end.recv(2000)) for _ in range(191))
    about_us = aiortc.RtcpReceiverInfo(last.ssrc, 0, 50, 0, 0, 0, 0)
    far_end.sendto(bytes(aiortc.RtcpRrPacket(9, [about_us])), (host, port + 1))
    time.sleep(0.05)
    wire.close()
    assert "50 of our 200 packets" in wire.report.excuse


def test_no_audio_from_behind_a_nat_is_not_the_agents_silence():
    wire, _, _ = wire_to(media(9).offer(), is_behind_nat=True, advice="Set it.")
    wire.close()
    assert wire.report.doubt == "No audio arrived at all. Set it."


def test_the_fuzzers_seeds_are_read_without_an_error():
    """Keeps `make fuzz` working. An input that it finds to crash belongs among them."""
    readers = set()
    for seed in fuzzing.seeds():
        fuzzing.feed(seed)
        readers.add(seed[0])
    assert readers == {0, 1, 2}


def test_a_burst_of_packets_is_read_whole_by_the_next_tick(far_end):
    wire, _, address = wire_to(media(far_end.getsockname()[1], ("PCMU",)).offer())
    packetiser, origin_ns = Packetiser(0), time.monotonic_ns()
    for number in range(10):
        far_end.sendto(packetiser.pack(bytes(160), 160 * number), address)
    wire.receive(origin_ns)
    time.sleep(0.025)
    wire.receive(origin_ns)
    wire.close()
    assert wire.playout.packets.received == 10


def test_keys_are_read_under_a_number_that_the_far_end_uses_for_its_own_audio():
    inbound, packetiser = InboundRtp(16_000), Packetiser(101)
    inbound.expect("agent", [PayloadFormat(111, "opus", 48_000), PayloadFormat(101, KEYS, 8000)], None)
    inbound.decoder_of(PayloadFormat(101, "opus", 48_000))
    for key in (1, 2):
        inbound.on_datagram(packetiser.pack(EVENT.pack(key, 0x8A, 800), 8000 * key), "agent", 16_000 * key)
    assert [press.key for press in inbound.keys] == ["1", "2"]
