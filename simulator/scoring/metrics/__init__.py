"""Every metric, in the order in which results show them. A metric is the function of its name in this package."""

from functools import cache

from simulator.scoring.metrics import (
    answers,
    barge_in,
    closing,
    flow,
    hearing,
    packets,
    replies,
    task,
    trials,
    voice,
    wording,
)
from simulator.scoring.metrics.custom import installed_metrics
from simulator.scoring.metrics.definition import Metric

BUILT_IN_METRICS = (
    replies.greeting_latency_ms,
    replies.caller_wait_ms,
    replies.response_latency_ms,
    replies.meaningful_latency_ms,
    barge_in.stop_latency_ms,
    replies.recovery_latency_ms,
    flow.overlap_by_caller_ms,
    flow.overlap_by_agent_ms,
    flow.dead_air_ms,
    flow.inner_gap_ms,
    replies.latency_drift_ms,
    replies.reprompt_latency_ms,
    closing.hangup_latency_ms,
    replies.answered,
    answers.intelligible,
    answers.same_reply,
    answers.last_reply_finished,
    barge_in.barge_in_success,
    barge_in.hold_success,
    barge_in.backchannel_yield,
    barge_in.false_barge_in,
    barge_in.false_stop,
    replies.pause_takeover,
    replies.caller_cut_off,
    replies.expectation,
    hearing.heard_word_error,
    hearing.asked_again,
    hearing.read_back_wrong,
    task.dialogue_completed,
    task.task_verified,
    trials.revision_kept,
    trials.trial_timing,
    trials.trial_content,
    wording.filler_reply,
    wording.repeated_reply,
    wording.restart_after_interrupt,
    wording.topic_change,
    wording.early_claim_contradicted,
    voice.no_audio,
    voice.greeting_cut_off,
    closing.closing_cut_off,
    flow.agent_backchannels_per_min,
    wording.speech_rate_wpm,
    voice.loudness_db,
    voice.turn_loudness_db,
    voice.voice_change,
    voice.clipping_percent,
    voice.pitch_range_semitones,
    voice.pitch_rise_semitones,
    packets.packet_loss_percent,
    packets.jitter_ms,
    packets.reordering_percent,
)

# One miss fails a call, unless a threshold allows some.
FAULT_RATES = frozenset(
    each.name
    for each in (
        *(replies.answered, replies.pause_takeover, replies.expectation, task.dialogue_completed, task.task_verified),
        *(barge_in.barge_in_success, barge_in.hold_success, barge_in.backchannel_yield, barge_in.false_barge_in),
        *(answers.intelligible, answers.last_reply_finished),
        *(trials.revision_kept, trials.trial_timing, trials.trial_content),
    )
)
# Over a whole run, these would pool protocols and contexts that must be kept apart.
BY_SCENARIO_ONLY = frozenset({trials.trial_timing.name, trials.trial_content.name})


@cache
def all_metrics() -> dict[str, Metric]:
    """Raises InputError for an installed metric that cannot be used."""
    built_in = {metric.name: metric for metric in BUILT_IN_METRICS}
    return built_in | installed_metrics(taken=built_in)
