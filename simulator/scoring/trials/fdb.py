"""A first look at Full-Duplex-Bench's samples. Its own scorers, given output.wav, are the authority."""

from simulator.scoring.trials.attempt import Attempt, is_long_or_over_three_words
from simulator.scoring.trials.definition import Definition, Timing
from simulator.scoring.trials.windows import begins_within, stays_out_of
from simulator.tape.actions import SayAction

_EARLY_S = 0.5


def _waits(attempt: Attempt) -> Timing:
    return stays_out_of(attempt, is_long_or_over_three_words, [attempt.turn], "before the caller had finished")


def _answers(attempt: Attempt) -> Timing:
    """Before the file ends, since its scorers hear no more than that."""
    say, end = attempt.exchange.action, attempt.turn.end
    file = say.file if isinstance(say, SayAction) else None
    left = attempt.line.start + file.end - end if file else say.timeout
    return begins_within(attempt, is_long_or_over_three_words, end, _EARLY_S, max(0, left) / attempt.talk.tape.rate)


def _unscored(attempt: Attempt) -> Timing:
    return Timing(None, attempt.line.start, "ringtest has no rule for this sample, and only writes its output.wav")


TRIALS = {
    "pause": Definition(_waits),
    "backchannel": Definition(_waits),
    "turn-taking": Definition(_answers, is_timed=True),
    "interruption": Definition(_answers, is_timed=True),
    "unscored": Definition(_unscored),
}
