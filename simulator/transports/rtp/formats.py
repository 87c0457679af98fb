"""The payload formats of a SIP call (RFC 3551, 4733 and 7587)."""

from typing import NamedTuple

KEYS = "telephone-event"


class Format(NamedTuple):
    payload_type: int
    name: str
    clock_rate: int  # of its timestamps. G.722's is half its sample rate, by an old mistake.


# Under the numbers by which we offer them.
AUDIO_FORMATS = {
    each.name: each
    for each in (Format(0, "PCMU", 8000), Format(8, "PCMA", 8000), Format(9, "G722", 8000), Format(111, "opus", 48_000))
}
KEY_FORMATS = (Format(101, KEYS, 8000), Format(110, KEYS, 48_000))
