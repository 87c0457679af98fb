"""How well the agent hears, by its own transcript."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.heard import hearings_of, word_error
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.observations import MetricReading


def _word_errors(talk: Conversation) -> Iterator[MetricReading]:
    for hearing in hearings_of(talk):
        played = hearing.played
        is_whole = played.line.length == played.action.length and not hearing.may_lack_words
        has_other_words = "[aside:" in played.action.text  # whose place in the line is not known
        error = word_error(hearing, talk.language)
        if is_whole and played.action.takes_turn and not has_other_words and error is not None:
            yield MetricReading(round(error, 4), played.line.start, played.action.step)


heard_word_error = Metric(
    "heard_word_error",
    "rate",
    "caller's line",
    "Word error rate of the agent's own transcript, as the mean over lines",
    _word_errors,
    better="lower",
    matters=0.05,
    is_graded=True,
)
