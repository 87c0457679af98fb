"""Audio that comes before the answer (RFC 3960): ringback, an announcement, or the start of the greeting."""

import numpy as np

from simulator.audio.samples import samples_in, samples_since
from simulator.caller.playout import QueueOverflow
from simulator.spec.targets.sip import CODEC_RATES
from simulator.transports.base import EarlyMedia
from simulator.transports.rtp.inbound import InboundRtp
from simulator.transports.sip.protocol.hops import Address
from simulator.transports.sip.protocol.negotiation import Negotiation

MAX_EARLY_PACKETS = 6000  # two minutes, and the last ones are kept

_SHORTEST_MS = 100  # anything shorter is call audio that arrived just before the answer

Arrival = tuple[bytes, Address, int]  # with its moment on the monotonic clock


def early_media_of(packets: list[Arrival], negotiation: Negotiation) -> EarlyMedia | None:
    """It is placed apart from the call's own stream, since it often comes from another server."""
    if not packets:
        return None
    (first, source, began_ns), agreed = packets[0], negotiation.agreed
    # With no answer, it can only be in a format that we offered (RFC 3264, 5.1).
    formats = agreed.heard if agreed else negotiation.plain_offer
    own = (each for each in formats if each.payload_type == first[1] & 0x7F and each.name in CODEC_RATES)
    if (audio := agreed.audio if agreed else next(own, None)) is None:
        return None
    inbound = InboundRtp(rate := CODEC_RATES[audio.name])
    inbound.expect(agreed.address if agreed else source, formats, agreed.their_key if agreed else None)
    try:
        for data, source, arrival_ns in packets:
            inbound.on_datagram(data, source, samples_since(began_ns, arrival_ns, rate))
    except QueueOverflow:
        return None
    playout = inbound.receiver.playout
    pcm = np.array(playout.track.read(0, max(0, playout.end)))
    return EarlyMedia(began_ns, pcm, rate) if len(pcm) >= samples_in(_SHORTEST_MS, rate) or pcm.any() else None
