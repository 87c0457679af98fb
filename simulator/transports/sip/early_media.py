"""Audio that comes before the answer (RFC 3960): ringback, an announcement, or the start of the greeting."""

import numpy as np

from simulator.audio.samples import samples_in
from simulator.caller.playout import QueueOverflow
from simulator.transports.base import EarlyMedia, samples_since
from simulator.transports.rtp.inbound import Inbound
from simulator.transports.sip.hops import Address
from simulator.transports.sip.negotiation import Agreement

MAX_EARLY_PACKETS = 6000  # two minutes, and the last ones are kept

_SHORTEST_MS = 100  # any less has only overtaken the answer

Arrival = tuple[bytes, Address, int]  # with its moment on the monotonic clock


def early_media_of(packets: list[Arrival], agreed: Agreement, rate: int) -> EarlyMedia | None:
    """It is placed apart from the call's own stream, since it often comes from another server."""
    if not packets:
        return None
    inbound, began_ns = Inbound(rate), packets[0][2]
    inbound.expect(agreed.address, agreed.heard, agreed.their_key)
    try:
        for data, source, arrival_ns in packets:
            inbound.on_datagram(data, source, samples_since(began_ns, arrival_ns, rate))
    except QueueOverflow:
        return None
    playout = inbound.receiver.playout
    pcm = np.array(playout.track.read(0, max(0, playout.end)))
    return EarlyMedia(began_ns, pcm, rate) if len(pcm) >= samples_in(_SHORTEST_MS, rate) or pcm.any() else None
