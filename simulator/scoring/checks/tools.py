"""Judges `tool` and `not_tool`. A check is met or unmet only if it would be so whatever the sources left out."""

import json
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Any

from simulator.audio.samples import Span
from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.tool_calls import MergedToolCall, advice_on_sources, blind_spot, tool_calls_of
from simulator.spec.loading.document import JSON_NUMBER
from simulator.spec.secrets import MASK
from simulator.tape.actions import ExpectAction, ToolCheck
from simulator.tape.inside import Arguments

_MOST_SHOWN = 8
_ALWAYS = Span(-sys.maxsize, sys.maxsize)  # a tool may run before the answer, and after the hang-up
_OUTCOMES = {"error": ", which failed", "cancelled": ", which was cancelled"}


def judge_tool(talk: Conversation, action: ExpectAction, wanted: ToolCheck) -> Check:
    scope, args = _scope_of(talk, action), json.loads(wanted.args or "{}")
    fits = [(call, _all_of(_is_in(call, scope), _is_as_wanted(call, wanted, args))) for call in tool_calls_of(talk)]
    sure, unsure = [call for call, fit in fits if fit], [call for call, fit in fits if fit is None]
    blind = blind_spot(talk, *wanted.names)
    if len(wanted.names) > 1:
        blind = blind or _why_in_no_sure_order(talk, sure)
        is_met = _is_in_order(sure, wanted.names, may_be_more=bool(unsure or blind))
    else:
        is_met = _is_in_range(len(sure), sys.maxsize if blind else len(sure) + len(unsure), wanted)
    same_name = [call for call, _ in fits if call.name in wanted.names and _is_in(call, scope)]
    at = min(max(0, next((call.start for call in (*sure[-1:], *same_name)), scope.start)), talk.tape.length)
    if is_met is None:
        why = _why_unsure(talk, unsure[0], scope) if unsure else blind
        return Check(action, at, None, f"{_expected(wanted)}, but {why}")
    return Check(action, at, is_met, f"{_expected(wanted)}{' in this turn' * (scope != _ALWAYS)}. {_made(talk, scope)}")


def _scope_of(talk: Conversation, action: ExpectAction) -> Span:
    """From the start of the caller's last line to the start of its next."""
    if action.checks_whole_call:
        return _ALWAYS
    before = (each.line.start for each in talk.lines if each.action.step < action.step)
    after = (each.line.start for each in talk.lines if each.action.step > action.step)
    return Span(max(before, default=_ALWAYS.start), min(after, default=_ALWAYS.end))


def _all_of(*findings: bool | None) -> bool | None:
    return False if False in findings else None if None in findings else True


def _is_in(call: MergedToolCall, scope: Span) -> bool | None:
    earliest, latest = call.start - call.uncertainty, call.start + call.uncertainty
    if scope.start <= earliest and latest < scope.end:
        return True
    return False if latest < scope.start or earliest >= scope.end else None


def _is_as_wanted(call: MergedToolCall, wanted: ToolCheck, args: Arguments) -> bool | None:
    has_the_name = None if call.name is None else call.name in wanted.names
    if not args or has_the_name is False:
        return has_the_name
    # A tool's request may have another shape than the model's arguments. If both have the keys, the request counts.
    given = [each.args for each in call.reports if each.args is not None]
    with_the_keys = next((each for each in given if args.keys() <= each.keys()), None)
    if with_the_keys is None:
        return False if given else None
    return _all_of(has_the_name, _has(with_the_keys, args))


def _has(given: Any, wanted: Any) -> bool | None:
    """An object may have more keys than are wanted. `wanted` has its numbers and booleans as text."""
    if isinstance(wanted, dict):
        has_the_keys = isinstance(given, dict) and wanted.keys() <= given.keys()
        return has_the_keys and _all_of(*(_has(given[key], item) for key, item in wanted.items()))
    if isinstance(wanted, list):
        return isinstance(given, list) and len(given) == len(wanted) and _all_of(*map(_has, given, wanted))
    if isinstance(given, str):
        return None if MASK in given and given != wanted else given == wanted
    if isinstance(given, bool) or wanted is None:
        return json.dumps(given) == str(wanted).lower() or given is wanted
    if isinstance(given, int | float):
        return str(given) == wanted or bool(JSON_NUMBER.fullmatch(wanted) and Decimal(wanted) == Decimal(str(given)))
    return False


def _is_in_range(fewest: int, most: int, wanted: ToolCheck) -> bool | None:
    allowed = sys.maxsize if wanted.most is None else wanted.most
    if most < wanted.least or fewest > allowed:
        return False
    return True if fewest >= wanted.least and most <= allowed else None


def _why_in_no_sure_order(talk: Conversation, calls: Sequence[MergedToolCall]) -> str:
    for first, second in combinations(calls, 2):
        if first.name != second.name and not first.surely_precedes(second):
            both = f"{first.name} and {second.name} at {talk.seconds(second.start)}"
            return f"the calls of {both} were reported too roughly to say which came first."
    return ""


def _is_in_order(calls: Sequence[MergedToolCall], names: Sequence[str], *, may_be_more: bool) -> bool | None:
    """Each must come after the one before it, and none for the first time any sooner. Repeats do not matter."""
    if may_be_more:
        return None
    reached = 0
    for call in calls:
        if reached < len(names) and call.name == names[reached]:
            reached += 1
        elif call.name not in names[:reached]:
            return False
    return reached == len(names)


def _expected(wanted: ToolCheck) -> str:
    least, most = wanted.least, wanted.most
    what = ", then ".join(wanted.names) + (f" with {wanted.args}" if wanted.args else "")
    if most == 0:
        return f"Did not expect a call of {what}"
    if most is None:
        return f"Expected {'a call' if least == 1 else f'at least {least} calls'} of {what}"
    count = "exactly" if least == most else f"{least} to" if least else "at most"
    return f"Expected {count} {most} call{'s' * (most > 1)} of {what}"


def _made(talk: Conversation, scope: Span) -> str:
    calls = tool_calls_of(talk)
    inside, outside = ([call for call in calls if (_is_in(call, scope) is not False) == side] for side in (True, False))
    made = f"It called {listed_calls(talk, inside)}." if inside else "It called no tool."
    return made + (f" In other turns, it called {listed_calls(talk, outside)}." if outside else "")


def _outcome_of(call: MergedToolCall) -> str:
    return _OUTCOMES.get(call.outcome or "", "")


def listed_calls(
    talk: Conversation, calls: Sequence[MergedToolCall], ending_of: Callable[[MergedToolCall], str] = _outcome_of
) -> str:
    more = f", and {len(calls) - _MOST_SHOWN} more" * (len(calls) > _MOST_SHOWN)
    return ", then ".join(_shown(talk, call) + ending_of(call) for call in calls[:_MOST_SHOWN]) + more


def _shown(talk: Conversation, call: MergedToolCall) -> str:
    args = " " + shortened(json.dumps(talk.censor.arguments(call.args), ensure_ascii=False)) if call.args else ""
    when = "after the call" if call.start > talk.tape.length else f"at {talk.seconds(call.start)}"
    return f"{call.name or 'a tool'}{args} {when}"


def _why_unsure(talk: Conversation, call: MergedToolCall, scope: Span) -> str:
    which = f"the call of {call.name or 'a tool'} at {talk.seconds(call.start)}"
    if _is_in(call, scope) is None:
        off_by = f"its time may be off by {talk.seconds(call.uncertainty)}"
        return f'{which} may belong to another turn, since {off_by}. Use "turn: all".'
    if call.name and call.args is not None:
        return f"{which} has an argument that was masked as a credential."
    advice = advice_on_sources(talk, *(each.source for each in call.reports))
    return " ".join([f"{which} was reported without its {'arguments' if call.name else 'name'}.", *advice])
