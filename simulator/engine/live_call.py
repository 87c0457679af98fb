"""One call inside a media process: its caller, its wire, and the tape that it is making."""

from collections import Counter
from dataclasses import replace

from simulator.audio.samples import FRAME_MS, Pcm, Samples, Span, samples_in
from simulator.caller.caller import Caller
from simulator.caller.impairment import Impairment
from simulator.caller.tape import Deed, Ending, Tape
from simulator.caller.track import Track
from simulator.engine.messages import CallOrder
from simulator.engine.mixer import Mixer
from simulator.engine.recorder import Recorder
from simulator.transports.base import Wire, samples_since

FRAME_NS = FRAME_MS * 1_000_000

_LATENESS_STEP_NS = 100_000
_LATE_NS = 5_000_000


class LiveCall:
    def __init__(self, order: CallOrder, mixer: Mixer, wire: Wire, answered_ns: int, tick_ns: int) -> None:
        """`tick_ns` is the tick in progress. The recording starts on the last tick before the answer."""
        self.id = order.call_id
        self.script = order.script
        self.rate = order.script.rate
        self.mixer = mixer
        self.wire = wire
        self.origin_ns = min(tick_ns, answered_ns - (answered_ns - tick_ns) % FRAME_NS)
        self.position = (tick_ns - self.origin_ns) // FRAME_NS * samples_in(FRAME_MS, self.rate)  # of this tick's frame
        self._answered_at = samples_since(self.origin_ns, answered_ns, self.rate)
        self.caller = Caller(order.script, self._answered_at)
        self.said = Track(3 * self.rate)
        self.recorder = Recorder(order.folder, self.rate)
        self.payload = b""
        network = order.script.network
        self.delay = samples_in(network.delay, self.rate)
        self.impairment = Impairment(network, order.seed) if network.loss or network.jitter else None
        self.held_until_ns = 0
        self.judges_endings = any(action.retry for action in order.script.actions)
        self.ending: Ending | None = None
        self._lateness: Counter[int] = Counter()
        self._late_frames = [Span(self._answered_at, self.position)] if self.position > self._answered_at else []

    def note_lateness(self, lateness_ns: int) -> None:
        self._lateness[max(0, lateness_ns) // _LATENESS_STEP_NS] += 1
        if lateness_ns > _LATE_NS:
            self._late_frames.append(Span(self.position, self.position + samples_since(0, lateness_ns, self.rate)))

    def release(self, position: Samples) -> tuple[Pcm, Pcm]:
        return self.said.release(position), self.wire.playout.track.release(position)

    def tape(self, ending: Ending, length: Samples) -> Tape:
        playout = self.wire.playout
        return Tape(
            rate=self.rate,
            ending=ending,
            length=length,
            answered_at=self._answered_at,
            greeting=self.script.greeting,
            language=self.script.language,
            actions=self.script.actions,
            deeds=[_cut_at(deed, length) for deed in self.caller.deeds if not deed.span or deed.span.start <= length],
            holes=playout.holes,
            audio_until=min(playout.end, length) if playout.received_audio else None,
            packets=playout.packets,
            late_frames=self._late_frames,
            send_lateness_p99_ms=self._lateness_p99_ms(),
        )

    def _lateness_p99_ms(self) -> float | None:
        allowed_above = self._lateness.total() // 100
        for step in sorted(self._lateness, reverse=True):
            allowed_above -= self._lateness[step]
            if allowed_above < 0:
                return (step + 1) * _LATENESS_STEP_NS / 1e6
        return None


def _cut_at(deed: Deed, length: Samples) -> Deed:
    return replace(deed, span=Span(deed.span.start, min(deed.span.end, length))) if deed.span else deed
