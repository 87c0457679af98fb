"""Shares the agent's own transcript out among the caller's lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

from more_itertools import split_when
from rapidfuzz.distance import Editop, Indel, Levenshtein

from simulator.audio.samples import Samples
from simulator.languages import language_for
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.inside.reports import reports_of
from simulator.spec.secrets import MASK
from simulator.tape.actions import DistractAction
from simulator.tape.inside import Source
from simulator.tape.tape import PlayedStep

_QUICKEST_MS = 200  # from the start of a line to any words of it
_SLOWEST_MS = 3000  # from its end
_EARLIER_LINES = 2  # to which a late piece may belong
_COST_OF_A_SPLIT = 1.5  # in words, so one word that fits by chance does not split a piece
_MOST_COMPARED_CHARACTERS = 600  # each way to split a piece is tried, which would take minutes on a flood of words
_MOST_KEPT_CHARACTERS = 20_000  # for a line
_DOTTED_CODE = re.compile(r"(?<!\d)\d+(?:(?:\.\d+){2,}|\.\d{3,})")  # "605.224" and "6.05.22" are no fractions
_FILLERS = frozenset({"um", "uh", "erm", "er", "uhm"})  # recognisers keep or drop these as they are set to


@dataclass(frozen=True)
class Hearing:
    played: PlayedStep
    text: str  # empty if the agent heard nothing of it
    may_lack_words: str = ""  # why, as a clause


@once_for_each_call
def hearings_of(talk: Conversation) -> Iterator[Hearing]:
    """One for each line or cue that was spoken. None at all if the agent reports no transcript."""
    spoken, pieces = [each for each in talk.tape.spoken if not each.action.is_keys], _pieces(talk)
    texts, first_open, soonest = [""] * len(spoken), 0, talk.timeline.samples(_QUICKEST_MS)
    for at, piece in pieces:
        if begun := sum(each.line.start + soonest <= at for each in spoken):
            earlier = range(max(first_open, begun - 1 - _EARLIER_LINES), begun - 1)
            for place, part in _shared_out(talk, piece, at, spoken, texts, earlier, begun - 1):
                texts[place], first_open = f"{texts[place]} {part}".strip()[:_MOST_KEPT_CHARACTERS], place
    gap = reports_of(talk).transcript_gap
    for played, text in zip(spoken, texts, strict=True) if pieces else ():
        was_cut_short = talk.tape.length - played.line.end < talk.timeline.samples(_SLOWEST_MS)
        is_pending = was_cut_short and not any(at >= played.line.end for at, _ in pieces)
        why = gap or "the call ended before its transcript had to come" * is_pending
        yield Hearing(played, text, why or "some of its transcript was masked" * (MASK in text))


def word_error(hearing: Hearing, language: str) -> float | None:
    """Wrong, missing and extra words as a share of those said, up to 1. None if the words are not known."""
    said = tokens_of(_said(hearing.played), language)
    return min(1, len(edits_between(said, tokens_of(hearing.text, language))) / len(said)) if said else None


def edits_between(said: Sequence[str], heard: Sequence[str]) -> list[Editop]:
    """Where a space falls is no error: "any more" is "anymore"."""
    edits: list[Editop] = []
    every = Levenshtein.editops(said, heard)
    for run in split_when(every, lambda edit, after: _end_of(edit) != (after.src_pos, after.dest_pos)):
        (said_end, heard_end), first = _end_of(run[-1]), run[0]
        if "".join(said[first.src_pos : said_end]) != "".join(heard[first.dest_pos : heard_end]):
            edits += run
    return edits


def _end_of(edit: Editop) -> tuple[int, int]:
    return edit.src_pos + (edit.tag != "insert"), edit.dest_pos + (edit.tag != "delete")


def _pieces(talk: Conversation) -> list[tuple[Samples, str]]:
    """From one source only, since two would say everything twice. The line's own notes have the surest times."""
    notes = [(at, note.text) for at, note in talk.tape.notes if note.kind == "caller_transcript"]
    others = reports_of(talk).transcripts
    by_source = ([(each.at, each.text) for each in others if each.source == source] for source in get_args(Source))
    return sorted(next(filter(None, (notes, *by_source)), []), key=lambda piece: piece[0])


def _shared_out(
    talk: Conversation,
    piece: str,
    at: Samples,
    spoken: Sequence[PlayedStep],
    texts: Sequence[str],
    earlier: range,
    latest: int,
) -> list[tuple[int, str]]:
    """A piece goes to the latest line, unless its words, or its first words, fit an earlier line better."""

    def errors(place: int, part: str) -> int:
        said, heard = tokens_of(_said(spoken[place]), talk.language), tokens_of(f"{texts[place]} {part}", talk.language)
        return Indel.distance(said, heard)

    def cost(shares: list[tuple[int, str]]) -> float:
        added = sum(errors(place, part) - errors(place, "") for place, part in shares)
        return added + _COST_OF_A_SPLIT * (len(shares) - 1)

    def is_short(place: int) -> bool:
        return max(len(texts[place]) + len(piece), len(spoken[place].action.text)) <= _MOST_COMPARED_CHARACTERS

    words, choices = piece.split(), [[(latest, piece)]]
    for place in (each for each in reversed(earlier) if is_short(each) and is_short(latest) and errors(each, "")):
        is_awaited = not texts[place] and spoken[place].action.takes_turn and at < spoken[latest].line.end
        choices.insert(0 if is_awaited else len(choices), [(place, piece)])  # the first wins a tie
        cuts = range(1, len(words))
        choices += [[(place, " ".join(words[:cut])), (latest, " ".join(words[cut:]))] for cut in cuts]
    return min(choices, key=cost) if len(choices) > 1 else choices[0]


def _said(played: PlayedStep) -> str:
    """Without its pauses, and without the name of a sound, or what somebody else says meanwhile."""
    is_a_sound = isinstance(played.action, DistractAction) and " " not in played.action.text
    return "" if is_a_sound else without_markup(played.action.text)


def without_markup(line: str) -> str:
    """Less what stands in brackets, such as a pause."""
    return re.sub(r"\[[^\]]*\]", " ", line)


def tokens_of(text: str, language: str) -> list[str]:
    """Each digit is a word, so a number matches however it is grouped."""
    own = language_for(language)
    fillers = {*_FILLERS, *(words_of(own.hesitation or "", language) if own.has_spaces else ())}
    text = text if own.has_spaces else text.replace(own.hesitation or "", "")
    joined = _DOTTED_CODE.sub(lambda code: code[0].replace(".", ""), text)
    words = (word for word in words_of(joined, language) if word not in fillers)
    return [token for word in words for token in (word if word.isdigit() else [word])]
