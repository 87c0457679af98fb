"""What agents and machines on a phone line say. A language with no stock phrases is translated into English first."""

from simulator.languages import language_for, section_or_english
from simulator.languages.model import StockPhrases, TopicWords
from simulator.scoring.vocabulary import asks_caller_to_wait, read, topic_words


def asks_for_the_caller(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return text.rstrip().endswith(("?", "\uff1f")) or bool(phrases.invitation.search(words))


def is_a_notice(text: str, language: str | None) -> bool:
    """Such as "This call may be recorded", after which the greeting is still to come."""
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.notice.search(words)) and not asks_for_the_caller(text, language)


def greets(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.greeting.search(words))


def says_hello(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.greeting.search(words) or phrases.hello.search(words))


def is_a_mailbox(text: str, language: str | None, *, has_beeped: bool) -> bool:
    """An agent may offer to take a message too, but it asks, and does not beep."""
    phrases, words = read(StockPhrases, text, language)
    signs = sum(bool(each.search(words)) for each in (phrases.takes_a_message, phrases.is_away))
    if has_beeped:
        return bool(phrases.mailbox.search(words)) or (signs > 0 and not text.endswith("?"))
    sounds_like_one = phrases.mailbox.search(words) or (signs == 2 and not phrases.is_an_agent.search(words))
    return bool(sounds_like_one) and not asks_for_the_caller(text, language)


def is_an_announcement(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.announcement.search(words)) and not asks_for_the_caller(text, language)


def is_farewell(text: str, language: str | None) -> bool:
    """Thanks at the end of a request are no goodbye."""
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.farewell.search(words) or (phrases.thanks.search(words) and len(words.split()) <= 5))


def says_goodbye(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return "?" not in text and bool(phrases.farewell.search(words))


def announces_the_end(text: str, language: str | None) -> bool:
    """A goodbye or a hand-over, after which the caller need say no more."""
    phrases, words = read(StockPhrases, text, language)
    is_the_end = is_farewell(text, language) or asks_caller_to_wait(text, language) or phrases.hand_over.search(words)
    return "?" not in text and bool(is_the_end)


def hands_over(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.transfer.search(words))


def asks_if_caller_is_there(text: str, language: str | None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.idle_prompt.search(words))


def only_calls_out(text: str, line: str, language: str | None) -> bool:
    """ "Hello?" answers nothing but another hello."""
    phrases, words = read(StockPhrases, text, language)
    is_a_call = "?" in text and bool(phrases.calls_out.fullmatch(words))
    return is_a_call and len(line.split()) > 2 and not asks_if_caller_is_there(line, language)


def responds_to(line: str, text: str, translated: str, language: str | None) -> bool:
    """Whether `text` holds something that an idle prompt would not. `translated` is `text`, or its English."""
    phrases, words = read(StockPhrases, translated, language)
    is_a_reply = phrases.acknowledgement.match(words) or phrases.asks_for_a_detail.search(words)
    if is_a_reply or is_farewell(line, language) or asks_caller_to_wait(translated, phrases.code):
        return True
    if "?" in translated or hands_over(translated, language):
        return hands_over(translated, language)
    about_the_call = section_or_english(TopicWords, language).about_the_call
    shared = topic_words(line, language) & topic_words(text, language)
    shortest = 0 if language_for(language).topics else 6  # with no stop words, a short word may be one
    is_on_topic = any(len(word) >= shortest and not about_the_call.fullmatch(word) for word in shared)
    return bool(phrases.value.search(words)) or is_on_topic
