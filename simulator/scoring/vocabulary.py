"""What a few words do in a conversation: buy time, show attention, ask, or leave a sentence open."""

import re

from simulator.languages import S, language_for, section_or_english
from simulator.languages.model import BackchannelWords, FillerWords, SentenceWords, TopicWords
from simulator.scoring.checks.word_match import words_of

_LONGEST_FILLER_WORDS = 24


def normalised(text: str, language: str) -> str:
    """The text as a language file's patterns read it, with a space after each word."""
    for pattern, replacement in language_for(language).matching.phrase_rewrites:
        text = pattern.sub(replacement, text)
    return "".join(f"{word} " for word in words_of(text, language))


def read(kind: type[S], text: str, language: str | None) -> tuple[S, str]:
    """That section of the language, or else of English, and the text as the section reads it."""
    section = section_or_english(kind, language)
    return section, normalised(text, section.code)


def is_murmur(text: str, language: str | None) -> bool:
    backchannels, words = read(BackchannelWords, text, language)
    return bool(backchannels.murmur.fullmatch(words))


def begins_a_reply(text: str, language: str | None) -> bool:
    """Two words or more beyond any murmur, since a recogniser may make one word of a hum."""
    backchannels, words = read(BackchannelWords, text, language)
    murmur = backchannels.murmur.match(words)
    return len(words[murmur.end() if murmur else 0 :].split()) >= 2 and not is_filler(text, language)


def objects(text: str, language: str | None) -> bool:
    backchannels, words = read(BackchannelWords, text, language)
    return not backchannels.murmur.fullmatch(words) and bool(backchannels.objection.search(words))


def topic_words(text: str, language: str | None) -> set[str]:
    topics = section_or_english(TopicWords, language)
    words = words_of(text, topics.code)
    return {word.removesuffix("s") for word in words if len(word) > 2 and not topics.stop_word.fullmatch(word)}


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
    return any(mark in text for mark in "?\uff1f") or any(
        sentences.question.match(normalised(each, sentences.code)) for each in re.split(r"[,.] ", text)
    )


def asks_to_hear_it_again(line: str, language: str | None) -> bool:
    sentences, words = read(SentenceWords, line, language)
    return bool(sentences.asks_to_hear_again.search(words))


def is_unfinished(text: str, language: str | None) -> bool:
    """It ends on a word that no sentence ends on."""
    sentences, words = read(SentenceWords, text, language)
    return bool(sentences.unfinished.search(words)) and not sentences.letter_at_end.search(text)


def promises_more(filler: str, language: str | None) -> bool:
    fillers, words = read(FillerWords, filler, language)
    return bool(fillers.promise.search(words))


def is_filler(text: str, language: str | None) -> bool:
    """Words that only buy time, such as "One moment, let me check that for you"."""
    if len(text.split()) > _LONGEST_FILLER_WORDS:
        return False
    fillers, whole = read(FillerWords, text, language)
    clauses = [words for clause in re.split(r"[,.;:!?](?:\s|$)", text) if (words := normalised(clause, fillers.code))]
    is_each_filler = all(fillers.filler.fullmatch(each) or fillers.lookup.fullmatch(each) for each in clauses)
    return bool(fillers.filler.fullmatch(whole) or (clauses and is_each_filler))


def asks_caller_to_wait(text: str | None, language: str | None) -> bool:
    return text is not None and is_filler(text, language) and promises_more(text, language)


def ends_in_a_promise(text: str, language: str | None) -> bool:
    """Whether its last sentence or two ask the caller to wait, whatever came before them."""
    sentences = re.split(r"(?<=[.?!])\s+", text.strip())
    return any(asks_caller_to_wait(" ".join(sentences[-count:]), language) for count in (1, 2))
