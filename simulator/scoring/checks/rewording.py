"""A transcript as it would read had the wanted words been said, so that the audio can be held against both."""

import re
from collections.abc import Iterator

import regex
from rapidfuzz.distance import Indel

from simulator.languages import language_for
from simulator.languages.punctuation import COMMAS, STOPS, ends_in_a_stop
from simulator.scoring.checks.word_match import contains, words_of

_MOST_PLACES = 3
_EDGES = regex.compile(r"(?s)(\W*)(.*?)(\W*)")  # `re` takes a vowel sign for punctuation


def place_of(heard: str, wanted: str, language: str) -> range | None:
    """The fewest words of the transcript, counted between spaces, that hold what is wanted."""
    words = heard.split()
    if not contains(heard, wanted, language):
        return None
    end = next(end for end in range(1, len(words) + 1) if contains(" ".join(words[:end]), wanted, language))
    starts = (start for start in reversed(range(end)) if contains(" ".join(words[start:end]), wanted, language))
    return range(next(starts), end)


def closest_place(heard: str, wanted: str, language: str) -> range:
    return max(_stretches(heard.split(), wanted, language), key=lambda each: each[0], default=(0, range(0)))[1]


def closest_words(heard: str, wanted: str, language: str) -> str:
    place = closest_place(heard, wanted, language)
    return " ".join(heard.split()[place.start : place.stop])


def likeness(heard: str, wanted: str, language: str) -> float:
    """How close the closest words come to those wanted, from 0 to 1."""
    return max((share for share, _ in _stretches(_split(heard, language), wanted, language)), default=0)


def reworded(heard: str, wanted: str, language: str) -> list[str]:
    """The transcript with the wanted words in each of the likeliest places, written as the recogniser would."""
    words, space = _split(heard, language), " " if language_for(language).has_spaces else ""
    ranked = sorted(_stretches(words, wanted, language), key=lambda each: -each[0])
    places = [place for share, place in ranked[:_MOST_PLACES] if share >= 0.6 * ranked[0][0]]
    texts = []
    for place in places:
        opens = not place.start or ends_in_a_stop(words[place.start - 1])
        for new in _spellings(space.join(words[place.start : place.stop]), wanted, language, opens=opens):
            texts.append(space.join([*words[: place.start], new, *words[place.stop :]]))
    return [text for text in dict.fromkeys(texts) if contains(text, wanted, language)]


def _split(text: str, language: str) -> list[str]:
    return text.split() if language_for(language).has_spaces else list(text)


def _stretches(words: list[str], wanted: str, language: str) -> Iterator[tuple[float, range]]:
    sought = "".join(words_of(wanted, language))
    letters = ["".join(words_of(word, language)) for word in words]
    for start in range(len(words)):
        for stop in range(start + 1, len(words) + 1):
            text = "".join(letters[start:stop])
            # Of two that are as alike, the one with as many words is the likelier place.
            misfit = abs(stop - start - len(_split(wanted, language))) / 100
            yield Indel.normalized_similarity(text, sought) - misfit, range(start, stop)
            if len(text) > len(sought) + 2:
                break


def _spellings(old: str, wanted: str, language: str, *, opens: bool) -> Iterator[str]:
    """A capital, a comma or a hyphen that Whisper would not write costs as much as a wrong word."""
    before, core, after = _EDGES.fullmatch(old).groups()
    digits = list(re.sub(r"\D", "", " ".join(words_of(wanted, language))))
    if digits and len(digits) == len(re.findall(r"\d", core)):
        core = re.sub(r"\d", lambda _: digits.pop(0), core)
        yield before + core + after
    date = re.fullmatch(r"(?i)([a-z]{3,}) (\d\d?)", wanted)
    if date and language_for(language).matching.has_ordinal_dates:
        from num2words import num2words

        yield f"{before}{date[1].title()} {num2words(int(date[2]), lang=language, to='ordinal_num')}{after or ','}"
    as_heard = {tuple(words_of(word, language)): word for word in core.split()}
    new = [as_heard.get(tuple(words_of(word, language)), word) for word in wanted.strip(f" {COMMAS}{STOPS}").split()]
    for own in (new, [word if word in core.split() else word[:1].upper() + word[1:] for word in new]):
        text = " ".join(own)
        yield before + (text[:1].upper() + text[1:] if opens else text) + after
