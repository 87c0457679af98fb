"""The reference agent behind any far end, the ways in which that end can misbehave, and what it saw."""

import asyncio
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from aiohttp import web

from simulator.agent.behaviour import Behaviour
from simulator.agent.settings import Fault
from simulator.agent.voice import render_clips
from simulator.agent.webrtc_call import WebRtcCall
from simulator.agent.websocket_call import WebSocketCall
from simulator.runs.execute.calibration import AGENT
from tests.support.sound import keys_in

KEY = "hush-key-0123456789-0123456789-0123"
TOKEN = "hush-token-of-this-call"
RATES = (8000, 16_000, 24_000, 44_100)
TROUBLE_AFTER_S = 1
# Each has a port.
SIP_CASES = ("healthy", "tones", "hangs-up", "cancelled", "refused", "limited", "absent", "killed", "media-killed")

LINES = defaultdict(list)


@cache
def clips(rate):
    return render_clips(AGENT, rate)


class Listening(Behaviour):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.heard = [np.zeros(0, np.int16)]

    def exchange(self, heard):
        self.heard.append(heard)
        return super().exchange(heard)


class Line:
    """`case` is how it behaves: any name that is not looked for here is a healthy agent."""

    def __init__(self, row, case):
        self.case = case
        self.seen = {"hung_up": False}
        self.settings = replace(
            AGENT, faults=frozenset([Fault.HANGS_UP_EARLY] if case in ("hangs-up", "fails", "transfers") else [])
        )
        self.behaviour = None
        LINES[f"{row}/{case}"].append(self)

    @classmethod
    def of(cls, request):
        """The last call under this request's path."""
        return LINES["{row}/{case}".format(**request.match_info)][-1]

    @classmethod
    def new(cls, request):
        return cls(request.match_info["row"], request.match_info["case"])

    def report(self):
        if not self.behaviour:
            return self.seen
        tones = keys_in(np.concatenate(self.behaviour.heard), self.behaviour.clips.rate)
        return self.seen | {"keys_as_events": self.behaviour.keys, "keys_as_tones": tones}

    def answer(self, rate):
        self.behaviour = Listening(self.settings, clips(rate))
        return self.behaviour

    def make_trouble(self, **by_case):
        async def later():
            await asyncio.sleep(TROUBLE_AFTER_S)
            if asyncio.iscoroutine(result := by_case[self.case]()):
                await result

        if self.case in by_case:
            self._trouble = asyncio.create_task(later())

    async def converse(self, socket, side, *, abort, sends_ahead=False, garble=None):
        """Returns whether the agent is the one to hang up."""
        self.make_trouble(dropped=abort, garbled=garble or (lambda: socket.send_str("{not JSON")))
        settings = replace(self.settings, sends_ahead=sends_ahead)
        await WebSocketCall(socket, side, settings, self.answer(side.rate)).converse()
        return self.behaviour.wants_to_hang_up

    async def take_socket(self, request, side, *, goodbye=None, **options):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if await self.converse(socket, side, abort=request.transport.abort, **options):
            if goodbye:
                await socket.send_json(goodbye)
            await socket.close()
        elif not getattr(side, "expects_a_goodbye", False):
            self.seen["hung_up"] = socket.close_code == 1000
        self.seen["closed"] = True
        return socket

    async def take_offer(self, offer, *, hangs_up_by_closing=True):
        call = WebRtcCall("127.0.0.1", self.answer(16_000))
        if self.case == "empty":
            self.behaviour.sends_audio = False
            call.peer.connection.remove_all_listeners("datachannel")
        answer = await call.answer_to(offer)

        def garble():
            call._encoder.encode = lambda _: b"\xff\xff\xff"

        async def converse():
            await call.converse()
            self.seen["hung_up"] |= hangs_up_by_closing

        self.make_trouble(dropped=call.peer._ice.close, garbled=garble)
        if self.case == "no-path":
            await call.peer.close()
        self._conversing = asyncio.create_task(converse())
        return answer


def require(is_met, what):
    """As a vendor does, it refuses a request that is not as its SDK would send it."""
    if not is_met:
        raise web.HTTPBadRequest(text=f"wrong {what}")
