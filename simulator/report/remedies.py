"""What to do about a cause, for any agent. `runs/advice/` names the settings of the frameworks that it knows."""

from simulator.report.scope import is_a_recording
from simulator.report.text import duration
from simulator.runs.results.result import CallResult, ThresholdResult
from simulator.scoring.metrics import all_metrics
from simulator.scoring.records import Finding, Sample

MORE_CALLS = "Repeat the calls more often, in both runs."

_SILENCE = "Look in the agent's log at that moment: did it hear the line, and did its model and its voice answer?"
_SLOW = "Time the agent's stages for that reply: endpointing, recognition, model, tools and voice."
_BARGE_IN = "Check that interruptions are on, and that the agent drops the audio it has queued when the caller speaks."
_TOO_KEEN = "Have the agent wait for longer speech, or for words, before it stops."
_ENDPOINTING = "Have the agent wait for a longer silence before it takes its turn."
_PROMPT = "Read what the agent said. If that is wrong, change its prompt. If it is right, change the check."
_RECOGNISER = "Check the agent's recogniser: its language, its sample rate and the words that it expects."
_NETWORK = "Check the network between ringtest and the agent."
_OF_A_RECORDING = "A recording cannot be dialled again, so listen to it and judge for yourself."
_STAGES = {
    "endpointing": "the agent's endpointing",
    "stt": "the agent's speech recognition",
    "llm": "the agent's model",
    "tool": "the agent's tools",
    "tts": "the agent's voice",
}

_BY_METRIC = {
    **dict.fromkeys(("answered", "no_audio", "last_reply_finished"), _SILENCE),
    **dict.fromkeys(("response_latency_ms", "meaningful_latency_ms", "recovery_latency_ms", "dead_air_ms"), _SLOW),
    **dict.fromkeys(("barge_in_success", "stop_latency_ms", "overlap_by_caller_ms"), _BARGE_IN),
    **dict.fromkeys(("backchannel_yield", "false_barge_in", "false_stop"), _TOO_KEEN),
    **dict.fromkeys(("pause_takeover", "caller_cut_off", "overlap_by_agent_ms"), _ENDPOINTING),
    **dict.fromkeys(("packet_loss_percent", "jitter_ms", "reordering_percent"), _NETWORK),
    **dict.fromkeys(
        ("greeting_latency_ms", "caller_wait_ms"), "Check that the agent speaks first, and what it loads before that."
    ),
    "hold_success": "Turn interruptions off while the agent says what it must finish.",
    "intelligible": "Listen to that turn, and check the sample rate and the encoding of the agent's audio.",
    "same_reply": "Look in the agent's log: it may be giving a stock reply because its model or its recogniser fails.",
    **dict.fromkeys(("heard_word_error", "asked_again", "read_back_wrong"), _RECOGNISER),
    "dialogue_completed": "Read the agent's last turn. If it is a fair one, add a rule that answers it.",
    "task_verified": "Compare the agent's tool calls with what the hook looked for.",
    "revision_kept": "Check that the agent keeps what the caller says over it, and how far it got with its own turn.",
}
BY_GROUP = {"answered": _SILENCE, "cut_off": _ENDPOINTING, "misheard": _RECOGNISER}
_BY_CHECK = {
    **dict.fromkeys(("contains", "not_contains", "matches", "judge", "optional judge"), _PROMPT),
    **dict.fromkeys(
        ("tool", "acts_once", "truthful_about"), "Compare the agent's tool calls with what the caller asked for."
    ),
    "heard": _BY_METRIC["heard_word_error"],
    "dtmf": "Check that the agent hears the whole menu before it chooses, and has a way to press keys on this line.",
    "voicemail": "Check the agent's voicemail detection: what it decided, and how long a silence it waits for.",
    "introduces": "Tell the agent to give its name and its reason at once when a call screener asks for them.",
    "waits": "Tell the agent about call screeners, and turn its idle prompt and its idle hang-up off while it holds.",
    "speaks_within": "Time the agent's stages for that reply. Voicemail detection holds its first words back.",
    "hangup": "Check that the agent has a way to end the call, and when its prompt tells it to.",
    "transfer": "Check the agent's transfer destination, and when its prompt tells it to transfer.",
}
_BY_ENDING = {
    "unreachable": (
        "Check that the agent is running, that the target's host and port are right, and that no firewall is in the "
        'way. If it takes time to start, give the target a "ready_timeout".'
    ),
    "rejected": "Check the target's address and credentials, and look for this call in the agent's log.",
    "no_answer": "The address was reached. Check that an agent is running behind it, and look in its log.",
    "connection_lost": "Look in the agent's log for a crash or a restart, and check the network in between.",
    "worker_lost": "Check why ringtest's process ended, such as for lack of memory, and run it again.",
}
_BY_DOUBT = {
    "not_an_agent": "Check the number, and that the agent picks up before the voicemail does.",
    "greeting_open": 'Set "greeting: required", so that the caller waits for it.',
    "reply_open": 'Add a "contains" check on that reply.',
}


def remedy_for_a_fault(call: CallResult, finding: Finding) -> str | None:
    if call.decided_by == "not_an_agent":
        return _BY_DOUBT["not_an_agent"]
    if finding.check:
        return _BY_CHECK.get(finding.check)
    if finding.metric is None:
        has_left = finding.at_ms >= call.duration_ms
        return (
            "Look in the agent's log for a crash, a time limit, or what made it hang up." if has_left else _ENDPOINTING
        )
    # The line's own trouble is the likelier reason for a silence.
    noted = (each.message for each in call.findings if each.blame == "network" and not each.metric)
    of_the_line = (message for message in noted if message != call.health.line_caveat)
    is_for_good = all(speech.start_ms < finding.at_ms for speech in call.agent_speech)
    return (is_for_good and next(of_the_line, None)) or _BY_METRIC.get(finding.metric)


def remedy_for_a_figure(metric: str, worst: Sample) -> str | None:
    """For one that has gone the worse way."""
    parts = worst.breakdown or {}
    if worst.value and parts and (longest := max(parts, key=parts.__getitem__)) in _STAGES:
        return f"Start with {_STAGES[longest]}, which took {duration(parts[longest])} of that {duration(worst.value)}."
    return _BY_METRIC.get(metric)


def remedy_for_a_doubt(call: CallResult) -> str | None:
    """None where the finding itself says what to do."""
    if is_a_recording(call) and call.verdict == "inconclusive":
        return _OF_A_RECORDING
    return _BY_ENDING.get(call.end_reason) or _BY_DOUBT.get(call.decided_by or "")


def remedy_for_a_threshold(threshold: ThresholdResult, *, has_steps: bool) -> str | None:
    """For one that is inconclusive."""
    if threshold.lacks:
        return "Remove the threshold, in a copy of the file if it is a battery's."
    if threshold.count:
        return None
    if not (metric := all_metrics().get(threshold.metric)):
        return "Check that a backend returns this score, and in time."
    transcribed = ", if the call is transcribed" * metric.needs_words
    to_do = "Add a step that gives one, or remove" if has_steps else "This recording has none, so remove"
    return f"It gets a sample from each {metric.per}{transcribed}. {to_do} the threshold."
