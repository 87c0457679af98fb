"""A call's verdict. The first row of RULES whose reason is present decides it, and the result names that reason."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from simulator.scoring.records import Finding, Verdict

Reason = Literal[
    "cancelled",
    "call_broke",
    "ran_late",
    "line_unfit",
    "not_an_agent",
    "faults_excused",
    "agent_at_fault",
    "our_failure",
    "evidence_missing",
    "trial_open",
    "greeting_open",
    "reply_open",
    "turn_open",
    "cue_open",
    "no_fault",
]


class Doubt(NamedTuple):
    """Why a call cannot simply pass or fail."""

    reason: Reason
    finding: Finding | None


class VerdictRule(NamedTuple):
    reason: Reason
    verdict: Verdict
    # nothing: only the doubt is told. misses: the call is not measured, but a miss must still reach its threshold.
    keeps: Literal["nothing", "misses", "all"]


RULES = (
    VerdictRule("cancelled", "inconclusive", "nothing"),
    VerdictRule("call_broke", "error", "nothing"),  # it never connected, or the line or our process failed
    VerdictRule("ran_late", "inconclusive", "nothing"),
    VerdictRule("line_unfit", "inconclusive", "nothing"),
    VerdictRule("not_an_agent", "fail", "nothing"),  # a voicemail, an announcement or a tone answered
    VerdictRule("faults_excused", "inconclusive", "nothing"),  # the line may have caused every one of them
    VerdictRule("agent_at_fault", "fail", "all"),
    VerdictRule("our_failure", "error", "misses"),  # of a model or a hook
    VerdictRule("evidence_missing", "inconclusive", "misses"),
    VerdictRule("trial_open", "inconclusive", "all"),
    VerdictRule("greeting_open", "inconclusive", "all"),
    VerdictRule("reply_open", "inconclusive", "all"),
    VerdictRule("turn_open", "inconclusive", "all"),
    VerdictRule("cue_open", "inconclusive", "all"),
    VerdictRule("no_fault", "pass", "all"),
)
IN_DOUBT_AS_A_WHOLE: tuple[Reason, ...] = ("greeting_open", "reply_open", "turn_open")  # though its samples count
SETTLED_BY_ANOTHER_CALL: tuple[Reason, ...] = (*IN_DOUBT_AS_A_WHOLE, "cue_open")  # which is placed by default


def rule_for(doubts: Iterable[Doubt], *, has_a_fault: bool) -> VerdictRule:
    present = {doubt.reason for doubt in doubts} | {"agent_at_fault" if has_a_fault else "no_fault"}
    return next(rule for rule in RULES if rule.reason in present)
