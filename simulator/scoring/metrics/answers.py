"""Whether what came in reply was an answer at all."""

from collections.abc import Iterator

from simulator.audio.phrase import Phrase, text_of
from simulator.languages.metric_rules import has_rule
from simulator.scoring.checks.expectations import judge_expectations
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.metrics.definition import rate
from simulator.scoring.metrics.wording import is_the_same, quoted, replies_in_words
from simulator.scoring.observations import MetricReading
from simulator.scoring.rules.intelligibility import judge_turn
from simulator.scoring.rules.unprompted_stops import has_died_at, last_words_of_a_reply
from simulator.scoring.vocabulary import (
    asks_caller_to_wait,
    asks_to_hear_it_again,
    is_a_question,
    is_bare_yes_or_no,
    is_filler,
    is_murmur,
)
from simulator.tape.actions import MachineAction


@rate("agent turn", "Turns that are speech: no gibberish, no song, and at the right rate", "higher", needs_words=True)
def intelligible(talk: Conversation) -> Iterator[MetricReading]:
    for turn in talk.turns:
        is_intelligible, flaw = judge_turn(talk, turn)
        line = next((line for line in reversed(talk.lines) if line.line.start <= turn[0].start), None)
        what = f"Its reply to {line.quoted} is" if line else "Its greeting is"
        if is_intelligible is not None:
            fault = None if is_intelligible else f"{what} not intelligible. {flaw}."
            yield MetricReading(int(is_intelligible), turn[0].start, line.action.step if line else None, fault)


@rate("reply", "Replies in the words of its reply to a different line", "lower", needs_words=True)
def same_reply(talk: Conversation) -> Iterator[MetricReading]:
    replies, repeats, is_stuck = _repeated_replies(talk)
    for place, ((line, phrases), repeated) in enumerate(zip(replies, repeats, strict=True)):
        message = None
        if repeated and repeated[-1]:  # to come back to something later is often right
            previous, _ = replies[place - 1]
            message = f"Gave one reply to both {previous.quoted} and {line.quoted}: {quoted(text_of(phrases))}"
        fault, remark = (message, None) if is_stuck else (None, message)
        yield MetricReading(int(any(repeated)), phrases[0].start, line.action.step, fault, remark)


def may_be_stuck(talk: Conversation) -> bool:
    """It gave one reply to every line, in a language in which `same_reply` cannot tell whether that was right."""
    return not has_rule(same_reply.name, talk.language) and _repeated_replies(talk)[2]


def _repeated_replies(talk: Conversation) -> tuple[list[tuple[Exchange, list[Phrase]]], list[list[bool]], bool]:
    """The replies, which of the earlier ones each repeats, and whether all are the same."""
    replies = [(line, reply) for line, reply in replies_in_words(talk) if _asks_for_news(line, reply, talk.language)]
    repeats = [[_repeats(talk.language, *each, *before) for before in replies[:at]] for at, each in enumerate(replies)]
    return replies, repeats, len(replies) > 1 and all(each[-1] for each in repeats[1:]) and not _has_shown_more(talk)


def _asks_for_news(line: Exchange, reply: list[Phrase], language: str) -> bool:
    """Whether the line needs a reply of its own. An "okay" can answer any number of statements."""
    if isinstance(line.action, MachineAction):  # whoever picks up after it must be told the same
        return False
    only_acknowledges = not is_a_question(line.action.text, language) and is_murmur(text_of(reply), language)
    return not (only_acknowledges or asks_to_hear_it_again(line.action.text, language))


def _repeats(language: str, line: Exchange, reply: list[Phrase], earlier: Exchange, its_reply: list[Phrase]) -> bool:
    if words_of(line.action.text, language) == words_of(earlier.action.text, language):
        return False
    if all(asks_caller_to_wait(text_of(each), language) for each in (reply, its_reply)):
        return True  # one "one moment" says no more than another
    meant = [
        [each for each in phrases if not is_filler(each.text or "", language)] or phrases
        for phrases in (reply, its_reply)
    ]
    words, earlier_words = (words_of(text_of(each), language) for each in meant)
    is_bare = is_bare_yes_or_no(text_of(meant[0]), language)
    return not is_bare and (words == earlier_words or is_the_same(words, earlier_words, language))


def _has_shown_more(talk: Conversation) -> bool:
    """A scenario that checks for these very words, or that only times cues, is not about new answers."""
    has_met_words = any(
        each.is_met and each.kind in ("contains", "matches") and each.at > talk.lines[-1].line.start
        for each in judge_expectations(talk)
    )
    return has_met_words or bool(talk.cues)


@rate("call that ends on a reply", "Last replies that the agent spoke to their end", "higher")
def last_reply_finished(talk: Conversation) -> Iterator[MetricReading]:
    if (last := last_words_of_a_reply(talk)) is None:
        return
    has_died, line = has_died_at(talk, last), talk.lines[-1]
    if has_died:
        how = talk.how_it_left if talk.tape.ending.is_the_agents else "Fell silent for good"
        yield MetricReading(0, last.end, line.action.step, f"{how} in the middle of its reply to {line.quoted}")
    elif has_died is False and last.ending != "lost":
        yield MetricReading(1, last.end, line.action.step)
