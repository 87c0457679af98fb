"""Encodes and decodes any of a SIP call's codecs, at the call's sample rate."""

from collections.abc import Callable

from simulator.audio.codecs import g711, g722, opus
from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import Pcm, Samples, samples_in
from simulator.transports.rtp.formats import AUDIO_FORMATS


class FrameEncoder:
    """`delay` is by how much the audio lags inside its packets."""

    def __init__(self, name: str, rate: int) -> None:
        self._encode: Callable[[Pcm], bytes]
        if name == "opus":
            encoder = opus.OpusEncoder(rate)
            own_rate, own_delay, self._encode = rate, samples_in(opus.LOOK_AHEAD_MS, rate), encoder.encode
        elif name == "G722":
            own_rate, own_delay, self._encode = g722.RATE, g722.FILTER_DELAY, g722.G722Encoder().encode
        else:
            own_rate, own_delay, self._encode = g711.RATE, 0, lambda pcm: g711.CODECS[name].encode(pcm).tobytes()
        self._resampler = LiveResampler(rate, own_rate)
        self.delay: Samples = (own_delay + self._resampler.delay) * rate // own_rate

    def encode(self, frame: Pcm) -> bytes:
        return self._encode(self._resampler.convert(frame))


class PacketDecoder:
    def __init__(self, name: str, rate: int) -> None:
        self.clock_rate = AUDIO_FORMATS[name].clock_rate
        self._decode: Callable[[bytes], Pcm]
        if name == "opus":
            decoder = opus.OpusDecoder(rate)
            own_rate, own_delay, self._decode = rate, decoder.delay, decoder.decode
        elif name == "G722":
            own_rate, own_delay, self._decode = g722.RATE, g722.FILTER_DELAY, g722.G722Decoder().decode
        else:
            own_rate, own_delay, self._decode = g711.RATE, 0, g711.CODECS[name].decode
        self._resampler = LiveResampler(own_rate, rate)
        self.delay: Samples = own_delay * rate // own_rate + self._resampler.delay
        self.decode = self._decode if own_rate == rate else self._decode_and_resample

    def _decode_and_resample(self, payload: bytes) -> Pcm:
        return self._resampler.convert(self._decode(payload))
