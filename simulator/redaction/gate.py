"""Everything that may hold a secret passes through a Gate, which redacts every text in a record of any type."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from simulator.logs import redact_logs
from simulator.redaction.languages import WORD, plain, words_in
from simulator.redaction.mentions import masked_text, without_words
from simulator.redaction.walk import Value, with_texts
from simulator.spec.errors import InputError
from simulator.spec.secrets import MASK, Secrets

_QUOTE = re.compile(r'(?<=")[^"]*(?=")')
_TELLING_WORDS = 3  # in a row. Fewer can be in any sentence by chance.


@dataclass(frozen=True)
class Gate:
    """Once a process has a gate for some secrets, its logs pass through one too."""

    secrets: Secrets
    language: str | None = None
    withheld: Mapping[str, str] = field(default_factory=dict, repr=False)  # speech, and what may be shown of each
    cleared: frozenset[str] = frozenset()  # the rest of the speech, and the scenario's own words

    def __post_init__(self) -> None:
        if self.secrets:
            redact_logs(self.secrets, partial(masked_text, secrets=self.secrets))

    def redacted(self, record: Value) -> Value:
        return with_texts(record, lambda text, _: self._redacted(text)) if self.secrets else record

    @contextmanager
    def guarding_errors(self) -> Iterator[None]:
        """An error about a line or a variable quotes it."""
        try:
            yield
        except InputError as error:
            if (problems := self.redacted(error.problems)) is error.problems:
                raise
            raise type(error)(*problems) from None

    def _redacted(self, text: str) -> str:
        is_shown = not self.withheld or text in self.cleared
        return masked_text(text if is_shown else self._without_what_is_withheld(text), self.secrets, self.language)

    def _without_what_is_withheld(self, text: str) -> str:
        if text in self.withheld:
            return self.withheld[text]
        for said in self._sentences:
            text = text.replace(said, self.withheld.get(said, MASK))
        return _QUOTE.sub(self._cleared_part, text)

    def _cleared_part(self, quote: re.Match[str]) -> str:
        """A finding may quote a few words of a phrase, or break off in the middle of one."""
        found, is_quoted = list(WORD.finditer(quote[0])), quote.string.count('"', 0, quote.start()) % 2
        words = [plain(each[0]) for each in found]
        if not is_quoted or (self._withheld_words.isdisjoint(words) and not quote[0].endswith("...")):
            return quote[0]
        runs = (range(at, at + length) for length in range(1, _TELLING_WORDS + 1) for at in range(len(words)))
        kept = {at for run in runs if tuple(words[run.start : run.stop]) in self._cleared_runs for at in run}
        return without_words(quote[0], [(each, at not in kept) for at, each in enumerate(found)])

    @cached_property
    def _sentences(self) -> list[str]:
        """Withheld sentences that are recognised even with no quotation marks around them. The longest come first."""
        every = {each for said in self.withheld for each in (said, *re.split(r"(?<=[.?!])\s+", said))}
        long = (each for each in every if len(words_in(each)) >= _TELLING_WORDS or '"' in each)
        unshown = (each for each in long if each in self.withheld or not any(each in s for s in self.withheld.values()))
        return sorted(unshown, key=lambda each: (-len(each), each))

    @cached_property
    def _withheld_words(self) -> frozenset[str]:
        return frozenset(word for said in self.withheld for word in words_in(said))

    @cached_property
    def _cleared_runs(self) -> frozenset[tuple[str, ...]]:
        every = [words_in(part) for text in (*self.cleared, *self.withheld.values()) for part in text.split(MASK)]
        return frozenset(
            tuple(words[at : at + _TELLING_WORDS])
            for words in every
            for at in range(max(1, len(words) - _TELLING_WORDS + 1))
        )
