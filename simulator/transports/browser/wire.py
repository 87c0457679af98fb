"""A call to a web page, inside a media process of its own."""

import asyncio
import math
import time
from typing import Self

import numpy as np

from simulator.audio.samples import FRAME_MS, FRAME_NS, Pcm, Samples, samples_in
from simulator.spec.targets.browser import BrowserTarget
from simulator.tape.tape import Ending, Note
from simulator.transports.base import CallFailed, Wire
from simulator.transports.browser import elements
from simulator.transports.browser.chromium import Chromium
from simulator.transports.browser.heard import PageAudio
from simulator.transports.browser.relay import PageRelay, PageState

_SECOND_NS = 1_000_000_000
_QUIET_BEFORE_AN_END_NS = _SECOND_NS // 2  # a page may play out a goodbye, or connect again
_RELEASED_FOR_NS = 2 * _SECOND_NS  # a page lets go of the microphone for a moment to change it
_DEAF_AFTER_NS = 2 * _SECOND_NS

_OWN_VOICE = Ending("simulator_error", "The page speaks with the browser's speech synthesis, which cannot be recorded.")
_DEAF = Ending("simulator_error", "Chromium stopped passing audio. Use a less busy machine.")


class BrowserWire(Wire):
    is_stream = True

    def __init__(self, rate: int) -> None:
        self._heard = PageAudio(rate)
        super().__init__(self._heard.playout)
        self.late_frames = self._heard.stalls
        self._rate = rate
        self._relay = PageRelay(self._on_played, self._on_state)
        self._state = PageState()
        self._link_since_ns: int | None = None
        self._listened_ns: int | None = None  # when the page last had the microphone
        self._asked_ns = 0  # when it first had the microphone, or was last clicked
        self._is_up_ns = 0  # when its connection was last up

    async def answered(self, target: BrowserTarget, headers: dict[str, str]) -> Self:
        """Raises CallFailed. Meanwhile the microphone is silent, so the timecode goes round before the call."""
        self._chromium = Chromium(target, self._relay, self.end)
        starting = asyncio.create_task(self._start_the_call(target, headers))
        try:
            due_ns = time.monotonic_ns()
            while not (starting.done() or self.ending):
                self.send(bytes(2 * samples_in(FRAME_MS, self._rate)), 0)
                due_ns = max(due_ns + FRAME_NS, time.monotonic_ns() - FRAME_NS)
                await asyncio.sleep((due_ns - time.monotonic_ns()) / 1e9)  # so the tick goes on at the same pace
            if self.ending:
                raise CallFailed(self.ending)
            self.answered_ns = starting.result()
            self._heard.begin(self.answered_ns)
        except BaseException:
            starting.cancel()
            self._closing = asyncio.create_task(self._close(starting))
            raise
        return self

    def send(self, payload: bytes, position: Samples) -> None:
        self._relay.send(*self._heard.round_trip.microphone(np.frombuffer(payload, "<i2"), time.monotonic_ns()))

    def receive(self, origin_ns: int) -> None:
        self._heard.place(origin_ns)
        self.lag, self.uncertainty = self._heard.lag, self._heard.uncertainty
        if not self.ending and (ending := self._ending(time.monotonic_ns())):
            if ending.reason == "agent_hung_up":
                self.hang_up_doubt = "a page does not show whether its agent left or crashed"
            self.end(ending)

    def close(self) -> None:
        if self._state.link == "broken":
            self.end(self._broken)
        self.note(Note("connection", self._heard.summary(self._state.link_kind)))
        self._closing = asyncio.create_task(self._close())

    async def _close(self, *tasks: asyncio.Task[int]) -> None:
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._chromium.close()
        await self._relay.close()

    async def _start_the_call(self, target: BrowserTarget, headers: dict[str, str]) -> int:
        """Returns when the call began."""
        await self._relay.start()
        await self._chromium.start()
        await self._chromium.open(headers)
        try:
            return await self._click_through(target)
        except CallFailed as failure:
            raise CallFailed(self._chromium.explained(failure.ending)) from None

    async def _click_through(self, target: BrowserTarget) -> int:
        page, timeout_s = self._chromium.page, target.ring_timeout_s
        for step in target.click:
            await elements.click(page, step, timeout_s, before=self._on_click)
        if target.wait_for:
            await elements.find(page, target.wait_for, timeout_s)
        shown_ns = time.monotonic_ns()
        while time.monotonic_ns() - shown_ns < timeout_s * _SECOND_NS:
            if began_ns := self._began_ns(shown_ns if target.wait_for else None):
                return began_ns
            await asyncio.sleep(FRAME_MS / 1000)
        raise CallFailed(await self._why_unanswered(target))

    def _on_click(self) -> None:
        self._heard.forget()
        self._asked_ns = time.monotonic_ns()

    def _began_ns(self, shown_ns: int | None) -> int | None:
        """`shown_ns` is when the page said that the call was up. Speech while WebRTC connects is the page's own."""
        if not (self._state.listens and self._heard.is_measured):
            return None
        spoke_ns = None if self._state.link == "connecting" else self._heard.first_speech.at_ns
        if shown_ns and not spoke_ns:
            return shown_ns
        # An agent may greet before its page streams, or with no connection to be seen.
        is_ahead = spoke_ns and self._state.link_kind != "WebRTC" and spoke_ns < (self._link_since_ns or math.inf)
        if is_ahead:
            return self._asked_ns
        return self._link_since_ns and max(self._link_since_ns, self._asked_ns)

    async def _why_unanswered(self, target: BrowserTarget) -> Ending:
        within = f"within {target.ring_timeout_s:g} s"
        if not self._listened_ns:
            buttons = await elements.buttons_on(self._chromium.page)
            why = (
                f'The page did not ask for the microphone {within}. List what starts the call under "click". {buttons}'
            )
        elif not self._state.listens:
            why = "The page let go of the microphone before any agent came."
        elif not self._heard.is_measured:
            return _DEAF
        elif self._state.link == "connecting":
            why = f"No audio came over the page's WebRTC {within}. Either it did not connect, or no agent joined it."
        else:
            advice = 'If the agent waits for the caller, give "wait_for" what the page shows when it is ready.'
            why = f"The page took the microphone, and no agent came {within}. {advice}"
        return Ending("no_answer", why)

    def _on_played(self, piece: Pcm, now_ns: int) -> None:
        if not self.ending:
            self._heard.add(piece, now_ns)

    def _on_state(self, state: PageState) -> None:
        now_ns, self._state = time.monotonic_ns(), state
        if state.listens:
            self._asked_ns = self._asked_ns if self._listened_ns else now_ns
            self._listened_ns = now_ns
        if state.link == "up":
            self._is_up_ns = now_ns
            self._link_since_ns = self._link_since_ns or now_ns - round(state.link_age_ms * 1e6)
        if state.buffer:
            self.is_opus = True
            self._heard.on_buffer(state.buffer)
        if state.uses_own_voice:
            self.end(_OWN_VOICE)

    @property
    def _broken(self) -> Ending:
        return Ending("connection_lost", f"The page's connection to the agent, over {self._state.link_kind}, broke.")

    def _ending(self, now_ns: int) -> Ending | None:
        if not self._relay.has_microphone:
            return Ending("agent_hung_up", "The page went to another address.")
        if now_ns - self._heard.last_read_ns > _DEAF_AFTER_NS:
            return _DEAF
        if now_ns - max(self._heard.last_sound_ns, self._is_up_ns) < _QUIET_BEFORE_AN_END_NS:
            return None
        if self._state.link in ("closed", "broken"):
            return self._broken if self._state.link == "broken" else Ending("agent_hung_up")
        if (
            self._state.link != "up"
            and not self._state.listens
            and now_ns - (self._listened_ns or 0) > _RELEASED_FOR_NS
        ):
            return Ending("connection_lost", "The page let go of the microphone, and did not show why.")
        return None
