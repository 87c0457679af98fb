"""The batched tick: all the calls of one sample rate advance together, a frame at a time.

Each frame is prepared a tick ahead, so that only sending is left for its deadline.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from simulator.audio.dsp.dtmf import find_presses
from simulator.audio.dsp.tones import find_tones
from simulator.audio.samples import FRAME_MS, Samples, Signal, samples_in, to_signal
from simulator.audio.vad.live import LiveVad, Onset
from simulator.caller.playout import QueueOverflow
from simulator.caller.questions import PolicyRequest
from simulator.caller.turn_taking import Play
from simulator.engine.live_call import LiveCall
from simulator.engine.messages import CallProgress, Finished, Heard, Report
from simulator.tape.tape import Ending

_LISTENING_LAG_FRAMES = 1  # a late packet has this long, and its own length, to arrive before it is heard
_SPOOL_EVERY_FRAMES = 25
_KEPT_FRAMES = 80  # enough to look back for an echo
_QUIETEST_TONE = 0.005


class Outlet(Protocol):
    """Takes slow work and messages off the tick. Both are handled in the order of the calls."""

    def defer(self, work: Callable[[], None]) -> None: ...

    def report(self, message: Report) -> None: ...


class CallBatch:
    def __init__(self, rate: int, outlet: Outlet) -> None:
        self.calls: list[LiveCall] = []
        self._frame = samples_in(FRAME_MS, rate)
        self._outlet = outlet
        self._vad = LiveVad(rate, self)

    def add(self, call: LiveCall) -> None:
        self.calls.append(call)
        self._vad.add(judges_endings=call.judges_endings, is_opus=call.wire.is_opus)
        call.prepare_frame()
        self._outlet.report(CallProgress(call.id, None))

    def advance(self) -> None:
        self._listen()
        frame, has_an_ending = self._frame, False
        for row, call in enumerate(self.calls):
            call.position += frame
            if call.caller.wake_at < call.position + frame or call.wire.ending or call.recorder.error:
                self._follow_orders(call)
            if call.ending:
                has_an_ending = True
                continue
            call.prepare_frame()
            if call.position - call.said.start >= (_KEPT_FRAMES + _SPOOL_EVERY_FRAMES) * frame:
                if call.caller.listens_for_ringback:
                    self._listen_for_tones(row, call)
                if call.caller.listens_for_keys:
                    self._listen_for_keys(row, call)
                self._spool(call, call.position - _KEPT_FRAMES * frame, last=False)
                call.wire.playout.floor_power = self._vad.floor_power(row)
        if has_an_ending:
            self.finish_ended_calls()

    def act_at_once(self, call: LiveCall) -> None:
        """Lets the caller begin in the frame that is about to be sent, which saves a cue 20 ms."""
        if call.can_redo_frame and call.caller.wake_at < call.position + self._frame:
            last_line_end = call.mixer.last_line_end
            self._follow_orders(call)
            if call.mixer.last_line_end != last_line_end:
                call.redo_frame()

    def finish_ended_calls(self) -> None:
        for row in reversed(range(len(self.calls))):
            if ending := self.calls[row].ending:
                self._vad.remove(row)
                self._finish(self.calls.pop(row), ending)

    def _listen(self) -> None:
        frames, frame = [], self._frame
        for call in self.calls:
            wire = call.wire
            try:
                wire.receive(call.origin_ns)
            except QueueOverflow as error:
                call.ending = Ending("connection_lost", f"The call was dropped: {error}.")
            if wire.agent_keys:
                call.caller.on_agent_keys(wire.agent_keys)
            while wire.tools.changed:
                call.follow_tool(wire.tools.changed.popleft())
            if wire.agent_is_busy != call.caller.agent_is_busy:
                call.caller.on_agent_state(is_busy=wire.agent_is_busy)
            if wire.is_held:  # music or an announcement is no reply
                frames.append(np.zeros(frame, np.int16))
            else:
                frames.append(wire.heard(self._heard_until(call) - frame, frame))
        heard = np.concatenate(frames).reshape(-1, frame)
        for edge in self._vad.hear(to_signal(heard)):
            call = self.calls[edge.row]
            moment = max(0, self._heard_until(call) - edge.ago)
            if isinstance(edge, Onset):
                call.caller.on_agent_onset(moment, edge.uncertainty)
            else:
                call.caller.on_agent_offset(moment, edge.ending)

    def _listen_for_tones(self, row: int, call: LiveCall) -> None:
        """Runs only before the caller's first line, and between phrases, since it costs many frames' time."""
        length = (_KEPT_FRAMES - _SPOOL_EVERY_FRAMES) * self._frame
        heard, start = self.heard(row, length), self._heard_until(call) - length
        if np.abs(heard).max() > _QUIETEST_TONE and (tones := find_tones(heard, call.rate)):
            call.caller.on_tones([each._replace(start=start + each.start, end=start + each.end) for each in tones])

    def _listen_for_keys(self, row: int, call: LiveCall) -> None:
        length = (_KEPT_FRAMES - _SPOOL_EVERY_FRAMES) * self._frame
        heard, start = self.heard(row, length), self._heard_until(call) - length
        if np.abs(heard).max() > _QUIETEST_TONE:
            call.caller.on_key_tones([span.shifted(start) for _, span in find_presses(heard, call.rate)])

    def _heard_until(self, call: LiveCall) -> Samples:
        return call.position - _LISTENING_LAG_FRAMES * self._frame - call.wire.lag

    def heard(self, row: int, length: Samples) -> Signal:
        call = self.calls[row]
        return to_signal(call.wire.playout.track.read(self._heard_until(call) - length, length))

    def said(self, row: int, length: Samples) -> Signal:
        call = self.calls[row]
        return to_signal(call.said.read(self._heard_until(call) - length, length))

    def spoke_within(self, row: int, length: Samples) -> bool:
        call = self.calls[row]
        return call.mixer.last_line_end is not None and call.position - call.mixer.last_line_end < length

    def _follow_orders(self, call: LiveCall) -> None:
        if call.ending:
            return
        if call.wire.ending:
            if call.position >= call.wire.playout.end:  # a goodbye that was sent ahead is heard out
                call.ending = call.wire.ending
        elif call.recorder.error:
            call.ending = _disk_failure(call.recorder.error)
        else:
            for order in call.caller.wake(call.position):
                if isinstance(order, Play):
                    call.play(order.action, order.at)
                    self._outlet.report(CallProgress(call.id, order.action.step))
                elif isinstance(order, PolicyRequest):
                    track = call.wire.playout.track
                    unspooled = track.read(track.start, max(0, call.position - track.start)).copy()
                    self._outlet.report(Heard(call.id, call.rate, track.start, unspooled, order))
                else:
                    call.ending = Ending(order.reason)

    def _spool(self, call: LiveCall, position: Samples, *, last: bool) -> None:
        said, heard = call.release(position)
        if call.listens_for_words and not last:
            self._outlet.report(Heard(call.id, call.rate, position - len(heard), heard))
        self._outlet.defer(lambda: call.recorder.write(said, heard, last=last))

    def _finish(self, call: LiveCall, ending: Ending) -> None:
        call.wire.close()
        if ending.reason == "caller_hung_up" and call.wire.ending and call.wire.ending.reason == "connection_lost":
            ending = call.wire.ending
        self._spool(call, call.position, last=True)

        def report() -> None:
            failure = call.recorder.error
            tape = call.tape(_disk_failure(failure) if failure else ending, call.position)
            self._outlet.report(Finished(call.id, tape))

        self._outlet.defer(report)


def _disk_failure(error: OSError) -> Ending:
    return Ending("simulator_error", f"The recording could not be written: {error.strerror}.")
