"""How a call in a room ends. The SDKs are real, and their events are ours."""

import asyncio
import time
from types import SimpleNamespace

import pytest
from livekit import rtc
from pipecat.processors.frameworks.rtvi.models import ClientReadyData

from simulator.transports.rooms import daily_wire
from simulator.transports.rooms.livekit_shared_wire import SharedLiveKitWire
from simulator.transports.rooms.livekit_wire import LiveKitWire
from simulator.transports.rooms.roster import SharedRoom


def in_daily(name, microphone="playable"):
    return {"id": name, "info": {"userName": name}, "media": {"microphone": {"state": microphone}}}


@pytest.mark.parametrize(
    ("reason", "ending"),
    [("ROOM_DELETED", "agent_hung_up"), ("UNKNOWN_REASON", "connection_lost"), ("SERVER_SHUTDOWN", "connection_lost")],
)
def test_being_put_out_of_a_livekit_room_is_a_hang_up_only_if_the_reason_says_so(reason, ending):
    async def put_out():
        wire = LiveKitWire(16_000, sends_keys=True)
        wire._room.emit("disconnected", rtc.DisconnectReason.Value(reason))
        return wire.ending.reason

    assert asyncio.run(put_out()) == ending


@pytest.mark.parametrize(
    ("reason", "ending", "is_in_doubt"),
    [
        ("CLIENT_INITIATED", "agent_hung_up", False),
        ("PARTICIPANT_REMOVED", "agent_hung_up", False),
        (None, "agent_hung_up", True),
        ("ROOM_CLOSED", "agent_hung_up", True),
        ("SIGNAL_CLOSE", "connection_lost", False),
        ("CONNECTION_TIMEOUT", "connection_lost", False),
        ("AGENT_ERROR", "connection_lost", False),
    ],
)
def test_an_agent_that_leaves_a_livekit_room_has_surely_hung_up_only_with_a_reason(reason, ending, is_in_doubt):
    async def leave():
        wire = LiveKitWire(16_000, sends_keys=True)
        agent = SimpleNamespace(sid="PA_1", disconnect_reason=reason and rtc.DisconnectReason.Value(reason))
        wire._room.emit("participant_disconnected", agent)
        return wire.ending.reason, bool(wire.report.hang_up_doubt)

    assert asyncio.run(leave()) == (ending, is_in_doubt)


@pytest.mark.parametrize(
    ("reason", "ending"),
    [("CLIENT_INITIATED", None), (None, None), ("ROOM_DELETED", "agent_hung_up"), ("SIGNAL_CLOSE", "connection_lost")],
)
def test_an_agent_that_only_leaves_the_room_has_not_hung_up_on_a_phone(reason, ending):
    async def leave():
        wire = LiveKitWire(16_000, sends_keys=True, is_a_phone=True)
        wire._settled.set()
        agent = SimpleNamespace(sid="PA_1", disconnect_reason=reason and rtc.DisconnectReason.Value(reason))
        wire._room.emit("participant_disconnected", agent)
        return wire.ending and wire.ending.reason, "delete the room" in wire.report.hang_up_advice

    assert asyncio.run(leave()) == (ending, ending is None)


class ExistingLiveKitRoom:
    """Its agent is named "bot"."""

    def __init__(self):
        self.wire = SharedLiveKitWire(16_000, True, False, SharedRoom("bot"))
        self.wire._run = lambda work: work.close()
        self._room, self._present = self.wire._room, self.wire._room._remote_participants

    def join(self, name, kind="STANDARD", has_a_microphone=True):
        publication = SimpleNamespace(kind=rtc.TrackKind.KIND_AUDIO, name="microphone", muted=False)
        self._present[name] = SimpleNamespace(
            sid=name,
            identity=name,
            name="",
            kind=rtc.ParticipantKind.Value(f"PARTICIPANT_KIND_{kind}"),
            attributes={},
            track_publications={1: publication} if has_a_microphone else {},
            disconnect_reason=rtc.DisconnectReason.CLIENT_INITIATED,
        )
        if has_a_microphone:
            self._room.emit("track_subscribed", f"{name}'s track", publication, self._present[name])

    def leave(self, name):
        """Returns how the call has ended, if it has."""
        self._room.emit("participant_disconnected", self._present.pop(name))
        return self.wire.ending and self.wire.ending.reason


@pytest.mark.parametrize(("leaver", "ending"), [("ada", None), ("bot", "agent_hung_up")])
def test_in_an_existing_livekit_room_only_the_agent_is_recorded_and_only_it_can_hang_up(leaver, ending):
    async def call():
        room = ExistingLiveKitRoom()
        room.join("ada")
        room.join("bot")
        return room.leave(leaver), [note.text for _, note in room.wire.notes]

    assert asyncio.run(call()) == (ending, ["Recording bot."])


@pytest.mark.parametrize("has_a_microphone", [False, True])
def test_another_agent_that_was_there_first_does_not_hide_a_hang_up(has_a_microphone):
    async def call():
        room = ExistingLiveKitRoom()
        room.join("note-taker", "AGENT", has_a_microphone)
        room.wire._choose_voice()  # as it does on joining
        room.join("bot", "AGENT")
        return room.leave("bot")

    assert asyncio.run(call()) == "agent_hung_up"


def test_an_agent_that_comes_to_take_over_and_leaves_without_a_word_ends_the_call():
    async def call():
        room = ExistingLiveKitRoom()
        room.join("bot", "AGENT")
        room.join("next", "AGENT", has_a_microphone=False)
        return room.leave("bot"), room.leave("next")

    assert asyncio.run(call()) == (None, "agent_hung_up")


@pytest.mark.parametrize(
    ("state", "emitted", "is_in_doubt"), [("speaking", 0, True), ("speaking", 4800, False), ("thinking", 0, False)]
)
def test_an_agent_whose_speech_livekit_never_delivers_is_not_a_mute_one(state, emitted, is_in_doubt):
    async def doubts():
        wires = LiveKitWire(16_000, sends_keys=True), ExistingLiveKitRoom().wire
        for wire in wires:
            wire._room.emit("participant_attributes_changed", {"lk.agent.state": state}, None)
            wire._heard.on_totals(0, emitted, 0, jitter_s=0)
        return ["no audio arrived" in wire.report.doubt for wire in wires]

    assert asyncio.run(doubts()) == [is_in_doubt] * 2


def test_a_token_that_is_used_twice_is_no_hang_up():
    async def put_out():
        wire = LiveKitWire(16_000, sends_keys=True)
        wire._room.emit("disconnected", rtc.DisconnectReason.DUPLICATE_IDENTITY)
        return wire.ending.reason, "using this token" in wire.ending.detail

    assert asyncio.run(put_out()) == ("connection_lost", True)


def test_keys_that_an_agent_publishes_in_a_livekit_room_are_its_presses():
    async def pressed():
        wire, origin_ns = LiveKitWire(16_000, sends_keys=True), time.monotonic_ns() - 10**9
        for code, digit in ((2, "2"), (0, ""), (11, "#")):
            wire._room.emit("sip_dtmf_received", rtc.SipDTMF(code=code, digit=digit))
        wire.receive(origin_ns)
        return [(key, span.start >= 16_000) for key, span in wire.agent_keys]

    assert asyncio.run(pressed()) == [("2", True), ("#", True)]


def test_an_agent_that_livekit_has_lost_is_not_a_silent_one():
    async def reports():
        wire = LiveKitWire(16_000, sends_keys=True)
        agent, other, endings = object(), object(), []
        wire._voice, wire._voices = "track", {"track": agent}
        for who, quality in ((other, "QUALITY_LOST"), (agent, "QUALITY_POOR"), (agent, "QUALITY_LOST")):
            wire._room.emit("connection_quality_changed", who, rtc.ConnectionQuality[quality])
            endings.append(wire.ending and wire.ending.reason)
        return endings

    assert asyncio.run(reports()) == [None, None, "connection_lost"]


@pytest.fixture
def in_a_daily_room(monkeypatch):
    """Gives the wire after these events, and our own leaving."""
    client = SimpleNamespace(set_audio_renderer=lambda *_: None)
    client.leave = lambda completion: completion(None)
    unconnected = SimpleNamespace(
        Daily=SimpleNamespace(init=lambda: None),
        CallClient=lambda event_handler: client,
        CustomAudioSource=lambda *_: None,
        CustomAudioTrack=lambda _: None,
    )
    monkeypatch.setattr(daily_wire, "daily", unconnected)

    async def call(events, room):
        wire = daily_wire.DailyWire(16_000, room)
        wire.told = []
        client.send_app_message = lambda message, to: wire.told.append((message["type"], to))
        for event, *values in [("on_participant_joined", in_daily("bot")), *events]:
            getattr(wire._events, event)(*values)
        await asyncio.sleep(0)
        wire.close()
        return wire

    return lambda *events, **room: asyncio.run(call(events, SharedRoom(**room)))


def test_a_bot_that_we_did_not_start_is_told_the_calls_id_as_pipecat_reads_it(in_a_daily_room):
    ids = {"X-Ringtest-Call": "call-1"}
    (ready,) = in_a_daily_room(call_ids=ids)._rtvi.opening()
    assert ClientReadyData(**ready["data"]).about.platform_details == ids


@pytest.mark.parametrize("has_our_bot", [False, True])
def test_only_a_bot_that_we_started_is_told_to_stop(in_a_daily_room, has_our_bot):
    assert in_a_daily_room(has_our_bot=has_our_bot).told == [("disconnect-bot", "bot")] * has_our_bot


@pytest.mark.parametrize(
    ("other", "room", "doubt"),
    [
        (in_daily("ada", "off"), {}, ""),
        (in_daily("ada"), {}, "More than one"),
        (in_daily("ada"), {"agent_identity": "bot"}, ""),
        (in_daily("ringtest"), {"agent_identity": "bot"}, "Another ringtest"),
    ],
)
def test_others_in_a_daily_room_are_not_taken_for_the_bot(in_a_daily_room, other, room, doubt):
    goodbye = ("on_app_message", {"type": "signalling", "message": {"type": "peerLeft"}}, other["id"])
    wire = in_a_daily_room(("on_participant_joined", other), goodbye, **room)
    assert (wire.ending, wire.report.doubt[: len(doubt) or None]) == (None, doubt)


@pytest.mark.parametrize("says_goodbye", [False, True])
def test_a_bot_that_leaves_a_daily_room_may_have_crashed_unless_it_says_goodbye(in_a_daily_room, says_goodbye):
    goodbye = ("on_app_message", {"type": "signalling", "message": {"type": "peerLeft"}}, "bot")
    wire = in_a_daily_room(*[goodbye] * says_goodbye, ("on_participant_left", {"id": "bot"}, "leftCall"))
    assert (wire.ending.reason, bool(wire.report.hang_up_doubt)) == ("agent_hung_up", not says_goodbye)


@pytest.mark.parametrize(("states", "is_lost"), [(["interrupted"], True), (["interrupted", "playable"], False)])
def test_a_bot_whose_audio_stays_interrupted_is_not_a_silent_one(in_a_daily_room, states, is_lost):
    updates = [("on_participant_updated", in_daily("bot", each)) for each in states]
    assert bool(in_a_daily_room(*updates).ending) == is_lost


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
def test_a_broken_link_to_daily_is_not_a_silent_bot_or_a_hang_up(in_a_daily_room, event, values, ending):
    wire = in_a_daily_room((event, *values))
    assert (wire.ending and wire.ending.reason) == ending


@pytest.mark.parametrize(
    ("sender", "attributes", "text", "kinds", "has_a_gap"),
    [
        ("caller", {"lk.transcription_final": "true"}, "Hello.", ["caller_transcript"], False),
        ("caller", {"lk.transcription_final": "false"}, "Hel", [], False),
        ("caller", {"lk.transcription_final": "true"}, None, [], True),
        ("agent", {"lk.transcribed_track_id": "TR_ours"}, "Hello.", ["caller_transcript"], False),
        ("agent", {"lk.transcription_final": "false"}, "Hello.", ["agent_transcript"], False),
    ],
)
def test_only_a_final_transcript_of_the_caller_is_what_a_livekit_agent_heard(
    sender, attributes, text, kinds, has_a_gap
):
    async def read_all():
        if text is None:
            raise ConnectionError
        return text

    async def transcribed():
        wire = LiveKitWire(16_000, sends_keys=True)
        wire._room._local_participant = SimpleNamespace(identity="caller", track_publications={"TR_ours": None})
        await wire._note_transcript(
            SimpleNamespace(info=SimpleNamespace(attributes=attributes), read_all=read_all), sender
        )
        return [note.kind for _, note in wire.notes], bool(wire.transcript_gap)

    assert asyncio.run(transcribed()) == (kinds, has_a_gap)


@pytest.mark.parametrize(
    ("message", "reason"),
    [("Failed to fetch room information: GET failed: client error (Connect)", "unreachable"), ("expired", "rejected")],
)
def test_a_daily_room_that_was_never_joined_is_no_lost_connection(in_a_daily_room, message, reason):
    wire = in_a_daily_room(("on_error", message), agent_identity="one who is not there")
    assert (wire.ending.reason, in_a_daily_room(("on_error", message)).ending.reason) == (reason, "connection_lost")
