"""What a few words do in a conversation: buy time, show attention, ask, or leave a sentence open."""

import re
from collections.abc import Iterator

import regex

from simulator.languages import S, language_for, section_or_english
from simulator.languages.model import BackchannelWords, FillerWords, SentenceWords, TopicWords, rewritten
from simulator.languages.punctuation import SENTENCE_BREAK, clauses_of, ends_in_a_question_mark, has_a_question_mark
from simulator.scoring.checks.word_match import word_count, words_of

_LONGEST_FILLER_WORDS = 24
# Japanese writes its grammar in hiragana, and most of its compounds are made of pairs of kanji.
_UNSPACED_TOPIC = regex.compile(r"\p{Han}{1,2}|[\p{Katakana}\u30fc]{2,}|\p{Latin}{3,}|\d{3,}")


def normalised(text: str, language: str) -> str:
    """The text as a language file's patterns read it, with a space after each word."""
    matching = language_for(language).matching
    words = words_of(rewritten(text, matching.phrase_rewrites), language)
    return "".join(f"{sounds} " for word in words if (sounds := rewritten(word, matching.sound_rewrites)))


def read(kind: type[S], text: str, language: str | None) -> tuple[S, str]:
    """That section of the language, or else of English, and the text as the section reads it."""
    section = section_or_english(kind, language)
    return section, normalised(text, section.code)


def read_with_english(kind: type[S], text: str, language: str | None) -> Iterator[tuple[S, str]]:
    """For phrases that mean the same in any call: an agent or a network may say them in English."""
    yield (own := read(kind, text, language))
    if own[0].code != "en":
        yield read(kind, text, "en")


def is_murmur(text: str, language: str | None) -> bool:
    return any(each.murmur.fullmatch(words) for each, words in read_with_english(BackchannelWords, text, language))


def is_bare_yes_or_no(text: str, language: str | None) -> bool:
    sentences, words = read(SentenceWords, text, language)
    answers = (normalised(each, sentences.code) for each in sentences.yes_and_no)
    return word_count(words) <= 3 and words.startswith(tuple(filter(None, answers)))


def days_in(text: str, language: str | None) -> list[str]:
    """Days of the week and months. A language with no `values` has none."""
    if (values := language_for(language).values) is None:
        return []
    days = re.finditer(rf"(?<!\S)(?:{values.day_or_month.pattern}) ?(?<= )", normalised(text, values.code))
    return [day[0].replace(" ", "") for day in days]


def begins_a_reply(text: str, language: str | None) -> bool:
    """Two words or more beyond any murmur, since a recogniser may make one word of a hum."""
    backchannels, words = read(BackchannelWords, text, language)
    murmur = backchannels.murmur.match(words)
    return word_count(words[murmur.end() if murmur else 0 :]) >= 2 and not is_filler(text, language)


def objects(text: str, language: str | None) -> bool:
    backchannels, words = read(BackchannelWords, text, language)
    return not is_murmur(text, language) and bool(backchannels.objection.search(words))


def topic_words(text: str, language: str | None) -> set[str]:
    topics = section_or_english(TopicWords, language)
    own, words = language_for(topics.code), words_of(text, topics.code)
    if own.has_spaces:
        words = [rewritten(word, own.matching.sound_rewrites) for word in words if len(word) > 2]
    else:
        words = _UNSPACED_TOPIC.findall("".join(word.center(len(word) + 2 * word.isascii()) for word in words))
    return {word.removesuffix("s") for word in words if not topics.stop_word.fullmatch(word)}


def asks_again(text: str, language: str | None) -> bool:
    topics, words = read(TopicWords, text, language)
    return bool(topics.asks_again.search(words))


def starts_afresh(text: str, language: str | None) -> bool:
    """It hands the turn to the caller, as if nothing had been under way."""
    topics, words = read(TopicWords, text, language)
    return bool(topics.asks_again.search(words) or topics.starts_afresh.search(words))


def asks_something(text: str, language: str | None) -> bool:
    """A recogniser often leaves out the question mark."""
    sentences = section_or_english(SentenceWords, language)
    return has_a_question_mark(text) or any(
        sentences.question.match(normalised(each, sentences.code)) for each in clauses_of(text)
    )


def is_a_question(text: str | None, language: str | None) -> bool:
    """By its question mark, or by its words where Whisper writes few marks."""
    own = language_for(language)
    is_unmarked = own.sentences is not None and not own.has_full_stops
    return asks_something(text or "", language) if is_unmarked else has_a_question_mark(text)


def ends_in_a_question(text: str, language: str | None) -> bool:
    last = re.split(SENTENCE_BREAK, text.strip())[-1]
    return ends_in_a_question_mark(last) or (not has_a_question_mark(last) and is_a_question(last, language))


def asks_to_hear_it_again(line: str, language: str | None) -> bool:
    sentences, words = read(SentenceWords, line, language)
    return bool(sentences.asks_to_hear_again.search(words))


def is_unfinished(text: str, language: str | None) -> bool:
    """It ends on a word that no sentence ends on. English is no guide: "an" ends many a German sentence."""
    if not language_for(language).sentences:
        return False
    sentences, words = read(SentenceWords, text, language)
    return bool(sentences.unfinished.search(words)) and not sentences.letter_at_end.search(text)


def promises_more(filler: str, language: str | None) -> bool:
    fillers, words = read(FillerWords, filler, language)
    is_english = fillers.code != "en" and asks_caller_to_wait(filler, "en")
    return is_english or bool(fillers.promise.search(words))


def is_filler(text: str, language: str | None) -> bool:
    """Words that only buy time, such as "One moment, let me check that for you"."""
    if word_count(text) > _LONGEST_FILLER_WORDS:
        return False

    def is_filler_clause(clause: str) -> bool:
        readings = read_with_english(FillerWords, clause, language)
        return any(each.filler.fullmatch(words) or each.lookup.fullmatch(words) for each, words in readings)

    is_whole = any(each.filler.fullmatch(words) for each, words in read_with_english(FillerWords, text, language))
    clauses = [clause for clause in clauses_of(text) if any(map(str.isalnum, clause))]
    return is_whole or (bool(clauses) and all(map(is_filler_clause, clauses)))


def asks_caller_to_wait(text: str | None, language: str | None) -> bool:
    return text is not None and is_filler(text, language) and promises_more(text, language)


def may_be_a_misheard_promise(text: str, language: str | None) -> bool:
    """It is short and has a word of one, in a language whose spelling Whisper cannot be trusted with."""
    is_short = word_count(text) <= _LONGEST_FILLER_WORDS / 2
    return language_for(language).matching.ignores_spaces and is_short and promises_more(text, language)


def ends_in_a_promise(text: str, language: str | None) -> bool:
    """Whether its last sentence or two ask the caller to wait, whatever came before them."""
    sentences = re.split(SENTENCE_BREAK, text.strip())
    return any(asks_caller_to_wait(" ".join(sentences[-count:]), language) for count in (1, 2))
