"""How a call in a room ends. The SDKs are real, and their events are ours."""

import asyncio
from types import SimpleNamespace

import pytest
from livekit import rtc

from simulator.transports.rooms import daily_wire
from simulator.transports.rooms.livekit import LiveKitSettings
from simulator.transports.rooms.livekit_wire import LiveKitWire


@pytest.mark.parametrize(
    ("reason", "ending"),
    [("ROOM_DELETED", "agent_hung_up"), ("UNKNOWN_REASON", "connection_lost"), ("SERVER_SHUTDOWN", "connection_lost")],
)
def test_being_put_out_of_a_livekit_room_is_a_hang_up_only_if_the_reason_says_so(reason, ending):
    async def put_out():
        wire = LiveKitWire(LiveKitSettings("ws://127.0.0.1:9", "", 1, sends_keys=True), 16_000)
        wire._room.emit("disconnected", rtc.DisconnectReason.Value(reason))
        return wire.ending.reason

    assert asyncio.run(put_out()) == ending


@pytest.mark.parametrize(
    ("event", "values", "ending"),
    [
        ("on_network_connection_status_updated", [{"connection": "recvTransport", "event": "connected"}], None),
        (
            "on_network_connection_status_updated",
            [{"connection": "recvTransport", "event": "interrupted"}],
            "connection_lost",
        ),
        ("on_call_state_updated", ["joined"], None),
        ("on_call_state_updated", ["left"], "connection_lost"),
        ("on_participant_left", [{"id": "bot"}, "leftCall"], "agent_hung_up"),
        ("on_participant_left", [{"id": "bot"}, "hidden"], "connection_lost"),
        ("on_participant_left", [{"id": "observer"}, "hidden"], None),
    ],
)
def test_a_broken_link_to_daily_is_not_a_silent_bot_or_a_hang_up(monkeypatch, event, values, ending):
    client = SimpleNamespace(set_audio_renderer=lambda *_: None)
    unconnected = SimpleNamespace(
        Daily=SimpleNamespace(init=lambda: None),
        CallClient=lambda event_handler: client,
        CustomAudioSource=lambda *_: None,
        CustomAudioTrack=lambda _: None,
    )
    monkeypatch.setattr(daily_wire, "daily", unconnected)

    async def call():
        wire = daily_wire.DailyWire(16_000)
        wire._events.on_participant_joined({"id": "bot"})
        getattr(wire._events, event)(*values)
        await asyncio.sleep(0)
        return wire.ending and wire.ending.reason

    assert asyncio.run(call()) == ending
