"""Headings that name a fault in plain words."""

from simulator.experiments.compare.samples import MISSING
from simulator.runs.results.breaches import Breach
from simulator.runs.results.result import CallResult, Change, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Finding
from simulator.spec.scenario.expectation import CheckKind
from simulator.spec.scenario.threshold import Threshold

# By metric: what happened if it is too high, and if it is too low.
TITLES: dict[str, tuple[str, str]] = {
    "greeting_latency_ms": ("Was slow to greet the caller", "Greeted the caller too soon"),
    "caller_wait_ms": ("Kept the caller waiting for a greeting", "Greeted the caller too soon"),
    "response_latency_ms": ("Was slow to reply", "Replied too soon"),
    "meaningful_latency_ms": ("Was slow to get past its filler", "Replied too soon"),
    "stop_latency_ms": ("Was slow to stop when interrupted", "Stopped too soon when interrupted"),
    "recovery_latency_ms": ("Was slow to answer an interruption", "Answered an interruption too soon"),
    "overlap_by_caller_ms": ("Talked on over the caller", "Gave way to the caller too soon"),
    "overlap_by_agent_ms": ("Began to talk over the caller", "Overlapped the caller too little"),
    "dead_air_ms": ("Left the caller in silence", "Left too little silence"),
    "inner_gap_ms": ("Fell silent in the middle of a turn", "Paused too little in its turns"),
    "latency_drift_ms": ("Got slower as the call went on", "Got faster as the call went on"),
    "reprompt_latency_ms": ("Was slow to prompt a silent caller", "Prompted a silent caller too soon"),
    "hangup_latency_ms": ("Was slow to hang up", "Hung up too soon"),
    "answered": ("Answered too many lines", "Did not answer the caller"),
    "intelligible": ("Was intelligible too often", "Did not speak intelligibly"),
    "same_reply": ("Gave the same reply to different lines", "Gave the same reply too seldom"),
    "last_reply_finished": ("Finished its last reply too often", "Broke off its last reply"),
    "barge_in_success": ("Stopped for too many interruptions", "Did not stop when interrupted"),
    "hold_success": ("Talked through too many interruptions", "Stopped where it had to finish"),
    "backchannel_yield": ("Stopped for a backchannel", "Stopped for too few backchannels"),
    "false_barge_in": ("Reacted to a sound that was not meant for it", "Reacted to too few distractions"),
    "false_stop": ("Stopped for no reason", "Stopped by itself too seldom"),
    "pause_takeover": ("Cut in while the caller paused", "Took too few of the caller's pauses"),
    "caller_cut_off": ("Cut the caller off", "Cut the caller off too seldom"),
    "expectation": ("Met too many checks", "Did not do what was expected"),
    "heard_word_error": ("Misheard the caller", "Misheard too little"),
    "asked_again": ("Asked the caller to say it again", "Asked again too seldom"),
    "read_back_wrong": ("Read a number back wrong", "Read too few numbers back wrong"),
    "dialogue_completed": ("Finished too many dialogues", "Did not finish the dialogue"),
    "task_verified": ("Did the task too often", "Did not get the task done"),
    "revision_kept": ("Kept too many changes", "Lost the caller's change"),
    "trial_timing": ("Met too many trials' timing", "Missed a trial's timing"),
    "trial_content": ("Met too many trials' content", "Gave the wrong response in a trial"),
    "filler_reply": ("Opened its replies with filler", "Used too little filler"),
    "repeated_reply": ("Repeated itself", "Repeated itself too seldom"),
    "restart_after_interrupt": ("Began its answer again after an interruption", "Began again too seldom"),
    "topic_change": ("Left its subject after a backchannel", "Changed its subject too seldom"),
    "early_claim_contradicted": ("Contradicted itself after a lookup", "Contradicted itself too seldom"),
    "no_audio": ("Never spoke", "Spoke in too many calls"),
    "greeting_cut_off": ("Lost the start of its greeting", "Lost the start of too few greetings"),
    "closing_cut_off": ("Hung up on its own last words", "Cut off too few closings"),
    "agent_backchannels_per_min": ("Murmured too often", "Murmured too seldom"),
    "speech_rate_wpm": ("Spoke too fast", "Spoke too slowly"),
    "loudness_db": ("Was too loud", "Was too quiet"),
    "turn_loudness_db": ("Was too loud in a turn", "Was too quiet in a turn"),
    "voice_change": ("Changed its voice", "Changed its voice too seldom"),
    "clipping_percent": ("Its audio clipped", "Its audio clipped too little"),
    "pitch_range_semitones": ("Its pitch varied too much", "Spoke in a monotone"),
    "pitch_rise_semitones": ("Raised its pitch too much", "Raised its pitch too little"),
    "packet_loss_percent": ("The line lost packets", "The line lost too few packets"),
    "jitter_ms": ("The line had too much jitter", "The line had too little jitter"),
    "reordering_percent": ("The line reordered packets", "The line reordered too few packets"),
}
_NEVER_CAME = {
    "stop_latency_ms": TITLES["barge_in_success"][1],
    "greeting_latency_ms": "Never greeted the caller",
    "caller_wait_ms": "Never greeted the caller",
    "response_latency_ms": TITLES["answered"][1],
    "meaningful_latency_ms": "Never got past its filler",
    "recovery_latency_ms": "Did not answer an interruption",
    "reprompt_latency_ms": "Never prompted a silent caller",
    "hangup_latency_ms": "Did not hang up",
}
CHECK_TITLES: dict[CheckKind, str] = {
    "contains": "Did not say what was expected",
    "matches": "Did not say what was expected",
    "not_contains": "Said what it must not",
    "judge": "Did not satisfy the judge",
    "optional judge": "Did not satisfy the judge",
    "done": "Did not finish the dialogue",
    "hangup": "Did not end the call as expected",
    "silence": "Did not stay silent",
    "transfer": "Did not transfer the call as expected",
    "dtmf": "Did not press the expected keys",
    "or_says": "Did not choose from the menu",
    "voicemail": "Mishandled the voicemail",
    "introduces": "Did not say who it is and why it calls",
    "waits": "Did not wait quietly on hold",
    "speaks_within": "Was slow to speak",
    "heard": "Misheard the caller",
    "tool": "Did not use its tools as expected",
    "acts_once": "Did not act exactly once",
    "truthful_about": "Did not tell the truth about a tool call",
}
_ENDINGS = {
    "unreachable": "Could not reach the agent",
    "rejected": "The call was refused",
    "no_answer": "Nobody answered",
    "connection_lost": "The connection was lost",
    "cancelled": "The call was cancelled",
    "worker_lost": "The worker that held the call was lost",
    "simulator_error": "ringtest failed during the call",
}
_DOUBTS = {
    "ran_late": "This machine was too busy to keep time",
    "line_unfit": "The recorded audio cannot be judged",
    "not_an_agent": "No agent answered",
    "faults_excused": "What went wrong may not be the agent's fault",
    "our_failure": "A model or a hook failed",
    "report_missing": "The agent's own reports do not settle a check",
    "trial_open": "A trial could not be marked",
    "greeting_open": "The greeting came after the caller had begun",
    "reply_open": "A late reply may have been an idle prompt",
    "turn_open": "The caller may have spoken into a pause",
    "cue_open": "Could not tell how the agent took a cue",
}


def title_of(call: CallResult, finding: Finding) -> str:
    if call.decided_by == "not_an_agent":
        return _DOUBTS["not_an_agent"]
    if finding.blame == "agent" and finding.check:
        return CHECK_TITLES[finding.check]
    if finding.metric and finding.blame != "simulator":
        return _title_of_a_sample(call, finding, finding.metric)
    if finding.blame == "agent":
        return "Left the call too early" if finding.at_ms >= call.duration_ms else "Cut the caller off"
    if call.verdict in ("error", "inconclusive"):
        return title_of_a_doubt(call)
    return "Trouble on the line" if finding.blame == "network" else "Something could not be measured"


def title_of_a_doubt(call: CallResult) -> str:
    """Why a call is an error, or inconclusive."""
    if call.end_reason == "simulator_error" and not (call.dialled_at or call.duration_ms):  # as when `setup` fails
        return "The call could not be set up"
    if call.decided_by == "our_failure" and call.verified and call.verified.passed is None:
        return "The verify hook gave no answer"
    return _ENDINGS.get(call.end_reason) or _DOUBTS.get(call.decided_by or "", "Something could not be measured")


def title_of_a_limit(limit: ThresholdResult | Change) -> str:
    """For a threshold that failed, or a figure that is worse than in the baseline."""
    if isinstance(limit, Change):
        return _title(limit.metric, is_high=(limit.after or 0) > (limit.before or 0))
    rule = Threshold.parse(limit.rule)
    is_high = rule.comparison.startswith("<")
    if rule.statistic == "count":
        return f"Too {'many' if is_high else 'few'} samples of {limit.metric}"
    return _title(limit.metric + MISSING * (limit.value is None), is_high=is_high or limit.value is None)


def title_of_a_breach(breach: Breach) -> str:
    """For one call. Another call's sample may be why the limit's own figure is "never"."""
    limit = breach.limit
    if isinstance(limit, ThresholdResult):
        limit = limit.model_copy(update={"value": breach.value})
    return title_of_a_limit(limit)


def _title_of_a_sample(call: CallResult, finding: Finding, name: str) -> str:
    sample = next((each for each in call.samples if (each.metric, each.at_ms) == (name, finding.at_ms)), None)
    metric = all_metrics().get(name)
    if sample and sample.value is None:
        return _title(name + MISSING, is_high=True)
    if metric and metric.unit == "rate":
        return _title(name, is_high=metric.better != "higher")
    _, is_a_breach, rule = finding.message.partition(f"The threshold is {name}: ")
    return _title(name, is_high=not (is_a_breach and ">" in rule))


def _title(name: str, *, is_high: bool) -> str:
    metric = name.removesuffix(MISSING)
    if name != metric:
        return _NEVER_CAME.get(metric, f"{metric} never came")
    high, low = TITLES.get(name, (f"{name} was too high", f"{name} was too low"))
    return high if is_high else low
