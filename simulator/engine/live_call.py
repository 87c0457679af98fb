"""One call inside a media process: its caller, its wire, and the tape that it is making."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from simulator.audio.dsp import dtmf
from simulator.audio.dsp.levels import CEILING, gain
from simulator.audio.samples import FRAME_MS, FRAME_NS, Pcm, Samples, Span, samples_in, samples_since, to_pcm, to_signal
from simulator.caller.caller import Caller
from simulator.caller.impairment import Impairment
from simulator.caller.questions import PolicyReply
from simulator.caller.track import Track
from simulator.engine.messages import CallOrder
from simulator.engine.mixer import Mixer
from simulator.engine.recorder import Recorder
from simulator.tape.actions import Action, SpokenAction, cues_in
from simulator.tape.tape import Ending, Note, PlayedStep, Tape
from simulator.transports.base import Wire
from simulator.transports.tool_log import LoggedTool

_FRAMES_AT_A_TIME = 25  # of the caller's audio, since a call into numpy costs more than one frame's samples do
_LATENESS_STEP_NS = 100_000
_LATE_NS = FRAME_NS  # no check looks at less, and to keep each such frame would fill the memory


class LiveCall:
    def __init__(self, order: CallOrder, mixer: Mixer, wire: Wire, answered_ns: int, tick_ns: int) -> None:
        """`tick_ns` is the tick in progress. The recording starts on the last tick before any audio or the answer."""
        self.id = order.call_id
        self.script = order.script
        self.rate = order.script.rate
        self.mixer = mixer
        self.wire = wire
        early, connected_ns, answered_ns = wire.early_media, answered_ns, wire.answered_ns or answered_ns
        began_ns = min(early.began_ns, answered_ns) if early else answered_ns
        self.origin_ns = min(tick_ns, began_ns - (began_ns - tick_ns) % FRAME_NS)
        self.position = (tick_ns - self.origin_ns) // FRAME_NS * samples_in(FRAME_MS, self.rate)  # of this tick's frame
        self._answered_at = samples_since(self.origin_ns, answered_ns, self.rate)
        self.caller = Caller(order.script, self._answered_at)
        if early:
            wire.playout.track.write(samples_since(self.origin_ns, early.began_ns, self.rate), early.pcm)
        self.said = Track(3 * self.rate)  # it runs ahead of the call, and that part may still be replaced
        self.recorder = Recorder(order.folder, self.rate, order.audio_key)
        self.payload, self.can_redo_frame = b"", False
        self._payloads: list[bytes] = []  # encoded ahead, with the next one last
        network = order.script.network
        self.delay = samples_in(network.delay, self.rate)
        self.impairment = Impairment(network, order.seed) if network.loss or network.jitter else None
        self.held_until_ns = 0
        # Only a retry needs to know during the call, and many endings in one tick would make it late.
        self.judges_endings = any(cue.retry for cue in cues_in(order.script.actions))
        self.listens_for_words = order.script.listens_for_words or order.script.hears_turns_out
        self.ending: Ending | None = None
        self._keys_as_tones = order.keys_as_tones
        self._unsent_tones: Track | None = None
        self._lateness: dict[int, int] = defaultdict(int)
        connected_at = samples_since(self.origin_ns, connected_ns, self.rate)
        self._late_frames = [Span(connected_at, self.position)] if self.position > connected_at else []
        self._follow_hold()

    def change(self, update: object) -> None:
        self.wire.change(update, self.position)
        self._follow_hold()

    def tell(self, reply: PolicyReply) -> None:
        if reply.line and (sound := reply.sound or reply.sounds_like):
            self.mixer.add(reply.line, sound)
        self.caller.on_reply(reply)

    def follow_tool(self, tool: LoggedTool) -> None:
        self.caller.on_tool(tool.placed(self.origin_ns, self.rate), expects_an_end=tool.started.expects_an_end)

    def _follow_hold(self) -> None:
        if self.wire.is_held != self.caller.is_held:
            self.wire.note(Note("hold", "began" if self.wire.is_held else "ended"))
            self.caller.on_hold_or_resume(self.position)

    def prepare_frame(self) -> None:
        if not self._payloads:
            self._encode_ahead()
        self.payload = self.wire.pack(encoded := self._payloads.pop())
        self.can_redo_frame = self.payload is encoded  # a codec with state has taken the frame for good

    def redo_frame(self) -> None:
        self._payloads.clear()
        self.prepare_frame()

    def _encode_ahead(self) -> None:
        """Mixes and encodes the caller's audio from this frame on. An echo of the agent cannot be made ahead."""
        position, echo = self.position, self.script.echo
        frames = 1 if echo else _FRAMES_AT_A_TIME
        mixed = np.zeros(frames * samples_in(FRAME_MS, self.rate), np.float32)
        self.mixer.mix_into(mixed, position)
        if echo:
            agent = self.wire.playout.track.read(position - samples_in(echo.delay, self.rate), len(mixed))
            mixed += to_signal(agent) * gain(echo.gain_db)
            if (peak := np.abs(mixed).max()) > CEILING:  # only the echo's level is not known beforehand
                mixed *= CEILING / peak
        self.said.write(position, to_pcm(mixed))
        # A delay is in the audio and not in the timing of packets, so that it is exact to the sample.
        encoded = self.wire.encoder.encode(self.said.read(position - self.delay, len(mixed))).tobytes()
        size = len(encoded) // frames
        self._payloads = [encoded[end - size : end] for end in range(len(encoded), 0, -size)]

    def note_lateness(self, lateness_ns: int) -> None:
        self._lateness[lateness_ns // _LATENESS_STEP_NS if lateness_ns > 0 else 0] += 1
        if lateness_ns > _LATE_NS:
            self._late_frames.append(Span(self.position, self.position + samples_since(0, lateness_ns, self.rate)))

    def play(self, action: SpokenAction, at: Samples) -> None:
        as_events = action.is_keys and self.wire.sends_keys and not self._keys_as_tones
        if action.is_keys:
            self.wire.note(Note("keys", "sent as events" if as_events else "sent as tones"))
        if not as_events:
            self.mixer.play(action, at)
            self._payloads.clear()
            return
        self.wire.presses += dtmf.presses(action.text, self.rate, at + self.delay)
        if self._unsent_tones is None:  # they are recorded all the same, so that a listener hears the keys
            self._unsent_tones = Track(self.rate, self.said.start)
        self._unsent_tones.write(at, to_pcm(self.mixer.signal_of(action)))

    def release(self, position: Samples) -> tuple[Pcm, Pcm]:
        said = self.said.release(position)
        if self._unsent_tones:
            said = to_pcm(to_signal(said) + to_signal(self._unsent_tones.release(position)))
        return said, self.wire.playout.track.release(position)

    def tape(self, ending: Ending, length: Samples) -> Tape:
        playout = self.wire.playout
        begun = (played for played in self.caller.steps if not played.span or played.span.start <= length)
        return Tape(
            rate=self.rate,
            ending=ending,
            length=length,
            answered_at=self._answered_at,
            greeting=self.script.greeting,
            language=self.script.language,
            history=self.script.history,
            actions=self.script.actions,
            steps=[_cut_at(played, length) for played in begun],
            holes=playout.holes,
            discards=playout.discards,
            audio_until=min(playout.end, length) if playout.received_audio else None,
            packets=playout.packets,
            late_frames=self._late_frames + self.wire.late_frames,
            send_lateness_p99_ms=self._lateness_p99_ms(),
            notes=[(max(0, samples_since(self.origin_ns, at_ns, self.rate)), note) for at_ns, note in self.wire.notes],
            is_opus=self.wire.is_opus,
            line_uncertainty=self.wire.uncertainty,
            line_caveat=self.wire.caveat,
            line_report=self.wire.report,
            is_sip=self.wire.is_sip,
            backdrop=self.script.backdrop,
            holds=self.caller.holds_until(length),
            echo_delay=self.delay + (samples_in(self.script.echo.delay, self.rate) if self.script.echo else 0),
            thinking=self.caller.thinking_until(length),
            control=self.caller.control_until(length),
            agent_keys=self.wire.agent_keys,
            inside=self.wire.inside(self.origin_ns, self.rate),
            origin_ns=self.origin_ns,
        )

    def _lateness_p99_ms(self) -> float | None:
        allowed_above = sum(self._lateness.values()) // 100
        for step in sorted(self._lateness, reverse=True):
            allowed_above -= self._lateness[step]
            if allowed_above < 0:
                return (step + 1) * _LATENESS_STEP_NS / 1e6
        return None


def _cut_at(played: PlayedStep[Action], length: Samples) -> PlayedStep[Action]:
    return replace(played, span=Span(played.span.start, min(played.span.end, length))) if played.span else played
