"""Encrypted RTP and RTCP (RFC 3711), through libsrtp, with keys from the SDP (RFC 4568)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from pylibsrtp import Error, Policy, Session

# By name: the profile, and the length of its key and salt together.
SUITES = {
    "AES_CM_128_HMAC_SHA1_80": (Policy.SRTP_PROFILE_AES128_CM_SHA1_80, 30),
    "AES_CM_128_HMAC_SHA1_32": (Policy.SRTP_PROFILE_AES128_CM_SHA1_32, 30),
    "AEAD_AES_128_GCM": (Policy.SRTP_PROFILE_AEAD_AES_128_GCM, 28),
    "AEAD_AES_256_GCM": (Policy.SRTP_PROFILE_AEAD_AES_256_GCM, 44),
}

_REPLAY_WINDOW = 1024  # packets

_Step = Callable[[bytes], bytes | None]


@dataclass(frozen=True)
class MasterKey:
    suite: str
    secret: bytes = field(repr=False)


class SrtpCipher:
    """For one direction. With no key it changes nothing. `rtp` and `rtcp` give None for a refused packet."""

    def __init__(self, key: MasterKey | None, *, sends: bool) -> None:
        self.key = key
        self.rtp: _Step = _unchanged
        self.rtcp: _Step = _unchanged
        if key:
            direction = Policy.SSRC_ANY_OUTBOUND if sends else Policy.SSRC_ANY_INBOUND
            policy = Policy(key.secret, direction, srtp_profile=SUITES[key.suite][0])
            policy.window_size = _REPLAY_WINDOW
            session = Session(policy)
            self.rtp = partial(_unless_refused, session.protect if sends else session.unprotect)
            self.rtcp = partial(_unless_refused, session.protect_rtcp if sends else session.unprotect_rtcp)


def _unchanged(packet: bytes) -> bytes:
    return packet


def _unless_refused(step: _Step, packet: bytes) -> bytes | None:
    try:
        return step(packet)
    except (Error, ValueError):
        return None
