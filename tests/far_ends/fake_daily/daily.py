"""Stands in for daily-python, which joins only Daily's own servers. Its room is a WebSocket."""

import json
import os
import threading
from contextlib import suppress
from types import SimpleNamespace

from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus
from websockets.sync.client import connect

AudioData = SimpleNamespace
BOT = {"id": "bot", "info": {"userName": "Bot", "isLocal": False}, "media": {"microphone": {"state": "playable"}}}
_joined = SimpleNamespace(room=None)


class Daily:
    init = staticmethod(lambda: None)


class EventHandler:
    pass


class CustomAudioSource:
    def __init__(self, sample_rate, channels):
        pass

    def write_frames(self, frame, completion):
        with suppress(ConnectionClosed):
            _joined.room.send(frame)


class CustomAudioTrack:
    id = "track-1"

    def __init__(self, audio_source):
        pass


class CallClient:
    def __init__(self, event_handler):
        self._events = event_handler

    def update_subscription_profiles(self, profile_settings):
        pass

    def set_user_name(self, user_name):
        pass

    def join(self, meeting_url, meeting_token, client_settings, completion):
        threading.Thread(target=self._stay_in, args=[meeting_url, meeting_token, completion], daemon=True).start()

    def set_audio_renderer(self, participant_id, callback, audio_source, sample_rate):
        self._render = callback

    def send_app_message(self, message, participant_id):
        with suppress(ConnectionClosed):
            _joined.room.send(json.dumps(message))

    def leave(self, completion):
        threading.Thread(target=lambda: (_joined.room and _joined.room.close(), completion(None))).start()

    def _stay_in(self, url, token, on_join):
        headers = {"Authorization": f"Bearer {token}"}
        try:
            room = connect(url.replace("http", "ws", 1), additional_headers=headers, proxy=None, compression=None)
        except InvalidStatus as refusal:
            on_join(None, f"status {refusal.response.status_code}")
            return
        with room as _joined.room:
            on_join({}, None)
            self._events.on_participant_joined(BOT)
            try:
                while True:
                    self._take(_joined.room.recv())
            except ConnectionClosedOK:
                self._events.on_participant_left({"id": "bot"}, "leftCall")
            except ConnectionClosed:
                self._events.on_error("the connection was lost")

    def _take(self, message):
        if isinstance(message, bytes):
            self._render("bot", AudioData(audio_frames=message), "microphone")
        elif message == "{not JSON":
            os.abort()
        else:
            self._events.on_app_message(json.loads(message), "bot")
