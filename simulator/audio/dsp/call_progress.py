"""What a phone network means by its tones (ITU-T E.180 and its list of national tones; T.30 for fax)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from simulator.audio.samples import Samples, Span, samples_in

Refusal = Literal["busy", "fax", "announcement"]

_PROGRESS_HZ = range(340, 640)
_FAX_HZ, _FAX_MS, _FAX_CALLING_HZ = range(2070, 2130), 1500, range(1060, 1140)
_SPECIAL_INFORMATION_HZ = (range(890, 1010), range(1340, 1460), range(1740, 1860))
_SHORTEST_RING_MS = 300
_LONGEST_IN_BUSY_MS, _BURSTS_IN_BUSY = 850, 4  # a double ring has two


class Tone(NamedTuple):
    start: Samples
    end: Samples
    hz: tuple[int, ...]  # the strongest first

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def length(self) -> Samples:
        return self.end - self.start


def rings(tones: Sequence[Tone], rate: int) -> list[Tone]:
    """The tones that could be ringback."""
    shortest = samples_in(_SHORTEST_RING_MS, rate)
    return [each for each in _joined(tones, rate) if _is_progress(each) and each.length >= shortest]


def refusal_in(tones: Sequence[Tone], rate: int) -> tuple[Refusal, Tone] | None:
    """The first sign that no agent will answer, with the tone that opens it."""
    tones, longest = _joined(tones, rate), samples_in(_LONGEST_IN_BUSY_MS, rate)
    for at, tone in enumerate(tones):
        following = tones[at : at + _BURSTS_IN_BUSY]
        gaps = [after.start - before.end for before, after in pairwise(following)]
        if tone.hz[0] in _FAX_HZ and tone.length >= samples_in(_FAX_MS, rate):
            return "fax", tone
        if gaps and all(each.hz[0] in _FAX_CALLING_HZ for each in following[:2]) and 2.5 * rate < gaps[0] < 3.5 * rate:
            return "fax", tone
        rising = [each.hz[0] in band for each, band in zip(following, _SPECIAL_INFORMATION_HZ, strict=False)]
        if len(rising) == 3 and all(rising) and max(gaps[:2]) < rate // 5:
            return "announcement", tone
        is_quick = len(following) == _BURSTS_IN_BUSY and all(rate // 10 < gap < longest for gap in gaps)
        is_same = all(abs(min(each.hz) - min(tone.hz)) < 15 and each.length < longest for each in following)
        if is_quick and is_same and _is_progress(tone):
            return "busy", tone
    return None


def _is_progress(tone: Tone) -> bool:
    return all(hz in _PROGRESS_HZ for hz in tone.hz[:2])


def _joined(tones: Sequence[Tone], rate: int) -> list[Tone]:
    """A lost packet splits a tone, and so does listening to it a piece at a time."""
    joined: list[Tone] = []
    for tone in sorted(tones):
        is_adjacent = joined and tone.start - joined[-1].end < rate // 12
        if is_adjacent and any(abs(tone.hz[0] - hz) < 50 for hz in joined[-1].hz):
            joined[-1] = joined[-1]._replace(end=max(tone.end, joined[-1].end))
        else:
            joined.append(tone)
    return joined
