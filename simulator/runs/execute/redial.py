"""Which calls are placed again, and where their cues then fall."""

import random
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from simulator.runs.plan.plan import PlannedCall
from simulator.runs.results.folder import call_path
from simulator.runs.results.result import CallResult, Redial
from simulator.scoring.metrics.replies import greeting_latency_ms
from simulator.scoring.records import Event
from simulator.scoring.rules.cues.record import CueRecord, Pool, pooled
from simulator.scoring.rules.cues.tolerances import SAME_POINT_MS
from simulator.scoring.rules.verdicts import SETTLED_BY_ANOTHER_CALL
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS, Cue

ATTEMPT_FILE = "attempt.json"

_ROOM_TO_STOP_MS = 2500  # before the end of a turn
_FURTHEST_MS = 4000  # the step still means about the moment that it names
_JITTER_MS = 100


def has_a_miss(result: CallResult, thresholded: Collection[str]) -> bool:
    """A miss that a threshold allows counts too. A lower bound does not, since it is kept after a redial."""
    kept = {(each.metric, each.at_ms) for each in result.samples if each.is_lower_bound and result.counted}
    misses = (each for each in result.findings if (each.metric, each.at_ms) not in kept)
    return any(finding.is_fault or finding.metric in thresholded for finding in misses)


def weight_of(result: CallResult, thresholded: Collection[str]) -> tuple[bool, ...]:
    verdict = result.verdict
    return verdict == "fail", has_a_miss(result, thresholded), verdict == "error", verdict == "pass", result.counted


def best_of(attempts: Sequence[CallResult], thresholded: Collection[str]) -> CallResult:
    """The call's result is the attempt that ranks highest, so that no attempt hides another's miss or error."""
    best = max(reversed(attempts), key=lambda each: weight_of(each, thresholded))
    others = (each.as_another_attempt for each in attempts if each is not best)
    redials = [Redial.model_validate(each, from_attributes=True) for each in attempts[:-1]]
    return best.model_copy(update={"other_attempts": list(filter(None, others)), "redials": redials})


def is_placed_again(call: PlannedCall, result: CallResult, thresholded: Collection[str]) -> bool:
    """A call is never redialled after a miss, or retries would hide it."""
    if has_a_miss(result, thresholded):
        return False
    is_open = result.verdict == "inconclusive" and result.end_reason != "cancelled"
    is_wanted = is_open and (call.scenario.retries is not None or result.decided_by in SETTLED_BY_ANOTHER_CALL)
    return is_wanted and call.attempt <= call.scenario.most_retries


def write_attempts(attempts: Sequence[CallResult], best: CallResult, run_folder: Path) -> None:
    """Saves each attempt that is not the call's result beside its recording."""
    for each in attempts if len(attempts) > 1 else ():
        file = run_folder / call_path(each.id) / ATTEMPT_FILE
        with suppress(OSError):
            if each.id == best.id:
                file.unlink(missing_ok=True)
            else:
                file.write_text(each.model_dump_json(indent=2), "utf-8")


def as_next_attempt(call: PlannedCall, last: CallResult, pool: Pool) -> PlannedCall:
    """`pool` is what the run has shown so far, with `last` in it."""
    moves, known = {}, pooled(pool)
    for number, step in enumerate(call.scenario.steps):
        tries = [event for event in last.events if event.step == number and event.decided_by]
        if not (isinstance(step, Cue) and step.at is None and tries):
            continue
        measured = next((each for each in tries if each.is_measured_cue), None)
        if measured or step.optional or step.tool or last.decided_by != "cue_open":
            moves[number] = (measured or tries[0]).moved_ms
        else:
            chance = random.Random(f"{call.seed} {call.attempt} {number}")
            moves[number] = round(_new_after_ms(step, tries, known, chance) - step.after_ms)
    greetings = (each.value or 0 for each in last.samples if each.metric == greeting_latency_ms.name)
    return replace(call, moves_ms=moves, greeted_after_ms=max(greetings, default=0), control_ms=last.control_silence_ms)


def _new_after_ms(step: Cue, tries: Sequence[Event], known: CueRecord, chance: random.Random) -> float:
    after, last = step.after_ms, step.after_ms + tries[-1].moved_ms
    has_missed = tries[-1].outcome == "not_landed"
    if step.anchor == "agent_pause":  # a shorter wait would find shorter pauses
        return last + chance.uniform(0, _JITTER_MS)
    if step.anchor == "line_end":
        return last * chance.uniform(0.4, 0.7) if has_missed else last + chance.uniform(0, _JITTER_MS)
    if step.anchor == "word":
        return last if has_missed else last + SAME_POINT_MS + chance.uniform(0, SAME_POINT_MS)
    own = [each for each in known.tries if each.step == tries[0].step]
    tried = [last, *(each.point_ms for each in own)]
    earliest = MIN_CUE_DELAY_MS + chance.uniform(0, _JITTER_MS)
    turn_ms = median(known.turns_ms) if known.turns_ms else after + _ROOM_TO_STOP_MS
    # Only an early cue leaves a short turn the time to show that it goes on. In a long one, a late cue shows more.
    is_short = turn_ms < after + _ROOM_TO_STOP_MS + 2 * SAME_POINT_MS
    # A turn's first phrase is the likeliest to have no pause.
    is_unproven = step.verb != "interrupt" and len(tried) <= 2
    if (is_short or has_missed or is_unproven) and min(tried) >= earliest + _JITTER_MS:
        return earliest
    resumed = [
        each.point_ms + silence.ends_ms for each in own for silence in each.silences if silence.may_hide_an_answer
    ]
    if step.verb != "interrupt" and len(own) == len(resumed) == 2 and max(resumed) < after + _FURTHEST_MS:
        return max(resumed) + earliest  # beyond what may be a pause of its own
    soonest = earliest if is_short or has_missed else after
    latest = turn_ms - (_ROOM_TO_STOP_MS / 2 if is_short or has_missed else _ROOM_TO_STOP_MS)
    latest = min(max(latest, soonest + 2 * SAME_POINT_MS), after + _FURTHEST_MS)
    points = [chance.uniform(soonest, latest) for _ in range(20)]
    return max(points, key=lambda point: min(abs(point - each) for each in tried))
