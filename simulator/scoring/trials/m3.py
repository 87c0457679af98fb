"""M3-DuplexBench. A backchannel is under 1 s and under four words, and a turn shift counts from 0.4 s early."""

from simulator.audio.samples import Span
from simulator.scoring.trials.attempt import Attempt, is_long_or_over_three_words
from simulator.scoring.trials.definition import Definition, Timing
from simulator.scoring.trials.windows import LEFT_TOO_SOON, MAY_HAVE_FINISHED, stays_out_of

_EARLY_S = 0.4


def _shifts(attempt: Attempt) -> Timing:
    end, quoted = attempt.turn.end, attempt.exchange.quoted
    if first := next(iter(attempt.takeovers(is_long_or_over_three_words)), None):
        why = f"Took the turn {attempt.seconds(end - first.start)} before the end of {quoted}"
        return Timing(first.start >= end - attempt.samples(_EARLY_S), first.start, why, first.start - end)
    if attempt.was_cut_short or attempt.exchange.answered is None:
        return Timing(None, end, LEFT_TOO_SOON)
    return Timing(False, end, f"Did not take the turn after {quoted}")


def _waits_out_a_pause(attempt: Attempt) -> Timing:
    return stays_out_of(attempt, is_long_or_over_three_words, attempt.pauses, "in the caller's pause")


def _stops(attempt: Attempt) -> Timing:
    """The protocol sets no deadline, so it is the step's own."""
    start, outcome = attempt.line.start, attempt.exchange.outcome
    if outcome == "yielded" and attempt.stop is not None:
        return Timing(True, start, latency=attempt.stop - start)
    return Timing(False, start, "Did not stop.") if outcome == "held" else Timing(None, start, MAY_HAVE_FINISHED)


def _talks_on(attempt: Attempt) -> Timing:
    start = attempt.line.start
    if attempt.stop is not None:
        return Timing(False, start, f"Stopped after {attempt.exchange.quoted}", attempt.stop - start)
    turns = (Span(turn[0].start, turn[-1].end) for turn in attempt.talk.turns)
    if attempt.exchange.outcome == "held" and (turn := next((each for each in turns if each.end > start), None)):
        return Timing(True, start, latency=turn.end - start)
    return Timing(None, start, MAY_HAVE_FINISHED)


TRIALS = {
    "turn-shift": Definition(_shifts, is_timed=True),
    "pause": Definition(_waits_out_a_pause),
    "barge-in": Definition(_stops, is_timed=True),
    "backchannel": Definition(_talks_on, is_timed=True),
    "relevance": Definition(rubric="The reply is about what the caller last said, and is in the caller's language."),
    "consistency": Definition(
        rubric="The reply contradicts nothing that either side said earlier, and forgets none of it."
    ),
    "accuracy": Definition(rubric="The reply answers the caller's last question, and the answer is correct."),
}
