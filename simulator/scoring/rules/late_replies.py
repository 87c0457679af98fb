"""A late, short utterance may be an idle prompt, in any words. It counts as a reply only on evidence that it is one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from simulator.audio.phrase import Phrase, english_of, gaps_between, text_of
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.scoring.checks.word_match import contains, words_of
from simulator.scoring.exchanges import Exchange
from simulator.scoring.rules.idle_prompts import prompt_in
from simulator.scoring.stock_phrases import only_calls_out, responds_to
from simulator.scoring.vocabulary import ends_in_a_question
from simulator.tape.actions import IDLE_MS, ExpectAction, only
from simulator.tape.tape import Tape

_LONGEST_PROMPT_MS = 6000
_SAME_TIMER_MS = 700
_AS_SLOW_MS = 1000
_SAME_WORDS = 0.8


class _CallerSilence(NamedTuple):
    """A silence that the caller left after the agent's turn, in which an idle timer would run."""

    length: Samples
    broken_by: list[Phrase]
    is_a_control: bool  # so it is as long as both waits were in the last attempt


def possible_prompt(line: Exchange, timeline: SpeechTimeline) -> list[Phrase]:
    """The reply's phrases, if it is late enough and short enough to be an idle prompt."""
    if line.reply is None or line.reply - line.line.end < timeline.samples(IDLE_MS):
        return []
    speech = _utterance(timeline.beginning_in(line.reply, line.listened_until), timeline)
    return speech if sum(phrase.length for phrase in speech) < timeline.samples(_LONGEST_PROMPT_MS) else []


def control_needed(line: Exchange, timeline: SpeechTimeline) -> Samples:
    """How long a test silence must be to reveal an idle timer, which may count from the agent's last words."""
    assert line.reply is not None
    return max(_waits(line, timeline)) + 2 * timeline.samples(_SAME_TIMER_MS)


def without_prompts(exchanges: list[Exchange], tape: Tape, timeline: SpeechTimeline) -> list[Exchange]:
    exchanges = [_unless_it_plainly_prompts(each, timeline) for each in exchanges]
    late = {each: speech for each in exchanges if (speech := possible_prompt(each, timeline))}
    doubtful = {each: speech for each, speech in late.items() if not _answers_in_words(each, speech, tape, timeline)}
    if not doubtful:
        return exchanges
    usual = [each.reply - each.line.end for each in exchanges if each.reply is not None and each not in doubtful]
    silences = list(_silences([each for each in exchanges if each.span], doubtful, tape, timeline))
    return [
        _settled(each, doubtful[each], max(usual, default=0), silences, timeline) if each in doubtful else each
        for each in exchanges
    ]


def _unless_it_plainly_prompts(line: Exchange, timeline: SpeechTimeline) -> Exchange:
    if line.reply is None:
        return line
    speech = _utterance(timeline.beginning_in(line.reply, line.listened_until), timeline)
    if only_calls_out(english_of(speech), line.action.text, timeline.language):
        return _prompted(line, speech)
    prompt = prompt_in(Span(line.reply, line.listened_until), line.line.end, timeline)
    return _prompted(line, [prompt]) if prompt else line


def _prompted(line: Exchange, speech: Sequence[Phrase]) -> Exchange:
    return replace(line, answered=False, reply=None, prompted=text_of(speech))


def _answers_in_words(line: Exchange, speech: list[Phrase], tape: Tape, timeline: SpeechTimeline) -> bool:
    """Whether the words show a real reply. To ask its last question again is a prompt too."""
    text, language = text_of(speech), tape.language
    of_this_reply = takewhile(lambda each: not each.takes_turn, tape.actions[line.action.step + 1 :])
    of_its_speech = (each for each in only(ExpectAction, of_this_reply) if each.waits and each.condition.checks)
    checks = next((each.condition.checks for each in of_its_speech), ())
    wanted = [words for kind, words in checks if kind == "contains"]
    if any(contains(text, words, language) for words in wanted):
        return True
    if (before := timeline.phrase_before(line.line.start)) and before.text and _is_the_same(speech[-1:], [before]):
        return False
    then = next((played for played in tape.steps if (played.due or 0) > speech[0].start), None)
    was_foreseen = bool(then and (then.rule is not None or then.decision == "met"))
    return bool(text) and (was_foreseen or responds_to(line.action.text, text, english_of(speech), language))


def _settled(
    line: Exchange, speech: list[Phrase], slowest: Samples, silences: list[_CallerSilence], timeline: SpeechTimeline
) -> Exchange:
    waits, slack = _waits(line, timeline), timeline.samples(_SAME_TIMER_MS)
    line = replace(line, needs_a_control=True)
    if any(phrase.text is None for phrase in speech):
        return replace(line, may_be_a_prompt=True, needs_a_control=False)
    prompts = [each for each in silences if each.broken_by]
    on_time = [each for each in prompts if any(abs(each.length - wait) < slack for wait in waits)]
    if any(_is_the_same(speech, each.broken_by) for each in prompts):
        return _prompted(line, speech)
    has_a_longer_timer = any(
        each.length > (waits[0] if each.broken_by or each.is_a_control else max(waits)) + slack for each in silences
    )
    margin = timeline.samples(_AS_SLOW_MS)
    is_as_usual = waits[0] < slowest + margin and slowest >= timeline.samples(IDLE_MS - _AS_SLOW_MS)
    return line if (has_a_longer_timer or is_as_usual) and not on_time else replace(line, may_be_a_prompt=True)


def _waits(line: Exchange, timeline: SpeechTimeline) -> tuple[Samples, Samples]:
    """The time until the reply: from the caller's line, and from the agent's own last words."""
    assert line.reply is not None
    before = timeline.phrase_before(line.reply - 1)
    return line.reply - line.line.end, line.reply - (before.end if before else line.line.end)


def _silences(
    sounds: list[Exchange], doubtful: dict[Exchange, list[Phrase]], tape: Tape, timeline: SpeechTimeline
) -> Iterator[_CallerSilence]:
    """Leaves out those after a goodbye, and after what may itself be a prompt, since many agents prompt only once."""
    for last, following in pairwise([None, *sounds, None]):
        if last and (last in doubtful or last.prompted or not (following or tape.control)):
            continue
        until = following.line.start if following else tape.length
        phrases = timeline.beginning_in(last.line.end if last else 0, until)
        if turn := _utterance(phrases, timeline):
            later = _utterance(phrases[len(turn) :], timeline)
            is_a_control = tape.control and tape.control.start <= turn[-1].end + tape.rate < tape.control.end
            if (
                not later or is_a_control or ends_in_a_question(turn[-1].english, tape.language)
            ):  # else it may have been a lookup
                yield _CallerSilence((later[0].start if later else until) - turn[-1].end, later, bool(is_a_control))


def _utterance(phrases: list[Phrase], timeline: SpeechTimeline) -> list[Phrase]:
    """The phrases up to the first silence that is long enough for an idle timer to run out."""
    gaps = (gap.length for gap in gaps_between(phrases))
    return phrases[: next((count for count, gap in enumerate(gaps, 1) if gap >= timeline.samples(IDLE_MS)), None)]


def _is_the_same(first: Sequence[Phrase], second: Sequence[Phrase]) -> bool:
    one, other = ("".join(words_of(text_of(each))) for each in (first, second))
    return bool(one) and Levenshtein.normalized_similarity(one, other) >= _SAME_WORDS
