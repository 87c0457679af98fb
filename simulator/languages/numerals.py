"""Turns numbers into digits where text2num cannot: in languages that count as "two thousand five hundred" does."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

import regex

from simulator.languages.model import Language, Rewrites, rewritten

_DIGITS = r"\d{1,12}(?:\.\d{1,6})?"


class NumeralReader:
    def __init__(self, language: Language) -> None:
        own = language.matching
        numerals = {word: value for value, words in enumerate(own.numerals) for word in words.split("/")}
        self._numerals, self._multipliers = (_respelled(each, own.spellings) for each in (numerals, own.multipliers))
        words = "|".join(sorted(map(regex.escape, self._numerals | self._multipliers), key=len, reverse=True))
        word = rf"(?<![\p{{L}}\p{{M}}])(?:{words})(?![\p{{L}}\p{{M}}])" if language.has_spaces else words
        part = rf"(?P<part>{word}|(?<![\d.,:]){_DIGITS}(?!\d))"
        skipped = f"(?:{own.no_number.pattern})(*SKIP)(*FAIL)|" if own.no_number else ""
        self._run = regex.compile(rf"{skipped}{part}(?:{' ' * language.has_spaces}{part})*")

    def in_digits(self, text: str) -> str:
        return str(self._run.sub(lambda run: " ".join(self._numbers(run.captures("part"))), text))

    def _numbers(self, parts: Iterable[str]) -> Iterator[str]:
        """One run of words may hold several numbers, as when a code is read out digit by digit."""
        groups: list[tuple[Decimal, int]] = []  # each with its multiplier, the largest first
        units = ""  # as text, so that digits keep their leading zeros

        def finished(rest: str) -> Iterator[str]:
            if groups:
                yield f"{(sum(value for value, _ in groups) + Decimal(rest or 0)).normalize():f}"
            elif rest:
                yield rest
            groups.clear()

        for part in parts:
            if multiplier := self._multipliers.get(part):
                count, units = Decimal(units or 0), ""
                while groups and groups[-1][1] < multiplier:
                    count += groups.pop()[0]
                if groups and groups[-1][1] == multiplier:
                    yield from finished("")
                groups.append(((count or Decimal(1)) * multiplier, multiplier))
                continue
            digits = str(self._numerals.get(part, part))
            if units or (groups and not 0 < Decimal(digits) < groups[-1][1]):
                yield from finished(units)
            units = digits
        yield from finished(units)


def _respelled(values: Mapping[str, int], spellings: Rewrites) -> dict[str, int]:
    return {rewritten(word, spellings): value for word, value in values.items()}
