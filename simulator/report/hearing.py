"""What the agent heard beside what was said, with the words that differ marked."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

import regex
from more_itertools import map_reduce
from pydantic import BaseModel

from simulator.runs.results.result import CallResult
from simulator.scoring.inside.heard import edits_between, tokens_of
from simulator.scoring.metrics.hearing import heard_word_error
from simulator.scoring.records import Event
from simulator.spec.secrets import MASK

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"\s*(?:[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+)")  # with the space before it
_DIRECTION = regex.compile(r"(\s*\[[^\[\]]*\])")  # such as [pause 1s]
_LOOK_AHEAD = 3  # words, to see that "six hundred" goes on with "and five"
_MOST_WORDS = 400  # that are told apart. The rest of a flood is compared as one.


class Words(NamedTuple):
    text: str
    differs: bool


class Compared(BaseModel):
    said: list[Words]
    heard: list[Words]

    @property
    def differs(self) -> bool:
        return any(each.differs for each in (*self.said, *self.heard))


class ErrorRate(BaseModel):
    value: str  # a persona, or a noise
    lines: int
    rate: float


class _Unit(NamedTuple):
    """Words that can be read without their neighbours: "room", but "twenty one"."""

    text: str
    tokens: list[str]


def compared(line: Event, language: str | None) -> Compared:
    """Words differ as they do for `heard_word_error`. Beside a masked secret, nobody can tell which do."""
    language, heard = language or "en", line.agent_heard or ""
    if MASK in line.text or MASK in heard:
        return Compared(said=[Words(line.text, False)], heard=[Words(heard, False)] if heard else [])
    ours, theirs = list(_said_units(line, language)), list(_units(heard, language))
    edits = edits_between(*([token for unit in side for token in unit.tokens] for side in (ours, theirs)))
    return Compared(
        said=_marked(ours, {each.src_pos for each in edits if each.tag != "insert"}),
        heard=_marked(theirs, {each.dest_pos for each in edits if each.tag != "delete"}),
    )


def measured_lines(call: CallResult) -> Iterator[tuple[Event, float]]:
    """Each line that has a word error rate. One that was cut short, or whose transcript was still to come, has none."""
    by_step = map_reduce((each for each in call.samples if each.metric == heard_word_error.name), lambda s: s.step)
    for line in call.events:
        if line.agent_heard is not None and line.start_ms is not None and line.end_ms is not None:
            own = (each.value for each in by_step.get(line.step, ()) if line.start_ms <= each.at_ms < line.end_ms)
            if (error := next(own, None)) is not None:
                yield line, error


def error_rates(calls: Sequence[CallResult]) -> dict[str, list[ErrorRate]]:
    """By persona and by noise, where the calls have several. The worst comes first."""
    errors: dict[str, dict[str, list[float]]] = {"persona": {}, "noise": {}}
    for call in calls:
        # In a matrix, personas that have no name are told apart by their params.
        values = {"persona": call.params.get("persona", call.persona), "noise": call.noise or "none"}
        for sample in call.samples:
            if sample.metric == heard_word_error.name and sample.value is not None:
                for name, value in values.items():
                    errors[name].setdefault(value, []).append(sample.value)
    return {name: _worst_first(by_value) for name, by_value in errors.items() if len(by_value) > 1}


def _worst_first(by_value: dict[str, list[float]]) -> list[ErrorRate]:
    rates = (ErrorRate(value=value, lines=len(own), rate=fmean(own)) for value, own in by_value.items())
    return sorted(rates, key=lambda each: -each.rate)


def _said_units(line: Event, language: str) -> Iterator[_Unit]:
    is_a_sound = line.kind == "distract" and " " not in line.text
    for place, part in enumerate(_DIRECTION.split(line.text)):
        yield from [_Unit(part, [])] if is_a_sound or place % 2 else _units(part, language)


def _units(text: str, language: str) -> Iterator[_Unit]:
    words, unit = _WORD.findall(text.rstrip()), ""
    words[_MOST_WORDS:] = filter(None, ["".join(words[_MOST_WORDS:])])
    for after, word in enumerate(words, 1):
        unit, ahead = unit + word, "".join(words[after : after + _LOOK_AHEAD])
        tokens = tokens_of(unit, language)
        if not ahead or tokens + tokens_of(ahead, language) == tokens_of(unit + ahead, language):
            yield _Unit(unit, tokens)
            unit = ""


def _marked(units: Sequence[_Unit], wrong: set[int]) -> list[Words]:
    """Neighbours that are alike are joined, and a mark never begins with a space."""
    marks, at = [], 0
    for unit in units:
        marks.append(Words(unit.text, not wrong.isdisjoint(range(at, at + len(unit.tokens)))))
        at += len(unit.tokens)
    joined: list[Words] = []
    for differs, run in groupby(marks, lambda each: each.differs):
        text = "".join(each.text for each in run)
        bare = text.lstrip() if differs else text
        joined += [Words(text.removesuffix(bare), False), Words(bare, differs)]
    return [each for each in joined if each.text]
