"""A call's verdict. The first row of RULES whose reason is present decides it, and is the result's `decided_by`.

A fault is a finding of something that the agent did wrong. A doubt is a reason not to trust the call, or a part of it.
`scoring/score.py` collects both. The doubts above `agent_at_fault` overrule any fault. Those below it only keep a
call from passing. So a call fails if one fault stands, and passes only if nothing is left in doubt.
"""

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
    "report_missing",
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
    # What the score keeps. nothing: only the doubt. misses: the findings, and the samples if a threshold needs them.
    keeps: Literal["nothing", "misses", "all"]


RULES = (
    VerdictRule("cancelled", "inconclusive", "nothing"),
    VerdictRule("call_broke", "error", "nothing"),  # it never connected, or the line or our process failed
    VerdictRule("ran_late", "inconclusive", "nothing"),  # ringtest sent its own audio late
    VerdictRule("line_unfit", "inconclusive", "nothing"),  # the recording may not be what the agent sent
    VerdictRule("not_an_agent", "fail", "nothing"),  # a voicemail, an announcement or a tone answered
    VerdictRule("faults_excused", "inconclusive", "nothing"),  # the line may have caused every fault
    VerdictRule("agent_at_fault", "fail", "all"),  # see the findings with `is_fault`, and the metric of each
    VerdictRule("our_failure", "error", "misses"),  # a model or a hook failed, or the caller was too slow
    VerdictRule("evidence_missing", "inconclusive", "misses"),  # something asked for could not be checked
    VerdictRule("report_missing", "inconclusive", "all"),  # the agent's own reports do not settle a check
    VerdictRule("trial_open", "inconclusive", "all"),  # a research trial or a revision could not be marked
    VerdictRule("greeting_open", "inconclusive", "all"),  # the greeting came after the caller had begun
    VerdictRule("reply_open", "inconclusive", "all"),  # a late reply may have been an idle prompt
    VerdictRule("turn_open", "inconclusive", "all"),  # the caller may have spoken into a mere pause
    VerdictRule("cue_open", "inconclusive", "all"),  # a cue was unclear, or did not land
    VerdictRule("no_fault", "pass", "all"),
)
_OUT_OF_STEP: tuple[Reason, ...] = ("greeting_open", "reply_open", "turn_open")
IN_DOUBT_AS_A_WHOLE: tuple[Reason, ...] = ("report_missing", *_OUT_OF_STEP)  # though its samples count
SETTLED_BY_ANOTHER_CALL: tuple[Reason, ...] = ("ran_late", *_OUT_OF_STEP, "cue_open")  # so it is placed again


def rule_for(doubts: Iterable[Doubt], *, has_a_fault: bool) -> VerdictRule:
    present = {doubt.reason for doubt in doubts} | {"agent_at_fault" if has_a_fault else "no_fault"}
    return next(rule for rule in RULES if rule.reason in present)
