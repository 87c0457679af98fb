"""What can happen to the agent's audio on its way to the caller."""

import struct
from dataclasses import dataclass
from functools import cache

import numpy as np

from simulator.audio.codecs.files import packaged_file, read_mono
from simulator.audio.codecs.g711 import PCMU
from simulator.audio.codecs.g722 import FILTER_DELAY, G722Decoder, G722Encoder
from simulator.audio.codecs.opus import LOOK_AHEAD_MS, OpusDecoder, OpusEncoder
from simulator.audio.samples import to_pcm, to_signal
from simulator.transports.rtp.formats import AUDIO_FORMATS, KEY_FORMATS
from simulator.transports.rtp.inbound import InboundRtp

AGENT_SPEECH_DB = -22


@dataclass(frozen=True)
class Trouble:
    gain_db: float = 0
    hiss_db: float | None = None
    background: str | None = None  # a recording that livekit-agents ships
    background_snr_db: float = 15
    echo_db: float | None = None  # of the caller
    echo_ms: float = 150
    delay_ms: float = 0
    jitter_ms: float = 0
    loss: float = 0
    stall_ms: tuple[float, float] | None = None  # what is due between the two arrives at the second
    packet_ms: int = 20
    suppresses_silence: bool = False
    jump: str | None = None  # of the "timestamp" or the "ssrc"
    jump_ms: float = 5000
    opus: bool = False  # at 16 kHz
    g722: bool = False  # the same

    @property
    def codec_delay_ms(self):
        return (LOOK_AHEAD_MS + 1) * self.opus + 2 * FILTER_DELAY / 16 * self.g722  # Opus's has the resampler's


@cache
def background(name, rate):
    signal = read_mono(packaged_file("livekit-agents", f"livekit/agents/resources/{name}.ogg"), rate)
    return signal / signal.std()


def inbound_from_agent(key=None):
    inbound = InboundRtp(8000)
    inbound.expect("agent", [AUDIO_FORMATS["PCMU"], KEY_FORMATS[0]], key)
    return inbound


class Line:
    def __init__(self, trouble, rate, seed):
        self.trouble, self._rate = trouble, rate
        self._is_clean = trouble == Trouble()
        self._random = np.random.default_rng(seed)
        self._background_start = self._random.integers(10**6)
        self._echo = np.zeros(round(trouble.echo_ms * rate / 1000), np.float32)
        self._unsent = np.zeros(0, np.int16)
        self._sequence = 65_400  # it wraps early in the call
        self._last_arrival_ms = 0
        self._codec = (OpusEncoder(rate), OpusDecoder(rate)) if trouble.opus else None
        self._codec = (G722Encoder(), G722Decoder()) if trouble.g722 else self._codec

    def carry(self, position, said, heard):
        """Lists (delay_ms, data) for what gets through: RTP at 8 kHz, else PCM."""
        if self._is_clean and len(said) * 50 == self._rate:  # most calls are, and what follows would change nothing
            self._sequence += 1
            return [(0, self._packet(position, said) if self._rate == 8000 else said)]
        self._unsent = np.concatenate([self._unsent, self._coloured(position, said, heard)])
        size, carried = self.trouble.packet_ms * self._rate // 1000, []
        while len(self._unsent) >= size:
            start = position + len(said) - len(self._unsent)
            pcm, self._unsent = self._unsent[:size], self._unsent[size:]
            if self.trouble.suppresses_silence and np.abs(pcm).max() < 30:
                continue
            self._sequence += 1
            if self._random.random() >= self.trouble.loss:
                carried.append((self._delay_ms(position), self._packet(start, pcm) if self._rate == 8000 else pcm))
        return carried

    def _coloured(self, position, said, heard):
        trouble = self.trouble
        signal = to_signal(said) * 10 ** (trouble.gain_db / 20)
        if trouble.hiss_db is not None:
            signal = signal + self._random.standard_normal(len(said)) * 10 ** (trouble.hiss_db / 20)
        if trouble.background:
            at = self._background_start + position + np.arange(len(said))
            level_db = AGENT_SPEECH_DB + trouble.gain_db - trouble.background_snr_db
            signal = signal + background(trouble.background, self._rate).take(at, mode="wrap") * 10 ** (level_db / 20)
        if trouble.echo_db is not None:
            echo, self._echo = np.split(np.concatenate([self._echo, to_signal(heard)]), [len(said)])
            signal = signal + echo * 10 ** (trouble.echo_db / 20)
        return self._codec[1].decode(self._codec[0].encode(to_pcm(signal))) if self._codec else to_pcm(signal)

    def _delay_ms(self, position):
        trouble, now_ms = self.trouble, position * 1000 / self._rate
        is_stalled = trouble.stall_ms and trouble.stall_ms[0] <= now_ms < trouble.stall_ms[1]
        arrival_ms = (trouble.stall_ms[1] if is_stalled else now_ms) + trouble.delay_ms
        arrival_ms += self._random.uniform(0, trouble.jitter_ms)
        if self._rate != 8000:  # a stream keeps its order
            arrival_ms = self._last_arrival_ms = max(arrival_ms, self._last_arrival_ms)
        return arrival_ms - now_ms

    def _packet(self, start, pcm):
        jump = self.trouble.jump if start * 1000 / self._rate >= self.trouble.jump_ms else None
        timestamp = (2**32 - 20_000 + start + (7_654_321 if jump else 0)) % 2**32
        sequence, ssrc = (self._sequence + 20_000, 2) if jump == "ssrc" else (self._sequence, 1)
        return struct.pack("!BBHII", 0x80, 0, sequence % 2**16, timestamp, ssrc) + PCMU.encode(pcm).tobytes()
