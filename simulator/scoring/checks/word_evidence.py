"""Whether the agent said some words. A transcript can be wrong, so a check also asks how well they fit the audio."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.audio.phrase import Phrase, text_of
from simulator.languages import language_for
from simulator.scoring.checks.rewording import closest_place, closest_words, likeness, place_of
from simulator.scoring.checks.word_match import contains, near_miss, words_of
from simulator.scoring.observations import Fit
from simulator.scoring.vocabulary import days_in

# Chances of a word, and margins in nats. They were set on phrases over G.711, with two voices, quiet and in noise.
_LIKELY, _SURE = 0.6, 0.85
_AS_GOOD, _NEARLY_AS_GOOD, _WORSE, _FAR_WORSE, _NOTHING_LIKE_IT = 0.5, 2.5, 4, 10, 35
_ALIKE, _THE_SAME_PLACE = 0.5, 0.6  # the share of letters in common
_RARE_FROM_LETTERS = 9


class Presence(NamedTuple):
    is_there: bool | None
    is_settled: bool = True  # else one more opinion may change it


def key_of(phrases: Sequence[Phrase], wanted: str) -> str:
    return f"{phrases[0].start} {phrases[-1].end} {wanted}"


def were_words_said(phrases: Sequence[Phrase], wanted: str, language: str, fits: Sequence[Fit]) -> Presence:
    """`fits` are the usual model's, and then the larger one's, as far as they were asked."""
    heard = text_of(phrases)
    place = place_of(heard, wanted, language)
    if not any(phrase.chances for phrase in phrases):  # a plugin wrote it, and has the last word
        return Presence(place is not None)
    if any(fit.is_hinted for fit in fits):
        return Presence(True)
    chance = _least_chance(phrases, place or closest_place(heard, wanted, language))
    if place is not None:
        if chance >= _LIKELY or len(fits) < 2:
            return Presence(True, chance >= _LIKELY)
        return Presence(True if fits[1].margin <= _AS_GOOD else None)
    if not fits:
        return Presence(False, is_settled=False)
    usual, is_noisy = fits[0].margin, any(phrase.ends_in_noise for phrase in phrases)
    is_sure = chance >= _SURE
    is_plain = not is_noisy and (is_sure or likeness(heard, wanted, language) < _ALIKE)
    if usual >= (_FAR_WORSE if is_plain else _NOTHING_LIKE_IT):
        return Presence(False)
    if len(fits) < 2:
        if contains(fits[0].text, wanted, language) and not is_sure:
            return Presence(True, is_settled=False)
        return Presence(False if is_plain and usual >= _WORSE else None, is_settled=False)
    larger = fits[1].margin
    if contains(fits[1].text, wanted, language):
        is_close = fits[1].lead is not None and fits[1].lead < _NEARLY_AS_GOOD
        return Presence(None if is_close or (is_sure and usual > _NEARLY_AS_GOOD) else True)
    if larger <= _AS_GOOD and usual <= 3 * _AS_GOOD:  # another spelling, which a day or a number does not have
        return Presence(None if _has_a_date_or_number(wanted, language) else True)
    # Where the two read different words there, neither has heard them well.
    texts = (heard, *(fit.text for fit in fits))
    *others, its_own = (_letters(closest_words(each, wanted, language)) for each in texts)
    do_agree = its_own in others and likeness(fits[1].text, wanted, language) >= _THE_SAME_PLACE
    do_agree |= _letters(fits[1].text) in (_letters(heard), _letters(fits[0].text))
    least = (_NEARLY_AS_GOOD if is_sure and not is_noisy else _WORSE) if do_agree else _FAR_WORSE
    is_clear_to_the_larger = not is_noisy and usual > _WORSE and larger > 1.5 * _FAR_WORSE
    return Presence(False if min(usual, larger) > least or is_clear_to_the_larger else None)


def _has_a_date_or_number(text: str, language: str) -> bool:
    if not language_for(language).values:  # any word may be a day
        return True
    return any(word.isdecimal() for word in words_of(text, language)) or bool(days_in(text, language))


def rare_word_in(wanted: str, heard: str, language: str) -> str | None:
    """The one missing word, if it is long and was spelled as it sounds: "listen-op role" for "lisinopril"."""
    missing = [word for word in wanted.split() if not contains(heard, word, language)]
    is_rare = len(missing) == 1 and len(missing[0]) >= _RARE_FROM_LETTERS and near_miss(heard, missing[0])
    return missing[0] if is_rare else None


def _letters(text: str) -> str:
    return "".join(word for word in words_of(text) if word != "point")


def _least_chance(phrases: Sequence[Phrase], place: range) -> float:
    chances = [chance for phrase in phrases for chance in phrase.chances]
    is_in_step = len(chances) == len(text_of(phrases).split()) and place.stop <= len(chances)
    return min(chances[place.start : place.stop] if is_in_step else chances, default=0)
