"""An agent that says "one moment" and never answers has made a sound in time, but has not replied."""

from itertools import chain, takewhile

from simulator.audio.phrase import Phrase, english_of
from simulator.audio.samples import Span
from simulator.audio.timeline import BREATH_MS
from simulator.scoring.checks.expectations import judge_expectations
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.stock_phrases import STOCK_PHRASE_MS, asks_if_caller_is_there
from simulator.scoring.vocabulary import asks_caller_to_wait, is_a_question, promises_more
from simulator.spec.scenario.expectation import RUBRIC_CHECKS


def broken_promises(talk: Conversation) -> dict[Exchange, list[Phrase]]:
    """Each line with the filler that was all it got in its full time.

    There is none if the agent answered any line, or met a check, since it may then only be slow with one lookup.
    """
    replies = {line: _promise(talk, line) for line in talk.lines if _was_heard_out(talk, line)}
    if not replies or not all(replies.values()) or talk.tape.ending.reason == "transferred":
        return {}
    if any(check.is_met and check.kind not in RUBRIC_CHECKS for check in judge_expectations(talk)):
        return {}
    return {line: promise for line, promise in replies.items() if _had_its_time(talk, line, promise[-1])}


def possible_promises(talk: Conversation) -> list[Phrase]:
    """Short replies whose words are all that keeps the agent from that fault."""
    replies = {line: _reply(talk, line) for line in talk.lines if _was_heard_out(talk, line)}
    phrases, longest = list(chain(*replies.values())), talk.timeline.samples(STOCK_PHRASE_MS)
    if not all(each.text is not None and each.length < longest for each in phrases):
        return []
    has_waited = any(_had_its_time(talk, line, reply[0]) for line, reply in replies.items())
    if not (has_waited and any(promises_more(each.text or "", talk.language) for each in talk.timeline.phrases)):
        return []
    return [phrase for line, reply in replies.items() if not _promise(talk, line) for phrase in reply]


def _reply(talk: Conversation, line: Exchange) -> list[Phrase]:
    return talk.timeline.beginning_in(line.line.end if line.reply is None else line.reply, line.listened_until)


def _was_heard_out(talk: Conversation, line: Exchange) -> bool:
    """What the caller cut into may have been anything."""
    phrases = _reply(talk, line) if line.judges_reply and line.answered else []
    is_cut_into = any(cue.action.takes_turn and cue.span and cue.span.start == line.listened_until for cue in talk.cues)
    return bool(phrases) and not is_cut_into


def _promise(talk: Conversation, line: Exchange) -> list[Phrase]:
    """The reply up to any idle prompt, if it only asks the caller to wait."""
    first, *rest = _reply(talk, line)
    said = [first, *takewhile(lambda each: not asks_if_caller_is_there(each.english, talk.language), rest)]
    is_made_out = all(each.text for each in said)
    only_prompts = all(asks_if_caller_is_there(each.english, talk.language) for each in rest[len(said) - 1 :])
    return said if is_made_out and only_prompts and asks_caller_to_wait(english_of(said), talk.language) else []


def _had_its_time(talk: Conversation, line: Exchange, promise: Phrase) -> bool:
    """By asking "Are you still there?", the agent shows that it has nothing more to say."""
    wait = Span(promise.end, max(promise.end, talk.undisturbed_until(line)))
    if any(hold.overlap(wait) for hold in talk.tape.holds):
        return False
    prompts = talk.timeline.beginning_in(*wait)
    has_given_up = any(is_a_question(each.text, talk.language) for each in prompts)
    return has_given_up or wait.length >= line.action.timeout - talk.timeline.samples(BREATH_MS)
