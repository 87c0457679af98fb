"""What a page plays is placed where an ideal player would have it, whatever the browser's buffers do."""

import numpy as np
import pytest
import soxr

from simulator.audio.samples import FRAME_NS, to_pcm, to_signal
from simulator.transports.browser.heard import WEB_AUDIO_DELAY_MS, WEBRTC_DELAY_MS, PageAudio
from simulator.transports.browser.relay import JitterBuffer
from simulator.transports.browser.timecode import BLOCK, PERIOD, RATE, read_timecode, timecode
from tests.support.sound import first_sound_ms, speech, tone

LINE_RATE, MS = 16_000, RATE // 1000
START_NS = 7_000_000_000_000


def through_a_page(way_in_ms, way_out_ms, *, reply_ms=500 + WEB_AUDIO_DELAY_MS, buffer=None, dropped_ms=None):
    """The caller beeps at 1 s and at 3 s, and the page plays that back. The delays are functions of the time in ms."""
    heard, said, sent = PageAudio(LINE_RATE), np.zeros(5 * LINE_RATE, np.float32), np.zeros((2, 6 * RATE), np.float32)
    for second in (1, 3):
        said[second * LINE_RATE :][: LINE_RATE // 5] = tone(0.2, rate=LINE_RATE)

    def in_the_page(channel, at_ms):
        start = round((at_ms - way_in_ms(at_ms)) * MS)
        return sent[channel, start : start + 10 * MS] if start >= 0 else np.zeros(10 * MS, np.float32)

    for tick, frame in enumerate(to_pcm(said).reshape(-1, 320)):
        now_ms, now_ns = 20 * tick, START_NS + tick * FRAME_NS
        sent[:, now_ms * MS :][:, : 20 * MS] = heard.round_trip.microphone(frame, now_ns)
        for ms in (now_ms, now_ms + 10):
            played_ms = ms - 10 - way_out_ms(ms)
            played = in_the_page(0, played_ms - reply_ms) + in_the_page(1, played_ms)
            heard.add(to_pcm(played * (ms not in (dropped_ms or ()))), START_NS + ms * 1_000_000)
        if buffer and tick % 5 == 0:
            heard.on_buffer(JitterBuffer(track="a", made_up=0, jitter_s=0, emitted=now_ms * MS, **buffer(now_ms)))
        if now_ms == 600:
            heard.begin(now_ns)
        if now_ms >= 600:
            heard.place(START_NS)
    return heard


def replies_ms(heard):
    track = to_signal(heard.playout.track.read(0, 5 * LINE_RATE))
    return [first_sound_ms(track, LINE_RATE, at_ms) - at_ms for at_ms in (1000, 3000)]


def ms(length):
    return length * 1000 / LINE_RATE


@pytest.mark.parametrize(("way_in_ms", "way_out_ms"), [(33, 21), (47, 190), (260, 30)])
def test_the_browsers_own_delay_is_taken_off_and_the_timecode_is_not_recorded(way_in_ms, way_out_ms):
    heard = through_a_page(lambda _: way_in_ms, lambda _: way_out_ms)
    assert replies_ms(heard) == pytest.approx([500, 500], abs=1)
    assert f"{way_in_ms + way_out_ms} to {way_in_ms + way_out_ms} ms" in heard.summary(None)
    assert ms(heard.lag) > way_in_ms + way_out_ms
    assert (heard.stalls, heard.playout.holes) == ([], [])
    assert np.abs(heard.playout.track.read(2 * LINE_RATE, LINE_RATE)).max() <= 1


@pytest.mark.parametrize("is_on_the_way_in", [True, False])
def test_a_stall_is_late_running_and_widens_the_bound_by_as_much(is_on_the_way_in):
    ways = [lambda at_ms: 40 if at_ms < 3250 else 190, lambda _: 40]
    heard, steady = through_a_page(*(ways if is_on_the_way_in else ways[::-1])), through_a_page(ways[1], ways[1])
    (stall,) = heard.stalls
    assert (ms(stall.length), ms(heard.uncertainty - steady.uncertainty)) == pytest.approx((150, 150), abs=1)
    assert abs(replies_ms(heard)[1] - 500) <= ms(heard.uncertainty)


def test_a_stall_of_the_timecodes_whole_period_is_late_running_too():
    period_ms = PERIOD // MS
    heard = through_a_page(lambda _: 40, lambda at: 40 + period_ms * (at >= 2000), dropped_ms=range(2000, 3360))
    assert ms(max(stall.length for stall in heard.stalls)) > 1000


def test_webrtcs_jitter_buffer_is_taken_off_too():
    heard = through_a_page(
        lambda _: 40,
        lambda _: 40,
        reply_ms=500 + 70 + WEBRTC_DELAY_MS,
        buffer=lambda now_ms: {"delay_s": 0.07 * now_ms * MS, "lost": 0},
    )
    assert replies_ms(heard) == pytest.approx([500, 500], abs=1)


def test_sound_that_the_browser_or_the_network_lost_is_a_hole_and_no_silence():
    (hole,) = through_a_page(lambda _: 40, lambda _: 40, dropped_ms=range(2000, 2400)).playout.holes
    assert (ms(hole.start), ms(hole.length)) == pytest.approx((1885, 400), abs=45)
    lossy = through_a_page(lambda _: 40, lambda _: 40, buffer=lambda at: {"delay_s": 0, "lost": 60 * (at > 3000)})
    assert [ms(hole.length) for hole in lossy.playout.holes] == [1200]


@pytest.mark.parametrize("pace", [1, 0.995, 1.008])
def test_the_timecode_is_read_under_loud_speech_and_at_another_pace(pace):
    voice = speech("We have a room on Friday, with a view of the sea.", RATE)
    code = soxr.resample(timecode(0, 2 * len(voice)), RATE * pace, RATE)[: len(voice)]
    played = 0.9 * voice / np.abs(voice).max() + code
    starts = range(BLOCK, len(played) - BLOCK, 3 * BLOCK)
    found = [read_timecode(played[start : start + BLOCK], None) for start in starts]
    assert found == pytest.approx([start * pace % PERIOD for start in starts], abs=MS)


def test_no_timecode_is_read_into_noise():
    blocks = np.random.default_rng(1).normal(0, 1, (60, BLOCK)) * np.geomspace(1e-4, 0.5, 60)[:, None]
    assert {read_timecode(block, None) for block in blocks} == {None}
