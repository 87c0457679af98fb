"""A SIP agent with exact timing, cheap enough for hundreds of calls. It hears by level alone, on PCMU's bytes."""

import argparse
import asyncio
import gc
import select
import socket
import struct
from functools import partial

import numpy as np

from simulator.agent.settings import AgentSettings
from simulator.agent.voice import render_clips
from simulator.audio.codecs.g711 import PCMU, RATE
from simulator.audio.dsp.levels import active_level_db, gain, level_db
from simulator.audio.samples import samples_in, to_pcm, to_signal
from simulator.logs import configure_logging
from simulator.processes import ask_for_real_time_priority, raise_open_file_limit
from simulator.runs.execute.calibration import AGENT
from simulator.speech import sounds
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.ports import open_media_sockets
from simulator.transports.sip.protocol.events import Ended, SipEvent
from simulator.transports.sip.protocol.hops import Hop, host_and_port
from simulator.transports.sip.protocol.incoming import IncomingCall
from simulator.transports.sip.protocol.messages import Account
from simulator.transports.sip.protocol.negotiation import Negotiation

_FRAME = 160
_RESPONSE, _STOP, _GREETING_DELAY = (samples_in(ms, RATE) for ms in (AGENT.response_ms, AGENT.stop_ms, 500))
_TIMESTAMP = struct.Struct("!I")
_AMBIENCE_DB = -20  # against the voice
_AUDIBLE, _AUDIBLE_IN_NOISE = 16, 1000


class _Voice:
    def __init__(self, *, has_ambience: bool) -> None:
        clips = render_clips(AgentSettings(), RATE)
        said = [to_signal(each) for each in (clips.greeting, *clips.replies)]
        bed = np.zeros(10 * RATE, np.float32)
        if has_ambience:
            bed = sounds.bed("office", RATE).signal
            bed = bed * gain(active_level_db(said[1], RATE) + _AMBIENCE_DB - level_db(bed))
        self.greeting, *self.replies = (PCMU.encode(to_pcm(each + bed[: len(each)])).tobytes() for each in said)
        self.bed = PCMU.encode(to_pcm(bed[: len(bed) // _FRAME * _FRAME])).tobytes()
        levels = np.abs(PCMU.decode(bytes(range(256))).astype(int))
        self.is_audible = (levels > (_AUDIBLE_IN_NOISE if has_ambience else _AUDIBLE)).tobytes()


class _Call:
    """It answers each frame with one frame, under the caller's own header, so its times are exact on its own count."""

    def __init__(self, media: socket.socket, voice: _Voice) -> None:
        self.socket, self._voice = media, voice
        self._first_timestamp: int | None = None
        self._speech, self._start, self._end = voice.greeting, _GREETING_DELAY, _GREETING_DELAY + len(voice.greeting)
        self._line_end, self._is_owed, self._replies = 0, False, 0

    def exchange(self) -> None:
        packet, caller = self.socket.recvfrom(400)
        (timestamp,) = _TIMESTAMP.unpack_from(packet, 4)
        if self._first_timestamp is None:
            self._first_timestamp = timestamp
        now, voice = (timestamp - self._first_timestamp) & 0xFFFF_FFFF, self._voice
        heard = packet[12:].translate(voice.is_audible)
        if (last := heard.rfind(1)) >= 0:
            if not self._is_owed:
                self._end = min(self._end, now + heard.find(1) + _STOP)
            self._line_end, self._is_owed = now + last + 1, True
        elif self._is_owed and now + _FRAME > self._line_end + _RESPONSE:
            self._is_owed, self._replies = False, self._replies + 1
            self._speech, self._start = voice.replies[self._replies % 2], self._line_end + _RESPONSE
            self._end = self._start + len(self._speech)
        if self._start <= now <= self._end - _FRAME:
            frame = self._speech[now - self._start : now - self._start + _FRAME]
        else:
            frame = voice.bed[now % len(voice.bed) : now % len(voice.bed) + _FRAME]
            if (start := max(now, self._start)) < (end := min(now + _FRAME, self._end)):
                frame = (
                    frame[: start - now] + self._speech[start - self._start : end - self._start] + frame[end - now :]
                )
        self.socket.sendto(packet[:12] + frame, caller)


class _Server:
    def __init__(self, voice: _Voice) -> None:
        self._voice, self._calls, self._media = voice, dict[int, _Call](), select.epoll()
        self._endpoint = SipEndpoint(("127.0.0.1", 0), account_for=self._account_for, on_incoming=self._answer)
        self.url = f"sip:agent@{host_and_port(self._endpoint.address)}"
        asyncio.get_running_loop().add_reader(self._media, self._exchange)

    def _account_for(self, _: Hop) -> Account:
        return Account(Hop("udp", *self._endpoint.address), f"<{self.url}>")

    def _answer(self, call: IncomingCall) -> None:
        media, rtcp = open_media_sockets("127.0.0.1")
        rtcp.close()
        self._calls[media.fileno()] = _Call(media, self._voice)
        self._media.register(media, select.EPOLLIN)
        self._endpoint.watchers[call.id] = partial(self._on_event, media)
        with self._endpoint.user_agent():
            call.answer(Negotiation(media.getsockname()[:2], ["PCMU"], "off"))

    def _on_event(self, media: socket.socket, event: SipEvent) -> None:
        if isinstance(event, Ended) and self._calls.pop(media.fileno(), None):
            media.close()

    def _exchange(self) -> None:
        for _ in range(20):  # the event loop's own turn costs more than a frame does
            if not (ready := self._media.poll(0)):
                return
            for descriptor, _ in ready:
                self._calls[descriptor].exchange()


async def _serve(voice: _Voice) -> None:
    server = _Server(voice)
    gc.freeze()
    ask_for_real_time_priority()
    print(server.url, flush=True)
    await asyncio.Event().wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ambience", action="store_true")
    configure_logging(verbose=False)
    raise_open_file_limit()
    asyncio.run(_serve(_Voice(has_ambience=parser.parse_args().ambience)))


if __name__ == "__main__":
    main()
