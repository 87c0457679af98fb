"""Judges `acts_once`: no two calls of a tool may both have taken effect, unless the caller asked for that."""

import re
from collections.abc import Sequence
from itertools import combinations

from simulator.scoring.checks.check import Check
from simulator.scoring.checks.tool_effects import ToolEffects, any_of
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.tool_calls import MergedToolCall
from simulator.tape.actions import ExpectAction

_IDEMPOTENCY_KEY = re.compile("idempoten", re.IGNORECASE)
_MOST_COMPARED = 50


def judge_acts_once(talk: Conversation, action: ExpectAction, tool: str) -> Check:
    effects, expected = ToolEffects(talk, action, tool), f"Expected {tool} to take effect at most once"
    acting = [each for each in effects.calls if effects.may_have_acted(each) is not False]
    undone = _undone(effects, acting[:_MOST_COMPARED])
    doubt = "there were too many calls of it to compare." * (len(acting) > _MOST_COMPARED)
    for first, second in combinations(acting[:_MOST_COMPARED], 2):
        excuses = {
            "the result of one is not known": None if None in map(effects.may_have_acted, (first, second)) else False,
            'another tool may have undone the first. Name those that do under "undone_by"': undone[id(first)],
            "the second may have been the caller's correction": _is_a_correction(effects, first, second),
        }
        if _share_an_idempotency_key(first, second) or any(excuses.values()):
            continue
        both = f"the calls at {talk.seconds(first.start)} and {talk.seconds(second.start)} may both have done so"
        if None not in excuses.values() and not effects.gap:
            at = min(max(0, second.start), talk.tape.length)
            return Check(action, at, False, f"{expected}, and {both}. {effects.shown}")
        why = next((why for why, holds in excuses.items() if holds is None), "")
        doubt = doubt or (why and f"it was called twice, and {why}. {effects.shown}")
    at = min(max(0, effects.calls[-1].start), talk.tape.length) if effects.calls else talk.tape.length
    why = doubt or effects.gap or effects.untested
    return Check(action, at, None, f"{expected}, but {why}") if why else Check(action, at, True)


def _undone(effects: ToolEffects, calls: Sequence[MergedToolCall]) -> dict[int, bool | None]:
    """By the id of each call. A later tool call takes back only one of them, which is taken to be the oldest."""
    undone: dict[int, bool | None] = dict.fromkeys(map(id, calls), False)
    for finding in (True, None):
        for other in (each for each in effects.others if effects.takes_back(each) is finding):
            if call := next((each for each in calls if each.start <= other.start and undone[id(each)] is False), None):
                undone[id(call)] = finding
    return undone


def _is_a_correction(effects: ToolEffects, first: MergedToolCall, second: MergedToolCall) -> bool | None:
    """The caller asked for a change between the two, and the second has other arguments."""
    between = (each for each in effects.talk.lines if each.line.end > first.start and each.line.start < second.start)
    was_asked_for = any_of(map(effects.corrects, between))
    if first.args is None or second.args is None:
        return False if was_asked_for is False else None
    return first.args != second.args and was_asked_for


def _share_an_idempotency_key(first: MergedToolCall, second: MergedToolCall) -> bool:
    keys = ((key, value) for key, value in (first.args or {}).items() if value and _IDEMPOTENCY_KEY.search(key))
    return any((second.args or {}).get(key) == value for key, value in keys)
