"""Scores one call. It is a pure function of the conversation.

1. A call that broke, ran late or reached no agent is not measured at all.
2. Otherwise each metric in `metrics/` gives samples. A sample may come with a fault: something the agent did wrong.
3. A fault is dropped if it is too close to its limit to tell, or follows a moment when the call went wrong on our side.
4. `rules/verdicts.py` turns the faults that remain, and every doubt, into the verdict and its `decided_by`.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import TypeVar

from simulator.scoring.checks.revisions import review_revisions
from simulator.scoring.checks.trials import invited_overlaps, marked_trials, unmarked
from simulator.scoring.conversation import Conversation
from simulator.scoring.events import events_of, speech_of, tool_results
from simulator.scoring.inside.breakdown import stage_results, with_breakdowns
from simulator.scoring.inside.clock import clock_of
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.metrics.replies import expectation
from simulator.scoring.observations import MetricReading
from simulator.scoring.records import (
    Finding,
    Health,
    Judged,
    Key,
    LineEvent,
    RevisionResult,
    Rung,
    Sample,
    Score,
    TrialResult,
    Verified,
)
from simulator.scoring.rules import caller_doubts, doubts
from simulator.scoring.rules.answered_by import machine_that_answered, played_before_a_refusal, was_expected
from simulator.scoring.rules.consequences import with_causes
from simulator.scoring.rules.faults import other_faults
from simulator.scoring.rules.late_replies import control_needed
from simulator.scoring.rules.margins import with_margins, without_unsure_outcomes
from simulator.scoring.rules.open_cues import open_cues
from simulator.scoring.rules.verdicts import Doubt, VerdictRule, rule_for
from simulator.scoring.statistics import breaches
from simulator.tape.tape import Tape

HELD_TO_THE_END = ("caller_hung_up", "agent_hung_up", "transferred", "time_limit", "recording_ended")

_Found = TypeVar("_Found", Sample, Finding, TrialResult, RevisionResult)
_OUR_FAULT = ("cancelled", "worker_lost", "simulator_error")
_MISSING = ("evidence_missing", "report_missing")


def score_without_audio(tape: Tape) -> Score:
    return score_call(Conversation(tape), ())


def score_call(
    talk: Conversation,
    waived: Collection[str],
    limits: Iterable[tuple[str, str]] = (),
    metrics: Iterable[Metric] | None = None,
) -> Score:
    """`waived` names the rates that a threshold judges. A miss in one of those does not fail the call by itself."""
    unfit = list(islice(_reasons_not_to_measure(talk), 1))
    found = _Measured(unfit) if unfit else _examine(talk, limits, metrics)
    rule = rule_for(found.doubts, has_a_fault=any(fault.metric not in waived for fault in found.faults))
    score = _account_of(talk, rule)
    if rule.keeps == "nothing":
        own = [doubt.finding for doubt in found.doubts if doubt.reason == rule.reason and doubt.finding]
        return score.model_copy(update={"findings": own})
    score.events = without_unsure_outcomes(talk, score.events, found.faults)
    missing = (doubt.finding for doubt in found.doubts if doubt.reason in _MISSING and rule.reason in _MISSING)
    gaps = [each for each in missing if each and each not in found.findings]
    score.findings = with_causes(talk, sorted(found.findings + gaps, key=lambda finding: finding.at_ms))
    if rule.keeps == "all":
        score.counted, score.trials, score.revisions = True, found.trials, found.revisions
    if rule.keeps == "all" or found.is_beyond_a_limit or any(each.metric in waived for each in found.findings):
        score.samples = with_breakdowns(talk, found.samples)
    score.cue_record = talk.cue_record if rule.keeps == "all" else None
    return score


@dataclass
class _Measured:
    doubts: list[Doubt]
    faults: list[Finding] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    trials: list[TrialResult] = field(default_factory=list)
    revisions: list[RevisionResult] = field(default_factory=list)
    is_beyond_a_limit: bool = False


def _reasons_not_to_measure(talk: Conversation) -> Iterator[Doubt]:
    tape, ending = talk.tape, talk.tape.ending
    if ending.reason not in HELD_TO_THE_END:
        message = ending.detail + played_before_a_refusal(talk)
        finding = talk.finding("simulator" if ending.reason in _OUR_FAULT else "network", tape.length, message)
        yield Doubt("cancelled" if ending.reason == "cancelled" else "call_broke", finding)
    if late := doubts.late_running(talk):
        yield Doubt("ran_late", late)
    if why := tape.line_report.doubt:
        yield Doubt("line_unfit", talk.finding("network", 0, why))
    if (machine := machine_that_answered(talk)) and not was_expected(talk):
        message = f"No agent answered. It was {machine.description}"
        yield Doubt("not_an_agent", talk.finding("agent", machine.at, message))


def _examine(talk: Conversation, limits: Iterable[tuple[str, str]], metrics: Iterable[Metric] | None) -> _Measured:
    samples, faults, remarks = _measure(talk, all_metrics().values() if metrics is None else metrics)
    faults = _without_invited_overlaps(talk, [*faults, *other_faults(talk)])
    samples, faults, unsure = with_margins(talk, samples, faults)
    trials = [each.result(talk) for each in marked_trials(talk)]
    revisions = [each.result for each in review_revisions(talk)]
    # From the first moment at which one side could not hear the other, or we were too slow, nothing counts.
    rules = (doubts.spoken_on_hold, doubts.lost_in_an_outage, doubts.missed_a_tool, doubts.unseen_choice)
    breaks = filter(None, (rule(talk) for rule in rules))
    unheard = min(breaks, key=lambda each: each.at_ms, default=None) or caller_doubts.misheard(talk, faults)
    slow, broken = caller_doubts.kept_waiting(talk), caller_doubts.model_or_hook_failure(talk)
    # An agent that was kept waiting, and did all that was asked of it anyway, has passed.
    too_slow = slow if slow and (unheard or faults != _before(slow, faults)) else None
    out_of_step = doubts.greeted_over_our_line(talk) or doubts.left_in_our_control(talk)
    for moment in filter(None, (unheard, too_slow, out_of_step)):
        samples, faults, remarks = _before(moment, samples), _before(moment, faults), _before(moment, remarks)
        trials, revisions = _before(moment, trials), _before(moment, revisions)
    if talk.opening.is_late:  # a check on the greeting came too soon for it
        samples = [each for each in samples if each.metric != expectation.name]
        faults = [each for each in faults if each.metric != expectation.name]
    # These doubts keep the call from passing, but its samples still count.
    left_open = [Doubt("cue_open", each) for each in (() if out_of_step else open_cues(talk))]
    left_open += [Doubt("greeting_open" if talk.opening.is_late else "reply_open", out_of_step)] if out_of_step else []
    left_open += [Doubt("reply_open", each) for each in doubts.possible_prompts(talk)]
    left_open += [Doubt("turn_open", each) for each in doubts.turns_cut_into(talk)]
    left_open += [Doubt("trial_open", each) for each in unmarked(talk)]
    findings = [*faults, *remarks, *(each.finding for each in left_open if each.finding), *doubts.line_trouble(talk)]
    findings += (beyond_limits := breaches(samples, limits, findings))
    findings += filter(None, (broken, slow, *unsure))
    found = [*_excused(talk, faults), *(Doubt("our_failure", each) for each in (broken, too_slow) if each), *left_open]
    gaps = [unheard] if unheard else [] if out_of_step else doubts.gaps_in_evidence(talk)
    found += [Doubt("evidence_missing", each) for each in (*gaps, *unsure)]
    if not (unheard or out_of_step or talk.tape.ending.reason == "time_limit"):
        found += [Doubt("report_missing", each) for each in doubts.gaps_in_reports(talk)]
    return _Measured(found, faults, findings, samples, trials, revisions, bool(beyond_limits or unsure))


def _excused(talk: Conversation, faults: list[Finding]) -> Iterator[Doubt]:
    if faults and all(excuses := [doubts.excuse_for(fault, talk) for fault in faults]):
        first, message = faults[0], f"{faults[0].message} {excuses[0]}"
        yield Doubt("faults_excused", Finding(blame="network", at_ms=first.at_ms, message=message, step=first.step))


def _account_of(talk: Conversation, rule: VerdictRule) -> Score:
    """What happened in the call. Every score has this part, whatever its verdict."""
    tape, timeline, machine = talk.tape, talk.timeline, machine_that_answered(talk)
    clock = clock_of(talk)
    late_replies = (line for line in talk.lines if line.needs_a_control and line.reply is not None)
    return Score(
        verdict=rule.verdict,
        decided_by=rule.reason,
        end_reason=tape.ending.reason,
        duration_ms=timeline.ms(tape.length),
        answered_ms=timeline.ms(tape.answered_at),
        answered_by=machine.kind if machine else None,
        framework=tape.inside.framework or (tape.trace.inside.framework if tape.trace else None),
        control_silence_ms=timeline.ms(max((control_needed(line, timeline) for line in late_replies), default=0)),
        events=events_of(talk),
        agent_speech=speech_of(talk),
        line_events=[LineEvent(at_ms=timeline.ms(at), kind=note.kind, text=note.text) for at, note in tape.notes],
        tool_calls=tool_results(talk),
        agent_keys=[Key(at_ms=timeline.ms(span.start), key=key) for key, span in talk.agent_keys],
        transferred_to=tape.ending.transferred_to,
        stages=stage_results(talk),
        sip_ladder=[Rung(at_ms=m.at_ms, sent=m.is_sent, peer=m.peer, message=m.summary) for m in tape.sip_messages],
        verified=Verified(**asdict(tape.verification)) if tape.verification else None,
        judged=[
            Judged(step=step, subject=subject, answer=judgement.answer, reason=judgement.reason)
            for step, judgements in (talk.observed.judgements or {}).items()
            for subject, judgement in judgements.items()
        ],
        health=Health(
            send_lateness_p99_ms=tape.send_lateness_p99_ms,
            line_uncertainty_ms=timeline.ms(tape.line_uncertainty),
            line_caveat=tape.line_caveat,
            caller_packets_lost=tape.line_report.our_packets_lost,
            round_trip_ms=tape.line_report.round_trip_ms,
            agent_clock_offset_ms=timeline.ms(clock.offset) if clock else None,
            agent_clock_uncertainty_ms=timeline.ms(clock.uncertainty) if clock else None,
        ),
    )


def _without_invited_overlaps(talk: Conversation, faults: list[Finding]) -> list[Finding]:
    """Taking the turn early is no fault where a research protocol asks the agent to do so."""
    invited = invited_overlaps(talk)
    takeovers = (None, "pause_takeover")
    return [each for each in faults if not ((each.step, each.at_ms) in invited and each.metric in takeovers)]


def _before(cutoff: Finding, found: list[_Found]) -> list[_Found]:
    """Only what came before that finding. Steps count too, since a later step's check may be dated from time 0."""
    return [each for each in found if each.at_ms < cutoff.at_ms and (each.step or 0) <= (cutoff.step or 0)]


def _measure(talk: Conversation, metrics: Iterable[Metric]) -> tuple[list[Sample], list[Finding], list[Finding]]:
    """Samples, faults and remarks."""
    samples: list[Sample] = []
    faults: list[Finding] = []
    remarks: list[Finding] = []
    for metric in metrics:
        for reading in metric.measure(talk):
            samples.append(_sample(talk, metric, reading))
            if message := reading.fault or reading.remark:
                finding = talk.finding(metric.blames, reading.at, message, reading.step)
                finding.metric, finding.is_fault, finding.check = metric.name, bool(reading.fault), reading.check
                (faults if reading.fault else remarks).append(finding)
    return sorted(samples, key=lambda sample: sample.at_ms), faults, remarks


def _sample(talk: Conversation, metric: Metric, reading: MetricReading) -> Sample:
    ms, own = talk.timeline.ms, reading.uncertainty
    return Sample(
        metric=metric.name,
        value=reading.value,
        at_ms=ms(reading.at),
        step=reading.step,
        uncertainty_ms=None if own is None else ms(own + talk.tape.line_uncertainty),
        is_lower_bound=reading.is_lower_bound,
    )
