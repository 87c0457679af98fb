"""The agent's side of a SIP call's RTP: from datagrams to audio and keys."""

from collections.abc import Sequence

from simulator.audio.codecs import g711
from simulator.audio.dsp.dtmf import Press
from simulator.audio.samples import Pcm, Samples
from simulator.transports.rtp.coders import PacketDecoder
from simulator.transports.rtp.formats import KEYS, PayloadFormat
from simulator.transports.rtp.keys import KeyReader
from simulator.transports.rtp.packet import Packet, looks_like_rtp, parse_packet
from simulator.transports.rtp.receiver import RtpReceiver
from simulator.transports.rtp.sources import SourceFilter
from simulator.transports.rtp.srtp import MasterKey, SrtpCipher
from simulator.transports.rtp.steady import SteadyRun

_MAX_UNREADABLE = 25  # in a row: half a second
_COMFORT_NOISE = 13
_LONGEST_KEEP_ALIVE_BYTES = 4


class InboundRtp:
    def __init__(self, rate: int) -> None:
        self.keys: list[Press] = []
        self.sources = SourceFilter(rate)
        self._unreadable_because = ""  # set once enough was lost that way to spoil the call
        self._strays_unreadable_because = ""
        self._rate = rate
        self._decoders: dict[int, PacketDecoder] = {}
        self._receiver = RtpReceiver(self._decoders, rate)
        self._run: SteadyRun | None = None
        self._key_reader = KeyReader(self.keys, rate)
        self._formats: dict[int, PayloadFormat] = {}
        self._ciphers = [SrtpCipher(None, sends=False)]  # the current one first
        self._unreadable_in_a_row = 0
        self._stray_was_loud = False

    @property
    def receiver(self) -> RtpReceiver:
        """The receiver, brought up to date with every packet so far. Get it again after the next packet."""
        if self._run:
            self._run.hand_over()
        return self._receiver

    @property
    def end(self) -> Samples:
        """Where the audio that has arrived so far ends."""
        return (self._run or self._receiver.playout).end

    @property
    def cipher(self) -> SrtpCipher:
        return self._ciphers[0]

    @property
    def doubt(self) -> str:
        """Why what was heard may not be what the agent said."""
        only_strays_came = self.sources.source is None
        if because := self._unreadable_because or (self._strays_unreadable_because if only_strays_came else ""):
            return f"The agent's packets {because}, so it was not heard. Check the codec and SRTP at both ends."
        if self.sources.took_a_stray and self._stray_was_loud:
            return (
                "Audio from another address than the agent's was recorded before the agent's own began. "
                "Check what else sends to ringtest's RTP ports."
            )
        return ""

    def expect(self, source: object, formats: Sequence[PayloadFormat], key: MasterKey | None) -> None:
        self._end_run()
        self.sources.expect(source)
        for each in formats:
            if self._formats.get(each.payload_type) != each:
                self._formats[each.payload_type] = each
                self._decoders.pop(each.payload_type, None)
        if key != (earlier := self._ciphers[0]).key:  # packets under the last key are still on their way
            self._ciphers = [SrtpCipher(key, sends=False), *([earlier] if key and earlier.key else [])]

    def decoder_of(self, audio: PayloadFormat) -> PacketDecoder:
        if self._formats.get(audio.payload_type) != audio:  # its payload type clashes with one of ours
            return PacketDecoder(audio.name, self._rate)
        if audio.payload_type not in self._decoders:
            self._decoders[audio.payload_type] = PacketDecoder(audio.name, self._rate)
        return self._decoders[audio.payload_type]

    def heard(self, position: Samples, length: Samples) -> Pcm:
        if self._run and (pcm := self._run.read(position, length)) is not None:
            return pcm
        return self.receiver.playout.track.read(position, length)

    def on_datagram(self, data: bytes, source: object, arrival: Samples) -> None:
        plain = self._ciphers[0].rtp(data) or (self._ciphers[1].rtp(data) if len(self._ciphers) > 1 else None)
        if plain and self._run and self._run.takes(plain, source, arrival):
            return
        self._end_run()
        if plain is None and looks_like_rtp(data):
            self._count_unreadable(source, "could not be decrypted with the key in its SDP")
        elif plain and (packet := parse_packet(plain)):
            decoder = self._decoders.get(packet.payload_type)
            if decoder and self.sources.admit_usual(packet, source, arrival):
                self._play(packet, arrival - decoder.delay)
                codec = g711.CODECS.get(self._formats[packet.payload_type].name) if self._rate == g711.RATE else None
                if codec and self._receiver.is_steady_after(packet):
                    self._run = SteadyRun(self._receiver, codec, packet, source, arrival)
                return
            known = self._formats.get(packet.payload_type)
            if not known and packet.payload_type != _COMFORT_NOISE and len(packet.payload) > _LONGEST_KEEP_ALIVE_BYTES:
                self._count_unreadable(source, f"had payload type {packet.payload_type}, which was not agreed")
            for each, came_at in self.sources.admit(packet, source, arrival, is_agreed=known is not None):
                self._on_packet(each, came_at)

    def _end_run(self) -> None:
        if run := self._run:
            run.hand_over()
            self.sources.admit_usual(run.last, run.source, run.last_arrival)
            self._run = None

    def _on_packet(self, packet: Packet, arrival: Samples) -> None:
        known = self._formats.get(packet.payload_type)
        if known and known.name != KEYS:
            self._play(packet, arrival - self.decoder_of(known).delay)
        else:
            if known:
                self._key_reader.on_packet(packet, arrival, known.clock_rate)
            self._receiver.on_packet(packet, arrival)
        if self.sources.source != self.sources.named and not self._stray_was_loud:
            self._stray_was_loud = not self._receiver.playout.ends_quietly

    def _play(self, packet: Packet, arrival: Samples) -> None:
        self._unreadable_in_a_row = 0
        self._receiver.on_packet(packet, arrival)
        if self._receiver.undecodable_in_a_row > _MAX_UNREADABLE:
            self._unreadable_because = "were not valid in their codec"

    def _count_unreadable(self, source: object, because: str) -> None:
        if source in (self.sources.named, self.sources.source):
            self._unreadable_in_a_row += 1
            if self._unreadable_in_a_row > _MAX_UNREADABLE:
                self._unreadable_because = because
        else:
            self._strays_unreadable_because = because
