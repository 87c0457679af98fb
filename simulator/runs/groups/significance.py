"""Whether a group's voices did worse than chance would have it, with no assumption about how voices differ."""

from collections.abc import Sequence
from itertools import count
from math import comb
from typing import NamedTuple

import numpy as np

LEVEL = 0.05  # the most runs in which any group is called worse by chance

_STEPS = 20  # a voice's share of misses is rounded to these, so that every split can be counted


class Permutations(NamedTuple):
    p_value: float
    least_p_value: float  # had the worst voices all been in the group


def can_tell_apart(voices: int, others: int) -> bool:
    """Whether even the widest gap between so many voices would be unlikely to come by chance."""
    return comb(voices + others, voices) * LEVEL >= 1


def permutation_test(group: Sequence[float], others: Sequence[float]) -> Permutations:
    """Exact and one-sided: of all ways to draw a group of this size from both, the share with as many misses."""
    scores, size = [round(each * _STEPS) for each in (*group, *others)], len(group)
    most = sum(sorted(scores)[-size:])
    ways = np.zeros((size + 1, most + 1))  # by the number of voices drawn, and the sum of their scores
    ways[0, 0] = 1
    for score in scores:
        ways[1:, score:] += ways[:-1, : most + 1 - score].copy()
    chances = ways[size] / ways[size].sum()
    return Permutations(min(1.0, float(chances[sum(scores[:size]) :].sum())), float(chances[most]))


def level_for_each(tests: Sequence[Permutations]) -> float:
    """Tarone's form of Bonferroni's correction: a test that could never reach the level takes no share of it."""
    return next(LEVEL / n for n in count(1) if sum(each.least_p_value <= LEVEL / n for each in tests) <= n)
