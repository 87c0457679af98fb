"""Offer and answer (RFC 3264) for one call's audio."""

import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from simulator.transports.rtp.formats import AUDIO_FORMATS, KEY_FORMATS, KEYS, PayloadFormat
from simulator.transports.rtp.srtp import SUITES, MasterKey
from simulator.transports.sip.protocol.hops import Address, host_and_port
from simulator.transports.sip.protocol.sdp import AudioStream, Crypto, MediaSection, SdpError, read_sdp, write_sdp

_OFFERED_SUITE = "AES_CM_128_HMAC_SHA1_80"
_MIRRORED = {"sendrecv": "sendrecv", "sendonly": "recvonly", "recvonly": "sendonly", "inactive": "inactive"}


@dataclass(frozen=True)
class AgreedMedia:
    """The outcome of an offer and its answer."""

    address: Address
    rtcp_port: int
    audio: PayloadFormat  # that we send
    keys: PayloadFormat | None
    heard: tuple[PayloadFormat, ...]  # the far end may send any of these
    is_held: bool = False  # it wants no audio
    our_key: MasterKey | None = None
    their_key: MasterKey | None = None

    def __str__(self) -> str:
        protection = f"SRTP ({self.our_key.suite})" if self.our_key else "plain RTP"
        return f"{self.audio.name} over {protection}, to {host_and_port(self.address)}"


class Negotiation:
    """A description that raises SdpError changes nothing."""

    def __init__(self, address: Address, codecs: Sequence[str], srtp: str = "auto", offers_srtp: bool = False) -> None:
        self.address = address
        self.agreed: AgreedMedia | None = None
        self.description = b""  # the last SDP that we sent
        self._codecs = codecs
        self._srtp = srtp
        self._master_keys: dict[str, MasterKey] = {}
        self._id, self._version = secrets.randbits(31), 0
        self._others: tuple[list[str], list[str]] = [], []
        audio = [AUDIO_FORMATS[name] for name in dict.fromkeys(codecs)]
        keys = [each for each in KEY_FORMATS if any(each.clock_rate == codec.clock_rate for codec in audio)]
        self._all_formats = (*audio, *keys)
        cryptos = (Crypto("1", self._master_key(_OFFERED_SUITE)),) if offers_srtp else ()
        self._ours = AudioStream(address, self._all_formats, "RTP/SAVP" if offers_srtp else "RTP/AVP", cryptos=cryptos)

    @property
    def plain_offer(self) -> tuple[PayloadFormat, ...]:
        """The formats that may come before an answer. None with SRTP, whose key is in the answer."""
        return () if self._ours.cryptos else self._ours.formats

    def offer(self) -> bytes:
        """Offers every codec, since a re-offer may be passed to a new party (RFC 3261, 14.2).

        What we last described comes first, and a number in use keeps its meaning (RFC 3264, 8.3.2).
        """
        by_number = {each.payload_type: each for each in (*self._all_formats, *self._heard)}
        by_kind: dict[tuple[str, int], PayloadFormat] = {}
        for each in (*self._ours.formats, *by_number.values()):
            by_kind.setdefault((each.name, each.clock_rate), each)
        formats = tuple(sorted(by_kind.values(), key=lambda each: each.name == KEYS))
        return self._describe(replace(self._ours, formats=formats, direction="sendrecv"), self._others)

    def take_answer(self, body: bytes) -> None:
        _, theirs, crypto = self._choose(read_sdp(body), is_answer=True)
        self._agree(theirs, crypto, self._ours.formats)

    def answer(self, offer: bytes) -> bytes:
        sections = read_sdp(offer)
        index, theirs, crypto = self._choose(sections, is_answer=False)
        agreed = self._agree(theirs, crypto, ())
        ours = AudioStream(
            self.address,
            (agreed.audio, *([agreed.keys] if agreed.keys else [])),
            theirs.profile,
            _MIRRORED[theirs.direction],
            (Crypto(crypto.tag, self._master_key(crypto.key.suite)),) if crypto else (),
        )
        refusals = [section.refusal for section in sections]
        return self._describe(ours, (refusals[:index], refusals[index + 1 :]))

    @property
    def _heard(self) -> tuple[PayloadFormat, ...]:
        return self.agreed.heard if self.agreed else ()

    def _choose(self, sections: list[MediaSection], *, is_answer: bool) -> tuple[int, AudioStream, Crypto | None]:
        """FreeSWITCH offers the same audio twice, with and without SRTP."""
        faults = [section.fault for section in sections if section.fault]
        for index, section in enumerate(sections):
            try:
                if section.stream:
                    return index, section.stream, self._check(section.stream, is_answer)
            except SdpError as error:
                faults.insert(0, str(error))
        raise SdpError(faults[0] if faults else "it describes no audio")

    def _check(self, theirs: AudioStream, is_answer: bool) -> Crypto | None:
        if not any(each.name in self._codecs for each in theirs.formats):
            raise SdpError(f"it has none of the codecs {', '.join(self._codecs)}")
        if (":" in theirs.address[0]) != (":" in self.address[0]) and not _is_nowhere(theirs):
            raise SdpError(f"its audio is at {theirs.address[0]}, and this call is on the other version of IP")
        offered = {each.key.suite for each in self._ours.cryptos}
        usable = [each for each in theirs.cryptos if (each.key.suite in offered if is_answer else self._srtp != "off")]
        if usable:
            return usable[0]
        if "SAVP" in theirs.profile:
            why = '"srtp" is off' if self._srtp == "off" else "gives no key that ringtest can use"
            raise SdpError(f"it asks for SRTP, and {why}")
        if self._srtp == "required":
            raise SdpError('it has no SRTP, and "srtp" is required')
        return None

    def _agree(self, theirs: AudioStream, crypto: Crypto | None, offered: Sequence[PayloadFormat]) -> AgreedMedia:
        usable = [each for each in theirs.formats if each.name in (*self._codecs, KEYS)]
        codecs = [each for each in usable if each.name != KEYS]
        audio = codecs[0]
        if self.agreed and not offered:  # a refresh that lists every codec again is no reason to change
            audio = next((each for each in codecs if each.name == self.agreed.audio.name), audio)
        keys = [each for each in usable if each.name == KEYS]
        # It should send under our numbers (section 5.1), and many send under their own.
        heard = {each.payload_type: each for each in (*self._heard, *usable, *offered)}
        address = self.agreed.address if self.agreed and _is_nowhere(theirs) else theirs.address
        self.agreed = AgreedMedia(
            address,
            theirs.rtcp_port or min(address[1] + 1, 65_535),
            audio,
            min(keys, key=lambda each: each.clock_rate != audio.clock_rate, default=None),
            tuple(heard.values()),
            is_held=theirs.direction in ("sendonly", "inactive") or _is_nowhere(theirs),
            our_key=self._master_key(crypto.key.suite) if crypto else None,
            their_key=crypto.key if crypto else None,
        )
        return self.agreed

    def _describe(self, ours: AudioStream, others: tuple[list[str], list[str]]) -> bytes:
        """The version moves only with the content (section 8)."""
        self._version += not self.description or (ours, others) != (self._ours, self._others)
        self._ours, self._others = ours, others
        self.description = write_sdp(ours, f"{self._id} {self._version}", *others)
        return self.description

    def _master_key(self, suite: str) -> MasterKey:
        return self._master_keys.setdefault(suite, MasterKey(suite, secrets.token_bytes(SUITES[suite][1])))


def _is_nowhere(stream: AudioStream) -> bool:
    """The old way to hold a call (section 8.4)."""
    return ipaddress.ip_address(stream.address[0]).is_unspecified
