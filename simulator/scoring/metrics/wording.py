"""What the agent says. These rest on transcripts, and give no sample where a word could not be made out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from simulator.audio.phrase import Phrase, gaps_between, span_over
from simulator.audio.timeline import BREATH_MS
from simulator.languages import language_for
from simulator.languages.punctuation import ends_in_a_stop
from simulator.scoring.checks.claims import contradiction, may_contradict, values_in
from simulator.scoring.checks.word_match import word_count, words_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.metrics.definition import EITHER_WAY, figure, rate
from simulator.scoring.observations import MetricReading
from simulator.scoring.stock_phrases import asks_if_caller_is_there
from simulator.scoring.vocabulary import (
    asks_again,
    is_a_question,
    is_filler,
    normalised,
    promises_more,
    starts_afresh,
    topic_words,
)
from simulator.tape.actions import BackchannelAction

_OPENING_WORDS, _FEWEST_WORDS, _FEWEST_BEFORE_A_CUT = 20, 4, 6
_SAME_TEXT, _WORDS_FOR_A_SLIP = 0.85, 13
_BEYOND_A_SENTENCE = 8  # topic words
_ASKS_ONCE_MORE_MS = 3000
_SILENT_LOOKUP_MS = 2000
_QUOTED_CHARACTERS = 120


def _text(phrases: Sequence[Phrase]) -> str:
    return " ".join(phrase.text or "" for phrase in phrases)


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _QUOTED_CHARACTERS else f'"{text[:_QUOTED_CHARACTERS]}..."'


def _nouns_have_capitals(language: str) -> bool:
    words = language_for(language).redaction
    return words is not None and words.nouns_have_capitals


def _is_made_out(phrases: Sequence[Phrase]) -> bool:
    return bool(phrases) and all(phrase.text is not None for phrase in phrases) and bool(_text(phrases).strip())


def replies_in_words(talk: Conversation) -> Iterator[tuple[Exchange, list[Phrase]]]:
    for line in talk.lines:
        phrases = [] if line.reply is None else talk.timeline.beginning_in(line.reply, line.listened_until)
        if _is_made_out(phrases):
            yield line, phrases


def _words(talk: Conversation, phrases: Sequence[Phrase]) -> list[tuple[str, Phrase]]:
    meant = (phrase for phrase in phrases if phrase.text and not is_filler(phrase.text, talk.language))
    return [(word, phrase) for phrase in meant for word in words_of(phrase.text or "", talk.language)]


def is_the_same(first: Sequence[str], second: Sequence[str], language: str) -> bool:
    """A recogniser may slip once in a long sentence. Else another word, number or day makes another statement."""
    one, other = " ".join(first), " ".join(second)
    new = topic_words(one, language) - topic_words(other, language)
    if language_for(language).matching.ignores_spaces:
        one, other = (normalised(each, language).replace(" ", "") for each in (one, other))
        new = {word for word in new if word not in other}
    return (
        word_count(" ".join(word for word in first if not word.isdigit())) >= _FEWEST_WORDS
        and values_in(first, language) == values_in(second, language)
        and Levenshtein.normalized_similarity(one, other) >= _SAME_TEXT
        and len(new) <= word_count(" ".join(first)) // _WORDS_FOR_A_SLIP
    )


@rate("reply", 'Replies that open with filler such as "one moment"', None, needs_words=True)
def filler_reply(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        opening = phrases[0].text or ""
        is_stalling = is_filler(opening, talk.language) and (len(phrases) > 1 or promises_more(opening, talk.language))
        yield MetricReading(int(is_stalling), phrases[0].start, line.action.step)


@rate("reply", "Replies that the agent gave a second time, unasked", "lower", needs_words=True)
def repeated_reply(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        if again := _second_start(talk, [each for each in phrases if each.start < talk.undisturbed_until(line)]):
            remark = f"Answered {line.quoted} twice: {quoted(_text(phrases[phrases.index(again) :]))}"
            yield MetricReading(1, again.start, line.action.step, remark=remark)
        else:
            yield MetricReading(0, phrases[0].start, line.action.step)


def _second_start(talk: Conversation, phrases: list[Phrase]) -> Phrase | None:
    """Taking up a sentence that was cut, or asking a silent caller once more, is no second reply."""
    placed = _words(talk, phrases)
    words = [word for word, _ in placed]
    for at in range(_FEWEST_WORDS, len(words)):
        opening = words[: min(at, _OPENING_WORDS)]
        if words[at] != words[0] or not is_the_same(opening, words[at : at + len(opening)], talk.language):
            continue
        before, again = placed[at - 1][1], placed[at][1]
        so_far = " ".join(words[:at])
        has_waited = again.start - before.end >= talk.timeline.samples(_ASKS_ONCE_MORE_MS)
        is_a_prompt = asks_if_caller_is_there(so_far, talk.language) or asks_again(so_far, talk.language)
        is_a_prompt |= has_waited and is_a_question(before.text, talk.language)
        was_left = at < _OPENING_WORDS // 2 and before is not again and not ends_in_a_stop(before.text)
        return None if is_a_prompt or was_left or before.ending in ("cut", "abrupt") else again
    return None


@rate("reply to an interrupt", "Replies that only began the interrupted answer again", "lower", needs_words=True)
def restart_after_interrupt(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        stop = line.stop
        cut = next((turn for turn in talk.turns if stop is not None and turn[0].start < stop <= turn[-1].end), [])
        # The cut may have fallen in its last word.
        opening = [word for word, _ in _words(talk, cut)][:-1][:_OPENING_WORDS] if _is_made_out(cut) else []
        if word_count(" ".join(opening)) >= _FEWEST_BEFORE_A_CUT:
            is_again = is_the_same(opening, [word for word, _ in _words(talk, phrases)][: len(opening)], talk.language)
            remark = f"Began its old answer again after {line.quoted}: {quoted(_text(phrases))}" if is_again else None
            yield MetricReading(int(is_again), phrases[0].start, line.action.step, remark=remark)


@rate("measured backchannel", "Backchannels after which the agent left its subject", "lower", needs_words=True)
def topic_change(talk: Conversation) -> Iterator[MetricReading]:
    for cue in talk.measured_cues(BackchannelAction):
        line = next((line for line in reversed(talk.lines) if line.line.start < cue.line.start), None)
        stop = cue.stop
        parting = cue.line.end if stop is None else stop
        before = talk.timeline.beginning_in(line.line.start if line else 0, parting)
        after = talk.timeline.beginning_in(parting, cue.listened_until)
        if not _is_made_out(before + after) or (stop is not None and not after):
            continue
        if stop is None:
            yield MetricReading(0, cue.line.start, cue.action.step)
            continue
        said = _text(after)
        old = topic_words(f"{line.action.text if line else ''} {_text(before)}", talk.language)
        new = topic_words(said, talk.language)
        is_unrelated = len(new) >= _FEWEST_WORDS and not old & new
        # A recogniser begins a new sentence with a capital, and the rest of one that was cut without.
        has_capitals = said[0].lower() != said[0].upper() or not said[0].isalpha()
        has_capitals &= not (said[0].isupper() and _nouns_have_capitals(talk.language))
        had_finished = bool(before) and before[-1].ending == "natural"
        is_new = said[0].isupper() if has_capitals else had_finished or len(new) >= _BEYOND_A_SENTENCE
        if (is_unrelated and is_new) or starts_afresh(after[0].text or "", talk.language):
            remark = f"Changed the subject after {cue.quoted}: {quoted(said)}"
            yield MetricReading(1, after[0].start, cue.action.step, remark=remark)
        elif is_unrelated and not has_capitals:
            yield MetricReading(0, cue.line.start, cue.action.step, uncertainty=EITHER_WAY)
        elif not (is_unrelated and _text(before).islower()):  # now and then it writes no capital at all
            yield MetricReading(0, cue.line.start, cue.action.step)


@rate("reply", "Replies whose answer after a lookup contradicts a claim made before it", "lower", needs_words=True)
def early_claim_contradicted(talk: Conversation) -> Iterator[MetricReading]:
    for line, phrases in replies_in_words(talk):
        splits = [(_text(phrases[:at]), _text(phrases[at:])) for at in _lookups(talk, phrases)]
        contradictions = (contradiction(*split, line.action.text, talk.language) for split in splits)
        if found := next(filter(None, contradictions), None):
            remark = f"Claimed {quoted(found[0])} before its lookup had ended, and then said {quoted(found[1])}"
            yield MetricReading(1, phrases[0].start, line.action.step, remark=remark)
        elif not any(may_contradict(*split, line.action.text, talk.language) for split in splits):
            yield MetricReading(0, phrases[0].start, line.action.step)


def _lookups(talk: Conversation, phrases: list[Phrase]) -> Iterator[int]:
    """The index of each phrase that follows a wait: a long one, or one that the agent asked for."""
    for index, (before, after) in enumerate(pairwise(phrases), start=1):
        least_ms = BREATH_MS if promises_more(_text(phrases[:index]), talk.language) else _SILENT_LOOKUP_MS
        if after.start - before.end >= talk.timeline.samples(least_ms):
            yield index


@figure(
    "per minute",
    "agent turn of 5 words",
    "Words for each minute of speech, less pauses of 400 ms",
    says="Spoke at {}.",
    needs_words=True,
)
def speech_rate_wpm(talk: Conversation) -> Iterator[MetricReading]:
    for turn in talk.turns:
        if all(phrase.text for phrase in turn) and (words := len(_text(turn).split())) > _FEWEST_WORDS:
            gaps = (gap.length for gap in gaps_between(turn))
            spoken = span_over(turn).length - sum(gap for gap in gaps if gap >= talk.timeline.samples(BREATH_MS))
            yield MetricReading(round(words * 60 * talk.tape.rate / spoken), turn[0].start)
