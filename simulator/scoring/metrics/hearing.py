"""How well the agent hears, by its own transcript and by its replies."""

from collections.abc import Iterator
from itertools import groupby, product

from rapidfuzz.distance import Levenshtein

from simulator.audio.phrase import text_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.heard import hearings_of, tokens_of, without_markup, word_error
from simulator.scoring.metrics.definition import Metric, rate
from simulator.scoring.metrics.wording import replies_in_words
from simulator.scoring.observations import MetricReading
from simulator.scoring.vocabulary import asks_again

_SHORTEST_NUMBER = 4  # digits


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


@rate("reply", "Replies that ask the caller to say the line again", "lower", needs_words=True)
def asked_again(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        if not line.action.is_keys:
            yield MetricReading(int(asks_again(text_of(phrases), talk.language)), line.line.start, line.action.step)


@rate("number that is read back", "Numbers of 4 digits or more that came back wrong", "lower", needs_words=True)
def read_back_wrong(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        said = [each for each in numbers_in(line.action.text, talk.language) if len(each) >= _SHORTEST_NUMBER]
        pairs = [] if line.action.is_keys else list(product(said, numbers_in(text_of(phrases), talk.language)))
        if any(ours == theirs for ours, theirs in pairs):
            yield MetricReading(0, line.line.start, line.action.step)
        elif any(_is_a_slip(ours, theirs) for ours, theirs in pairs):
            yield MetricReading(1, line.line.start, line.action.step)


def _is_a_slip(said: str, back: str) -> bool:
    """Another number is no read-back, nor is a part of this one, or this one run into another."""
    is_close = Levenshtein.distance(said, back) <= len(said) // 3
    return is_close and said not in back and not (said.endswith(back) or said.startswith(back))


def numbers_in(text: str, language: str) -> list[str]:
    """As digits, however they are grouped."""
    tokens = tokens_of(without_markup(text), language)
    return ["".join(run) for is_a_number, run in groupby(tokens, str.isdigit) if is_a_number]
