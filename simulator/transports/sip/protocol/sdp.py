"""Reads and writes the part of SDP (RFC 8866) that one audio stream needs."""

import base64
import binascii
import ipaddress
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simulator.audio.samples import FRAME_MS
from simulator.transports.rtp.formats import AUDIO_FORMATS, KEYS, PayloadFormat
from simulator.transports.rtp.srtp import SUITES, MasterKey
from simulator.transports.sip.protocol.hops import Address

_MAX_SECTIONS = 16
_PROFILES = ("RTP/AVP", "RTP/AVPF", "RTP/SAVP", "RTP/SAVPF")
_STATIC = {each.payload_type: each for each in AUDIO_FORMATS.values() if each.payload_type < 96}
_KNOWN = {each[1:] for each in AUDIO_FORMATS.values()} | {(KEYS, rate) for rate in (8000, 16_000, 48_000)}
_SPELLINGS = {name.lower(): name for name in (*AUDIO_FORMATS, KEYS)}


class SdpError(ValueError):
    pass


class Crypto(NamedTuple):
    tag: str
    key: MasterKey


@dataclass(frozen=True)
class AudioStream:
    address: Address
    formats: tuple[PayloadFormat, ...]  # those that we know, best first
    profile: str = "RTP/AVP"
    direction: str = "sendrecv"
    cryptos: tuple[Crypto, ...] = ()
    rtcp_port: int = 0  # if it is not the next one up


@dataclass(frozen=True)
class MediaSection:
    refusal: str  # the m= line that turns it down
    stream: AudioStream | None = None
    fault: str = ""  # why we cannot use its audio


def read_sdp(body: bytes) -> list[MediaSection]:
    session, *sections = re.split(r"(?m)^(?=m=)", body.decode("utf-8", "replace"))
    if len(sections) > _MAX_SECTIONS:
        raise SdpError(f"it describes more than {_MAX_SECTIONS} streams")
    return [_read_section(section, session) for section in sections]


def write_sdp(stream: AudioStream, origin: str, before: Sequence[str] = (), after: Sequence[str] = ()) -> bytes:
    """`origin` is the session's id and version. The other streams' lines keep their places (RFC 3264, section 6)."""
    host, port = stream.address
    where = f"IN IP{6 if ':' in host else 4} {host}"
    lines = [
        *("v=0", f"o=ringtest {origin} {where}", "s=ringtest", f"c={where}", "t=0 0", *before),
        f"m=audio {port} {stream.profile} {' '.join(str(each.payload_type) for each in stream.formats)}",
    ]
    for kind, name, clock_rate in stream.formats:
        lines.append(f"a=rtpmap:{kind} {name}/{clock_rate}{'/2' if name == 'opus' else ''}")
        lines += [f"a=fmtp:{kind} 0-15"] if name == KEYS else []
    for tag, key in stream.cryptos:
        lines.append(f"a=crypto:{tag} {key.suite} inline:{base64.b64encode(key.secret).decode()}")
    return "".join(f"{line}\r\n" for line in (*lines, f"a=ptime:{FRAME_MS}", f"a={stream.direction}", *after)).encode()


def _read_section(text: str, session: str) -> MediaSection:
    media = re.match(r"m=([!-~]{1,32}) +([0-9]{1,5})(?:/[0-9]+)? +([!-~]{1,32}) +([!-~]{1,32})([ 0-9]*)", text)
    if not media or int(media[2]) > 65_535:
        raise SdpError("one of its m= lines is malformed")
    refusal = f"m={media[1]} 0 {media[3]} {media[4]}"
    if media[1] != "audio":
        return MediaSection(refusal)
    kinds = (media[4] + media[5]).split()
    try:
        return MediaSection(refusal, _read_audio(int(media[2]), media[3].upper(), kinds, text, session))
    except SdpError as error:
        return MediaSection(refusal, fault=str(error))


def _read_audio(port: int, profile: str, kinds: list[str], text: str, session: str) -> AudioStream:
    def attribute(pattern: str) -> str:
        found = re.search(f"(?m)^{pattern}", text) or re.search(f"(?m)^{pattern}", session)
        return found[1] if found else ""

    if port == 0:
        raise SdpError("it refuses the audio stream")
    if profile not in _PROFILES:
        raise SdpError(f"it asks for {profile}, and ringtest speaks RTP, and SRTP with keys in the SDP")
    try:
        host = ipaddress.ip_address(attribute(r"c=IN +IP[46] +\[?([^\s/\]%]+)"))
    except ValueError:
        raise SdpError("it gives no IP address for the audio") from None
    if host.is_multicast:
        raise SdpError("it gives a multicast address for the audio")
    rtcp_port = int(attribute(r"a=rtcp:([0-9]{1,5})\b") or 0)
    return AudioStream(
        (str(host), port),
        tuple(_formats_in(text, kinds)),
        profile,
        attribute(r"a=(sendrecv|sendonly|recvonly|inactive)\b") or "sendrecv",
        tuple(_cryptos_in(text)),
        rtcp_port if rtcp_port < 65_536 else 0,
    )


def _formats_in(text: str, kinds: list[str]) -> Iterator[PayloadFormat]:
    mapped = re.findall(r"(?m)^a=rtpmap:([0-9]{1,3}) +([\w.-]+)/([0-9]{1,6})\b", text)
    named = {
        int(kind): PayloadFormat(int(kind), _SPELLINGS.get(name.lower(), ""), int(rate)) for kind, name, rate in mapped
    }
    for kind in dict.fromkeys(int(kind) for kind in kinds if re.fullmatch("[0-9]{1,3}", kind)):
        found = named.get(kind) or _STATIC.get(kind)
        if found is None or kind > 127 or 64 <= kind < 96:  # those would pass for RTCP (RFC 5761, section 4)
            continue
        if found.name == "G722":  # some phones write its sample rate
            yield found._replace(clock_rate=AUDIO_FORMATS["G722"].clock_rate)
        elif found[1:] in _KNOWN:
            yield found


def _cryptos_in(text: str) -> Iterator[Crypto]:
    """A key may have a lifetime. One with an index, or with session parameters, changes the packets and is left."""
    pattern = r"(?m)^a=crypto:([0-9]{1,9}) +(\w+) +inline:([A-Za-z0-9+/]+)=*(?:\|[0-9^]+)?(?: +WSH=[0-9]+)?\s*$"
    for tag, suite, encoded in re.findall(pattern, text):
        try:
            secret = base64.b64decode(encoded + "==")
        except binascii.Error:
            continue
        if suite in SUITES and len(secret) == SUITES[suite][1]:
            yield Crypto(tag, MasterKey(suite, secret))
