"""What the network did to the agent's RTP."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import figure
from simulator.scoring.observations import MetricReading

_AUDIBLE_LOSS_PERCENT = 1


@figure("%", "call over RTP", "The agent's packets that never arrived", blames="network")
def packet_loss_percent(talk: Conversation) -> Iterator[MetricReading]:
    if (packets := talk.tape.packets) and packets.received:
        percent = round(100 * packets.lost / (packets.received + packets.lost), 2)
        remark = f"{percent:.1f}% of the agent's packets were lost." if percent >= _AUDIBLE_LOSS_PERCENT else None
        yield MetricReading(percent, talk.tape.holes[0].start if talk.tape.holes else 0, remark=remark)


@figure(
    "ms", "call over RTP", "The mean change in transit time from one packet to the next (RFC 3550)", blames="network"
)
def jitter_ms(talk: Conversation) -> Iterator[MetricReading]:
    if (packets := talk.tape.packets) and packets.received > 1:
        yield MetricReading(round(packets.total_jitter * 1000 / talk.tape.rate / (packets.received - 1), 2), 0)


@figure("%", "call over RTP", "The agent's packets that arrived after a later one", blames="network")
def reordering_percent(talk: Conversation) -> Iterator[MetricReading]:
    if (packets := talk.tape.packets) and packets.received:
        yield MetricReading(round(100 * packets.reordered / packets.received, 2), 0)
