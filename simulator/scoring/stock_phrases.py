"""What agents and machines on a phone line say. A language with no stock phrases is translated into English first."""

from simulator.languages.model import StockPhrases
from simulator.scoring.vocabulary import read


def asks_for_the_caller(text: str, language: str | None = None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return text.rstrip().endswith(("?", "\uff1f")) or bool(phrases.invitation.search(words))


def is_a_notice(text: str, language: str | None = None) -> bool:
    """Such as "This call may be recorded", after which the greeting is still to come."""
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.notice.search(words)) and not asks_for_the_caller(text, language)


def greets(text: str, language: str | None = None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.greeting.search(words))


def says_hello(text: str, language: str | None = None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.greeting.search(words) or phrases.hello.search(words))


def is_a_mailbox(text: str, language: str | None = None, *, has_beeped: bool) -> bool:
    """An agent may offer to take a message too, but it asks, and does not beep."""
    phrases, words = read(StockPhrases, text, language)
    signs = sum(bool(each.search(words)) for each in (phrases.takes_a_message, phrases.is_away))
    if has_beeped:
        return bool(phrases.mailbox.search(words)) or (signs > 0 and not text.endswith("?"))
    sounds_like_one = phrases.mailbox.search(words) or (signs == 2 and not phrases.is_an_agent.search(words))
    return bool(sounds_like_one) and not asks_for_the_caller(text, language)


def is_an_announcement(text: str, language: str | None = None) -> bool:
    phrases, words = read(StockPhrases, text, language)
    return bool(phrases.announcement.search(words)) and not asks_for_the_caller(text, language)
