"""Encrypted RTP and RTCP (RFC 3711), through libsrtp, with keys from the SDP (RFC 4568)."""

from dataclasses import dataclass, field

from pylibsrtp import Error, Policy, Session

# By name: the profile, and the length of its key and salt together.
SUITES = {
    "AES_CM_128_HMAC_SHA1_80": (Policy.SRTP_PROFILE_AES128_CM_SHA1_80, 30),
    "AES_CM_128_HMAC_SHA1_32": (Policy.SRTP_PROFILE_AES128_CM_SHA1_32, 30),
    "AEAD_AES_128_GCM": (Policy.SRTP_PROFILE_AEAD_AES_128_GCM, 28),
    "AEAD_AES_256_GCM": (Policy.SRTP_PROFILE_AEAD_AES_256_GCM, 44),
}

_REPLAY_WINDOW = 1024  # packets


@dataclass(frozen=True)
class MasterKey:
    suite: str
    secret: bytes = field(repr=False)


class Cipher:
    """For one direction. With no key it changes nothing. Each method returns None for a packet that it refuses."""

    def __init__(self, key: MasterKey | None, *, sends: bool) -> None:
        self.key = key
        self._session = None
        if key:
            direction = Policy.SSRC_ANY_OUTBOUND if sends else Policy.SSRC_ANY_INBOUND
            policy = Policy(key.secret, direction, srtp_profile=SUITES[key.suite][0])
            policy.window_size = _REPLAY_WINDOW
            self._session = Session(policy)
        self._sends = sends

    def rtp(self, packet: bytes) -> bytes | None:
        if self._session is None:
            return packet
        try:
            return self._session.protect(packet) if self._sends else self._session.unprotect(packet)
        except (Error, ValueError):
            return None

    def rtcp(self, packet: bytes) -> bytes | None:
        if self._session is None:
            return packet
        try:
            return self._session.protect_rtcp(packet) if self._sends else self._session.unprotect_rtcp(packet)
        except (Error, ValueError):
            return None
