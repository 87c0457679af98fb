"""Every metric, in the order in which results show them."""

from simulator.scoring.metrics import barge_in, replies
from simulator.scoring.metrics.definition import Metric

METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        replies.greeting_latency_ms,
        replies.response_latency_ms,
        barge_in.stop_latency_ms,
        replies.recovery_latency_ms,
        replies.answered,
        barge_in.barge_in_success,
        barge_in.backchannel_yield,
        barge_in.false_barge_in,
        replies.pause_takeover,
    )
}
