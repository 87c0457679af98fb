import numpy as np
import pytest

from simulator.audio.codecs.g711 import PCMU
from simulator.audio.dsp.levels import runs_of
from simulator.caller.playout import QueueOverflow, QueuePlayout
from simulator.transports.rtp.steady import SteadyRun
from tests.support.line import inbound_from_agent

LOUD, QUIET = np.full(160, 4000, np.int16), np.zeros(160, np.int16)


def frames(*stretches_ms):
    """Quiet and loud in turn."""
    return [LOUD if index % 2 else QUIET for index, ms in enumerate(stretches_ms) for _ in range(ms // 20)]


def loud_ms(playout):
    return [(run.start / 8, run.end / 8) for run in runs_of(playout.track.read(0, playout.end) > 1000)]


def queued(pcms, arrival_ms):
    playout = QueuePlayout(8000)
    for index, pcm in enumerate(pcms):
        playout.queue(pcm, round(arrival_ms(index * 20) * 8))
    return playout


def packet(sequence, timestamp, pcm, ssrc=1, payload_type=0):
    header = bytes([0x80, payload_type]) + (sequence % 2**16).to_bytes(2) + (timestamp % 2**32).to_bytes(4)
    return header + ssrc.to_bytes(4) + PCMU.encode(pcm).tobytes()


def inbound(timed_packets):
    receiver = inbound_from_agent()
    for arrival_ms, data, *source in sorted(timed_packets, key=lambda entry: entry[0]):
        receiver.on_datagram(data, source[0] if source else "agent", round(arrival_ms * 8))
    return receiver


def received(timed_packets):
    return inbound(timed_packets).receiver.playout


def over_rtp(pcms, arrival_ms):
    return received([(arrival_ms(n * 20), packet(n, n * 160, pcm)) for n, pcm in enumerate(pcms)])


@pytest.mark.parametrize("carry", [queued, over_rtp])
class TestEitherPlayout:
    def test_a_burst_plays_in_real_time_and_keeps_its_pauses(self, carry):
        assert loud_ms(carry(frames(0, 1000, 600, 1000), lambda ms: 500)) == [(500, 1500), (2100, 3100)]

    @pytest.mark.parametrize("stall_ms", [200, 800])
    def test_a_stall_is_a_hole_and_is_won_back_in_the_next_silence(self, carry, stall_ms):
        playout = carry(frames(200, 2000, 1400, 400), lambda ms: max(ms, 600 + stall_ms) if ms >= 600 else ms)
        assert loud_ms(playout) == [(200, 600), (600 + stall_ms, 2200 + stall_ms), (3600, 4000)]
        assert playout.holes == [(4800, 4800 + stall_ms * 8)]

    def test_a_sender_that_is_mute_in_silence_is_heard_on_arrival(self, carry):
        playout = carry(frames(0, 800), lambda ms: ms + (3000 if ms >= 400 else 0))
        assert loud_ms(playout) == [(0, 400), (3400, 3800)]
        assert playout.holes == []

    @pytest.mark.parametrize("speed", [0.995, 1.005])
    def test_a_senders_clock_error_does_not_build_up(self, carry, speed):
        (start_ms, _), *_ = loud_ms(carry(frames(60_000, 200), lambda ms: ms * speed))
        assert start_ms == pytest.approx(60_000 * speed, abs=5)


def test_clear_discards_what_is_queued():
    playout = queued(frames(0, 5000), lambda ms: 0)
    playout.clear(8000)
    playout.queue(LOUD, 16000)
    assert loud_ms(playout) == [(0, 1000), (2000, 2020)]


def test_an_agent_cannot_queue_without_end():
    with pytest.raises(QueueOverflow):
        queued([np.full(8000 * 61, 4000, np.int16)] * 10, lambda ms: 0)


def test_jitter_and_reordering_move_nothing():
    jitter = np.random.default_rng(1).uniform(0, 60, 200)
    playout = over_rtp(frames(2000, 1000, 200), lambda ms: ms + jitter[ms // 20])
    assert loud_ms(playout) == [pytest.approx((2000, 3000), abs=5)]


def test_a_lost_packet_is_a_hole_and_a_doubled_one_is_harmless():
    packets = [(n * 20, packet(n, n * 160, LOUD)) for n in (0, 1, 1, 3, 4)]
    playout = received(packets)
    assert (loud_ms(playout), playout.holes) == ([(0, 40), (60, 100)], [(320, 480)])


@pytest.mark.parametrize(
    "after_the_jump",
    [
        lambda n: packet(n, n * 160 + 999_999, LOUD),
        lambda n: packet(n, n * 160 - 999_999, LOUD),
        lambda n: packet(n, 25 * 160, LOUD),
        lambda n: packet(n + 30_000, n * 160, LOUD),
        lambda n: packet(n - 5, 77 + n * 160, LOUD, ssrc=2),
    ],
    ids=["forwards", "backwards", "stuck", "sequence", "ssrc"],
)
def test_a_jump_in_the_numbers_is_not_a_jump_in_time(after_the_jump):
    packets = [(n * 20, packet(n, n * 160, LOUD) if n < 25 else after_the_jump(n)) for n in range(50)]
    assert loud_ms(received(packets)) == [(0, 1000)]


def test_numbers_wrap_around():
    assert loud_ms(received([(n * 20, packet(n - 5, (n - 9) * 160, LOUD)) for n in range(20)])) == [(0, 400)]


def test_strays_key_presses_and_comfort_noise_are_not_played():
    packets = [(n * 20, packet(n, n * 160, QUIET)) for n in range(10)]
    packets += [(200, packet(10, 1600, LOUD, payload_type=101)), (220, packet(11, 1760, LOUD, payload_type=13))]
    packets += [(n * 20 + 1, packet(n, n * 160, LOUD, ssrc=9), "stranger") for n in range(100)]
    playout = received([*packets, (2000, packet(12, 16000, LOUD))])
    assert (loud_ms(playout), playout.holes) == ([(2000, 2020)], [])


def stream(source, first, last, pcm=LOUD, ssrc=1):
    return [(n * 20, packet(n, n * 160, pcm, ssrc), source) for n in range(first, last)]


def test_audio_from_another_address_than_the_sdps_is_heard_from_its_first_packet():
    heard = inbound(stream("relay", 0, 10))
    assert (loud_ms(heard.receiver.playout), heard.doubt) == ([(0, 200)], "")


def test_a_stray_that_comes_first_is_not_the_agent():
    heard = inbound(stream("stranger", 0, 100, ssrc=9) + stream("agent", 5, 50, QUIET))
    assert (loud_ms(heard.receiver.playout), heard.doubt) == ([], "")


@pytest.mark.parametrize(("pcm", "is_doubted"), [(LOUD, True), (QUIET, False)])
def test_a_stray_that_was_taken_for_the_agent_spoils_the_call(pcm, is_doubted):
    assert bool(inbound(stream("stranger", 0, 100, pcm, ssrc=9) + stream("agent", 50, 60)).doubt) == is_doubted


@pytest.mark.parametrize(("first", "ssrc", "is_heard"), [(50, 2, True), (200, 1, True), (200, 2, False)])
def test_audio_that_moves_with_no_reinvite_is_followed(first, ssrc, is_heard):
    heard = inbound(stream("agent", 0, 50, QUIET) + stream("other", first, first + 50, ssrc=ssrc))
    assert loud_ms(heard.receiver.playout) == [(first * 20, first * 20 + 1000)] * is_heard
    assert heard.sources.passed_over == (None if is_heard else "other")


def troubled_stream(seed):
    """Speech and silence from a clock that drifts, with every kind of trouble now and then."""
    random, timed = np.random.default_rng(seed), []
    sequence, timestamp, ssrc, at_ms = 2**16 - 300, 2**32 - 80_000, 1, 50.0
    pace, jitter_ms, stalled_until = random.choice([0.995, 1, 1.005]), random.choice([0, 2, 15]), 0
    for pcm in frames(*random.integers(100, 1500, 20).tolist()):
        trouble = random.integers(400)
        sequence, timestamp, at_ms = sequence + 1, timestamp + 160, at_ms + 20 * pace
        ssrc += trouble == 0
        stalled_until = at_ms + random.integers(30, 900) if trouble == 1 else stalled_until
        arrival_ms = max(at_ms, stalled_until) + random.random() * jitter_ms + 50 * (trouble == 2)
        data = packet(sequence, timestamp, pcm + np.int16(sequence % 20), int(ssrc))
        timed += [(arrival_ms, data)] * {3: 0, 4: 2}.get(trouble, 1)
        timed += [(arrival_ms, packet(7, 7, LOUD, 99), "stray")] * int(trouble == 5)
    return timed


@pytest.mark.parametrize("seed", range(30))
def test_packets_that_are_taken_as_a_run_are_placed_as_they_would_be_one_by_one(seed, monkeypatch):
    def outcome():
        receiver = inbound(troubled_stream(seed)).receiver
        playout = receiver.playout
        return playout.track.read(0, playout.end + 8000).tobytes(), playout.holes, playout.packets, receiver.reception

    taken, takes = [], SteadyRun.takes
    monkeypatch.setattr(SteadyRun, "takes", lambda *given: taken.append(takes(*given)) or taken[-1])
    as_runs = outcome()
    monkeypatch.setattr(SteadyRun, "takes", lambda *_: False)
    assert as_runs == outcome()
    assert taken.count(True) > 100


def test_the_listener_hears_a_run_before_it_is_placed():
    ramp = PCMU.decode(bytes(range(160)) * 10)
    heard = inbound([(100 + n * 20, packet(n, n * 160, ramp[:160])) for n in range(10)])
    assert heard.heard(800 + 700, 160).tolist() == ramp[700:860].tolist()
    assert heard.heard(800 + 1500, 160).tolist() == [*ramp[1500:], *[0] * 60]


@pytest.mark.parametrize(("cleared_at", "discards"), [(4000, [4000]), (7500, []), (9000, [])])
def test_a_clear_counts_only_if_it_threw_away_more_than_a_tail(cleared_at, discards):
    playout = QueuePlayout(8000)
    playout.queue(np.full(8000, 5000, np.int16), 0)
    playout.clear(cleared_at)
    assert playout.discards == discards
