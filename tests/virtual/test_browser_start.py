"""When a call to a web page begins."""

import numpy as np
import pytest

from simulator.audio.samples import FRAME_NS, to_pcm
from simulator.transports.browser.relay import PageState
from simulator.transports.browser.wire import BrowserWire
from tests.support.sound import silence, speech, tone

RATE, SECOND_NS = 16_000, 1_000_000_000
CLICKED_NS = 100 * SECOND_NS


def notes(seconds, *chords):
    return np.concatenate([sum(tone(seconds, hz, 0.1, RATE) for hz in chord) for chord in chords])


SOUNDS = {
    "chime": lambda: notes(0.2, (523, 1046), (659, 1318), (784, 1568)),
    "ringing": lambda: notes(2, (440, 480)),
    "greeting": lambda: speech("Hello there.", RATE),
}


def began_s(sound, link, kind=None, up_s=None, shown_s=None):
    """The page plays the sound from a second after the click. Times count from the click."""
    wire = BrowserWire(RATE)
    wire._heard.round_trip.delays.append((0, 0))
    wire._state, wire._asked_ns = PageState(listens=True, link=link, link_kind=kind), CLICKED_NS
    wire._link_since_ns = up_s and CLICKED_NS + up_s * SECOND_NS
    played = to_pcm(np.concatenate([silence(1, RATE), SOUNDS[sound]()]))
    for tick in range(len(played) // 320):
        wire._heard.first_speech.add(played[tick * 320 :][:320], CLICKED_NS + tick * FRAME_NS)
    began_ns = wire._began_ns(shown_s and CLICKED_NS + shown_s * SECOND_NS)
    return began_ns and (began_ns - CLICKED_NS) / SECOND_NS


@pytest.mark.parametrize("sound", ["chime", "ringing"])
def test_the_pages_own_tones_are_no_answer(sound):
    assert began_s(sound, "none") is None
    assert began_s(sound, "up", "a WebSocket", up_s=4) == 4
    assert began_s(sound, "up", "a WebSocket", up_s=4, shown_s=6) == 6


def test_a_greeting_that_comes_before_the_page_streams_is_part_of_the_call():
    assert began_s("greeting", "none") == 0
    assert began_s("greeting", "up", "a WebSocket", up_s=4, shown_s=6) == 0
    assert began_s("greeting", "up", "a WebSocket", up_s=0.5) == 0.5


def test_speech_before_webrtc_is_up_is_the_pages_own():
    assert began_s("greeting", "connecting") is None
    assert began_s("greeting", "up", "WebRTC", up_s=4) == 4
