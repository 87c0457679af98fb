"""The payload formats of a SIP call (RFC 3551, 4733 and 7587)."""

from typing import NamedTuple

KEYS = "telephone-event"


class PayloadFormat(NamedTuple):
    payload_type: int
    name: str
    clock_rate: int  # of its timestamps. G.722's is half its sample rate, by an old mistake.


# With the payload types that we offer them under.
AUDIO_FORMATS = {
    each.name: each
    for each in (
        PayloadFormat(0, "PCMU", 8000),
        PayloadFormat(8, "PCMA", 8000),
        PayloadFormat(9, "G722", 8000),
        PayloadFormat(111, "opus", 48_000),
    )
}
KEY_FORMATS = (PayloadFormat(101, KEYS, 8000), PayloadFormat(110, KEYS, 48_000))
