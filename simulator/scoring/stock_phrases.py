"""What agents and machines on a phone line say. A language with no stock phrases is translated into English first."""

from simulator.languages import language_for, section_or_english
from simulator.languages.model import StockPhrases, TopicWords
from simulator.scoring.checks.word_match import word_count
from simulator.scoring.vocabulary import (
    asks_caller_to_wait,
    ends_in_a_question,
    is_a_question,
    read,
    read_with_english,
    topic_words,
)

STOCK_PHRASE_MS = 3000  # "One moment, please" and its like are shorter
_LONGEST_FAREWELL_WORDS = 8


def asks_for_the_caller(text: str, language: str | None) -> bool:
    readings = read_with_english(StockPhrases, text, language)
    return ends_in_a_question(text, language) or any(phrases.invitation.search(words) for phrases, words in readings)


def is_a_notice(text: str, language: str | None) -> bool:
    """Such as "This call may be recorded", after which the greeting is still to come."""
    readings = read_with_english(StockPhrases, text, language)
    return any(phrases.notice.search(words) for phrases, words in readings) and not asks_for_the_caller(text, language)


def greets(text: str, language: str | None) -> bool:
    return any(phrases.greeting.search(words) for phrases, words in read_with_english(StockPhrases, text, language))


def says_hello(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.greeting.search(words) or phrases.hello.search(words))


def is_a_mailbox(text: str, language: str | None, *, has_beeped: bool) -> bool:
    """An agent may offer to take a message too, but it asks, and does not beep."""
    phrases, words = read(StockPhrases, text, language)
    if (
        phrases.code != "en"
        and not asks_for_the_caller(text, language)
        and is_a_mailbox(text, "en", has_beeped=has_beeped)
    ):
        return True
    signs = sum(bool(each.search(words)) for each in (phrases.takes_a_message, phrases.is_away))
    if has_beeped:
        return bool(phrases.mailbox.search(words)) or (signs > 0 and not ends_in_a_question(text, language))
    sounds_like_one = phrases.mailbox.search(words) or (signs == 2 and not phrases.is_an_agent.search(words))
    return bool(sounds_like_one) and not asks_for_the_caller(text, language)


def is_an_announcement(text: str, language: str | None) -> bool:
    readings = read_with_english(StockPhrases, text, language)
    return any(phrases.announcement.search(words) for phrases, words in readings) and not asks_for_the_caller(
        text, language
    )


def is_farewell(text: str, language: str | None) -> bool:
    """Thanks at the end of a request are no goodbye."""
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.farewell.search(words) or (phrases.thanks.search(words) and word_count(words) <= 5))


def may_be_farewell(line: str, language: str | None) -> bool:
    """Of the caller's line, which nobody translates. With no stock phrases, any short statement may be one."""
    if language_for(language).stock_phrases:
        return is_farewell(line, language)
    return word_count(line) <= _LONGEST_FAREWELL_WORDS and not is_a_question(line, language)


def says_goodbye(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return not is_a_question(text, language) and bool(phrases.farewell.search(words))


def announces_the_end(text: str, language: str | None) -> bool:
    """A goodbye or a hand-over, after which the caller need say no more."""
    phrases, words = read(StockPhrases, text, language)
    is_the_end = is_farewell(text, language) or asks_caller_to_wait(text, language) or phrases.hand_over.search(words)
    return not is_a_question(text, language) and bool(is_the_end)


def hands_over(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.transfer.search(words))


def asks_if_caller_is_there(text: str, language: str | None) -> bool:
    return any(phrases.idle_prompt.search(words) for phrases, words in read_with_english(StockPhrases, text, language))


def only_calls_out(text: str, line: str, language: str | None) -> bool:
    """ "Hello?" answers nothing but another hello."""
    phrases, words = read(StockPhrases, text, language)
    is_asking = is_a_question(text, language) or asks_if_caller_is_there(text, language)  # the mark is often left out
    is_a_call = is_asking and bool(phrases.calls_out.fullmatch(words))
    return is_a_call and word_count(line) > 2 and not asks_if_caller_is_there(line, language)


def responds_to(line: str, text: str, translated: str, language: str | None) -> bool:
    """Whether `text` holds something that an idle prompt would not. `translated` is `text`, or its English."""
    phrases, words = read(StockPhrases, translated, language)
    is_a_reply = phrases.acknowledgement.match(words) or phrases.asks_for_a_detail.search(words)
    if is_a_reply or is_farewell(line, language) or asks_caller_to_wait(translated, phrases.code):
        return True
    if is_a_question(translated, language) or hands_over(translated, language):
        return hands_over(translated, language)
    about_the_call = section_or_english(TopicWords, language).about_the_call
    shared = topic_words(line, language) & topic_words(text, language)
    shortest = 0 if language_for(language).topics else 6  # with no stop words, a short word may be one
    is_on_topic = any(len(word) >= shortest and not about_the_call.fullmatch(word) for word in shared)
    return bool(phrases.value.search(words)) or is_on_topic
