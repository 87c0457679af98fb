"""Listens again before the agent is blamed, or passed, for words that we may have misheard."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from simulator.audio.phrase import Phrase, text_of
from simulator.audio.samples import Signal
from simulator.languages import language_for
from simulator.scoring.checks.expectations import scopes
from simulator.scoring.checks.rewording import closest_words, likeness, reworded
from simulator.scoring.checks.word_evidence import key_of, rare_word_in, were_words_said
from simulator.scoring.checks.word_match import contains, matches, words_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.observations import Fit, SecondHearing
from simulator.scoring.rules.intelligibility import doubtful_part
from simulator.spec.errors import InputError
from simulator.speech import hearing, recognition
from simulator.speech.whisper_files import larger_model, model_for

_NO_FIT, _NO_OPINION = 100.0, 3.0  # nats. The second neither passes a check nor fails one.


@cache
def _usable(model: str | None) -> str | None:
    """The model's name, if it loads. Without it, what it would have settled stays in doubt."""
    with suppress(InputError):
        return model if model and recognition.whisper(model) else None
    return None


def with_fits(talk: Conversation, audio: Signal) -> Conversation:
    found, language, rate = dict(talk.observed.fits), talk.language, talk.tape.rate
    for action, scope in scopes(talk).items():
        phrases = talk.timeline.beginning_in(*scope)
        for kind, wanted in action.condition.checks if any(phrase.chances for phrase in phrases) else ():
            if (key := key_of(phrases, wanted)) in found:
                continue
            if kind in ("contains", "not_contains", "or_says"):
                found[key] = fits_of(audio, rate, phrases, wanted, language)
            elif (
                kind == "matches" and _misses(phrases, wanted, language) and (larger := _usable(larger_model(language)))
            ):
                clips = (
                    recognition.speech_of(audio, rate, each) for each in recognition.packs_of(phrases, rate, language)
                )
                found[key] = [Fit(" ".join(hearing.hear(clip, language, larger).text for clip in clips), 0)]
    return talk.having(fits=found) if found else talk


def _misses(phrases: Sequence[Phrase], pattern: str, language: str) -> bool:
    with suppress(TimeoutError):
        return not matches(text_of(phrases), pattern, language)
    return False


def fits_of(audio: Signal, rate: int, phrases: Sequence[Phrase], wanted: str, language: str) -> list[Fit]:
    """Tests how well the audio fits the wanted words, with as many models as it takes to settle it."""
    if were_words_said(phrases, wanted, language, ()).is_settled:
        return []
    closest = max(
        recognition.packs_of(phrases, rate, language), key=lambda pack: likeness(text_of(pack), wanted, language)
    )
    if language_for(language).matching.hints_rare_words and (rare := rare_word_in(wanted, text_of(closest), language)):
        hinted = text_of(recognition.transcribe(audio, rate, closest, language, None, rare))
        if contains(hinted, wanted, language):
            return [Fit(hinted, 0, is_hinted=True)]
    clip, is_read = recognition.speech_of(audio, rate, closest), contains(text_of(phrases), wanted, language)
    fits = [Fit(text_of(closest), 0) if is_read else _fit(clip, wanted, language, None)]
    if not were_words_said(phrases, wanted, language, fits).is_settled and (larger := _usable(larger_model(language))):
        fit, rival = _fit(clip, wanted, language, larger), closest_words(fits[0].text, wanted, language)
        is_alone = contains(fit.text, wanted, language) and not contains(fits[0].text, wanted, language)
        if is_alone and words_of(rival, language) and not contains(fit.text, rival, language):
            fit = fit._replace(lead=_fit(clip, rival, language, larger).margin)
        fits.append(fit)
    return fits


def _fit(clip: Signal, wanted: str, language: str, larger: str | None) -> Fit:
    heard = hearing.hear(clip, language, larger).text
    if contains(heard, wanted, language):
        return Fit(heard, 0)
    if not heard:
        return Fit("", _NO_OPINION)
    own, *others = hearing.fits(clip, language, [heard, *reworded(heard, wanted, language)], larger)
    return Fit(heard, round(min(own - max(others, default=own - _NO_FIT), _NO_FIT), 1))


def with_unclear_turns_heard_again(talk: Conversation, audio: Signal) -> Conversation:
    """Transcribes unclear turns again with no language set, since the language may be all that was wrong."""
    found = dict(talk.observed.second_hearings)
    for turn in talk.turns:
        if (part := doubtful_part(turn, talk.timeline)) and turn[0].start not in found:
            clip, larger = recognition.speech_of(audio, talk.tape.rate, part), _usable(larger_model(talk.language))
            model = larger or model_for(talk.language)
            found[turn[0].start] = SecondHearing(*hearing.hear(clip, None, model), is_larger=bool(larger))
    return talk.having(second_hearings=found) if found else talk
