"""The metrics that take no sample unless the call's language has the words for their rule."""

from collections.abc import Iterable

from simulator.languages import language_for

_NEEDED_KEYS = {
    "meaningful_latency_ms": ("fillers",),
    "asked_again": ("topics",),
    "filler_reply": ("fillers",),
    "same_reply": ("backchannels", "sentences"),  # "okay" may answer any line, and the caller may ask for a repeat
    "repeated_reply": ("stock_phrases", "topics"),  # an agent may well repeat an idle prompt
    "restart_after_interrupt": ("fillers",),
    "topic_change": ("topics",),
    "early_claim_contradicted": ("claims",),
    "speech_rate_wpm": ("has_spaces",),
}


def has_rule(metric: str, code: str | None) -> bool:
    return all(getattr(language_for(code), key) for key in _NEEDED_KEYS.get(metric, ()))


def lacking_rule(metric: str, codes: Iterable[str | None]) -> str | None:
    """Says in which of these languages the metric cannot be measured."""
    if metric not in _NEEDED_KEYS:
        return None
    lacking = sorted({language_for(code).label for code in set(codes) if not has_rule(metric, code)})
    return f"ringtest has no rule for {metric} in {' or '.join(lacking)}" if lacking else None
