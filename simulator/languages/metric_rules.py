"""The metrics that take no sample unless the call's language has the words for their rule."""

from collections.abc import Iterable

from simulator.languages import language_for

_NEEDED_KEY = {
    "filler_reply": "fillers",
    "topic_change": "topics",
    "early_claim_contradicted": "claims",
    "speech_rate_wpm": "has_spaces",
}


def lacking_rule(metric: str, codes: Iterable[str | None]) -> str | None:
    """Says in which of these languages the metric cannot be measured."""
    if metric not in _NEEDED_KEY:
        return None
    lacking = sorted({each.label for each in map(language_for, set(codes)) if not getattr(each, _NEEDED_KEY[metric])})
    return f"ringtest has no rule for {metric} in {' or '.join(lacking)}" if lacking else None
