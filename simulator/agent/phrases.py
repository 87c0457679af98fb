"""The reference agent's words, from its language's file, and which of them its settings call for."""

from simulator.agent.settings import AgentSettings, Fault
from simulator.languages import all_languages, language_for
from simulator.languages.model import AgentSpeech
from simulator.spec.errors import InputError, Problem


def speech_in(code: str) -> AgentSpeech:
    language = language_for(code)
    if language.agent is None:
        known = ", ".join(each.code for each in all_languages() if each.agent)
        raise InputError(
            Problem(f"the reference agent has no words in {language.label}, only in {known}.", "--language")
        )
    return language.agent


def stock_phrases(code: str) -> dict[str, str]:
    """By the names that the agent, and a file in `--recordings`, use for them."""
    speech = speech_in(code)
    names = ("pick-up", "prompt", "goodbye", "murmur", "filler", "guess", "found", "afresh", "keys")
    phrases = {name: getattr(speech, name.replace("-", "_")) for name in names}
    return phrases | {str(key): word for key, word in enumerate(speech.digits)}


def ad_libs(settings: AgentSettings) -> bool:
    """The user's own replies are said as they are."""
    return settings.replies in ((), speech_in(settings.language).replies)


def needed_phrases(settings: AgentSettings) -> dict[str, str]:
    """Only those that it can come to say, since a voice may take a second for each second of speech."""
    faults, adds_words = settings.faults, ad_libs(settings)
    looks_up = bool(settings.lookup_ms) or Fault.INVENTS_ANSWER in faults
    is_needed = {
        "prompt": bool(settings.patience_ms) or Fault.ONLY_PROMPTS in faults,
        "goodbye": bool(settings.patience_ms),
        "murmur": Fault.MURMURS in faults,
        "filler": looks_up or Fault.ONLY_STALLS in faults,
        "guess": Fault.INVENTS_ANSWER in faults,
        "found": looks_up and adds_words,
        "afresh": Fault.CHANGES_TOPIC in faults,
    }
    return {name: text for name, text in stock_phrases(settings.language).items() if is_needed.get(name, adds_words)}
