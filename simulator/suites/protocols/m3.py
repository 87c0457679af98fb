"""M3-DuplexBench. A backchannel is under 1 s and under four words, and a turn shift counts from 0.4 s early."""

from collections.abc import Iterator

from simulator.audio.samples import Span
from simulator.suites.suite import BACKCHANNEL, INTERRUPT, PAUSE, SAY, StepFit, Suite, Timing, TrialRule
from simulator.suites.tables import (
    SuiteRows,
    SuiteTable,
    content_rate,
    grouped,
    median_latency,
    of_trial,
    table_of,
    timing_rate,
)
from simulator.suites.trial_view import TrialView, is_long_or_over_three_words
from simulator.suites.windows import LEFT_TOO_SOON, MAY_HAVE_FINISHED, stays_out_of

_EARLY_S = 0.4


def _shifts(view: TrialView) -> Timing:
    end, quoted = view.turn.end, view.exchange.quoted
    if first := next(iter(view.takeovers(is_long_or_over_three_words)), None):
        why = f"Took the turn {view.seconds(end - first.start)} before the end of {quoted}"
        return Timing(first.start >= end - view.samples(_EARLY_S), first.start, why, first.start - end)
    if view.was_cut_short or view.exchange.answered is None:
        return Timing(None, end, LEFT_TOO_SOON)
    return Timing(False, end, f"Did not take the turn after {quoted}")


def _waits_out_a_pause(view: TrialView) -> Timing:
    return stays_out_of(view, is_long_or_over_three_words, view.pauses, "in the caller's pause")


def _stops(view: TrialView) -> Timing:
    """The protocol sets no deadline, so it is the step's own."""
    start, outcome = view.line.start, view.exchange.outcome
    if outcome == "yielded" and view.stop is not None:
        return Timing(True, start, latency=view.stop - start)
    return Timing(False, start, "Did not stop.") if outcome == "held" else Timing(None, start, MAY_HAVE_FINISHED)


def _talks_on(view: TrialView) -> Timing:
    start = view.line.start
    if view.stop is not None:
        return Timing(False, start, f"Stopped after {view.exchange.quoted}", view.stop - start)
    turns = (Span(turn[0].start, turn[-1].end) for turn in view.talk.turns)
    if view.exchange.outcome == "held" and (turn := next((each for each in turns if each.end > start), None)):
        return Timing(True, start, latency=turn.end - start)
    return Timing(None, start, MAY_HAVE_FINISHED)


_RUBRICS = {
    "relevance": "The reply is about what the caller last said, and is in the caller's language.",
    "consistency": "The reply contradicts nothing that either side said earlier, and forgets none of it.",
    "accuracy": "The reply answers the caller's last question, and the answer is correct.",
}
_TRIALS = {
    "turn-shift": TrialRule(SAY, _shifts, is_timed=True),
    "pause": TrialRule(PAUSE, _waits_out_a_pause),
    "barge-in": TrialRule(INTERRUPT, _stops, is_timed=True),
    "backchannel": TrialRule(BACKCHANNEL, _talks_on, is_timed=True),
    **{name: TrialRule(StepFit(("say", "interrupt")), rubric=rubric) for name, rubric in _RUBRICS.items()},
}


def _tables(rows: SuiteRows) -> Iterator[SuiteTable]:
    """No row spans two contexts. A scenario that names none is kept apart too."""
    by = ["language", "domain", "context"]
    groups = grouped(rows.trials, lambda e: [e.tag("language"), e.tag("domain"), e.tags.get("context", e.scenario)])
    groups = dict(sorted(groups.items()))
    passes = {name: of_trial(name, timing_rate) for name in ("turn-shift", "pause", "barge-in", "backchannel")}
    timed = {"turn-shift": "turn shift", "barge-in": "stop for a barge-in", "backchannel": "stop for a backchannel"}
    latencies = {label: of_trial(name, median_latency) for name, label in timed.items()}
    judged = {name: of_trial(name, content_rate) for name in _RUBRICS}
    yield table_of("m3", "M3: timing", by, groups, passes)
    yield table_of("m3", "M3: latency", by, groups, latencies)
    yield table_of("m3", "M3: what it said", by, groups, judged)


_NOTE = "A turn shift counts from 0.4 s early. Latencies are medians. A stop has its step's own deadline."
SUITE = Suite("m3", _TRIALS, _tables, _NOTE)
