"""News of a stand-in, as the collector sends it to a media process."""

import numpy as np
import pytest

from simulator.audio.codecs.files import read_recording
from simulator.engine.messages import ToolNews
from simulator.transports.tool_log import LoggedTool, ToolStarted
from tests.support import virtual
from tests.support.virtual import MS, SAY, VirtualWire, behaviour_of, place_call


@pytest.fixture
def place(tmp_path, monkeypatch):
    monkeypatch.setattr(virtual, "WireUpdate", ToolNews)

    def place(start_ms, after_ms):
        cue = {"interrupt": "Cancel that.", "from": {"tool": "book"}, "after": f"{after_ms}ms"}
        news = {start_ms: LoggedTool(ToolStarted("stand_in", "1", "book"), start_ms * MS)}
        agent = behaviour_of(faults=["no-greeting"], response_ms=2000)
        call = place_call(tmp_path / str(start_ms), [SAY, cue], agent, greeting="none", news=news)
        return call.tape.spoken[1].span.start * 1000 / call.tape.rate, read_recording(call.folder / "recording.wav")[0]

    return place


def test_a_cue_with_no_delay_is_in_the_very_next_frame_and_is_whole(place):
    start_ms, recording = place(2405, 0)
    planned_start_ms, planned = place(2220, 200)
    assert start_ms == planned_start_ms == 2420
    assert np.array_equal(recording, planned)


def test_a_codec_with_state_is_given_no_frame_twice(place, monkeypatch):
    packed, sent = [], []
    send = VirtualWire.send
    monkeypatch.setattr(VirtualWire, "pack", lambda _, payload: packed.append(bytearray(payload)) or packed[-1])
    monkeypatch.setattr(VirtualWire, "send", lambda wire, *frame: sent.append(frame[0]) or send(wire, *frame))
    assert place(2405, 0)[0] == 2440
    assert sent == packed
