"""Scores one call. It is a pure function of the conversation."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import TypeVar

from simulator.caller.tape import Tape
from simulator.scoring import doubts, our_part
from simulator.scoring.conversation import Conversation
from simulator.scoring.faults import other_faults
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.records import (
    Blame,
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
    Verdict,
    Verified,
)
from simulator.scoring.revisions import review_revisions
from simulator.scoring.statistics import breaches
from simulator.scoring.timeline import events_of, speech_of
from simulator.scoring.trials.marking import invited_overlaps, mark_trials
from simulator.scoring.unmarked import unmarked

HELD_TO_THE_END = ("caller_hung_up", "agent_hung_up", "transferred", "time_limit", "recording_ended")

_Found = TypeVar("_Found", Sample, Finding, TrialResult, RevisionResult)
_OUR_FAULT = ("cancelled", "worker_lost", "simulator_error")


def score_without_audio(tape: Tape) -> Score:
    return score_call(Conversation(tape), ())


def score_call(
    talk: Conversation,
    waived: Collection[str],
    limits: Iterable[tuple[str, str]] = (),
    metrics: Iterable[Metric] | None = None,
) -> Score:
    """`waived` are the rates whose misses do not fail the call, since a threshold judges them."""
    tape, floor = talk.tape, talk.floor
    trials, revisions = list[TrialResult](), list[RevisionResult]()

    def scored(verdict: Verdict, findings: list[Finding], samples: list[Sample] | None = None) -> Score:
        return Score(
            verdict=verdict,
            end_reason=tape.ending.reason,
            counted=samples is not None,
            duration_ms=floor.ms(tape.length),
            events=events_of(talk),
            agent_speech=speech_of(talk),
            line_events=[LineEvent(at_ms=floor.ms(at), kind=note.kind, text=note.text) for at, note in tape.notes],
            agent_keys=[Key(at_ms=floor.ms(span.start), key=key) for key, span in talk.agent_keys],
            transferred_to=tape.ending.transferred_to,
            sip_ladder=[Rung(at_ms=m.at_ms, sent=m.is_sent, peer=m.peer, message=m.summary) for m in tape.sip_messages],
            verified=Verified(**asdict(tape.verification)) if tape.verification else None,
            samples=samples or [],
            trials=[] if samples is None else trials,
            revisions=[] if samples is None else revisions,
            judged=[
                Judged(step=step, subject=subject, answer=judgement.answer, reason=judgement.reason)
                for step, judgements in (talk.observed.judgements or {}).items()
                for subject, judgement in judgements.items()
            ],
            findings=sorted(findings, key=lambda finding: finding.at_ms),
            health=Health(
                send_lateness_p99_ms=tape.send_lateness_p99_ms,
                line_uncertainty_ms=floor.ms(tape.line_uncertainty),
                caller_packets_lost=tape.line_report.our_packets_lost,
                round_trip_ms=tape.line_report.round_trip_ms,
            ),
        )

    if tape.ending.reason not in HELD_TO_THE_END:
        blame: Blame = "simulator" if tape.ending.reason in _OUR_FAULT else "network"
        finding = talk.finding(blame, tape.length, tape.ending.detail)
        return scored("inconclusive" if tape.ending.reason == "cancelled" else "error", [finding])
    if late := doubts.late_running(talk):
        return scored("inconclusive", [late])
    if why := tape.line_report.doubt:
        return scored("inconclusive", [talk.finding("network", 0, why)])
    samples, faults, remarks = _measure(talk, all_metrics().values() if metrics is None else metrics)
    faults = _less_those_invited(talk, [*faults, *other_faults(talk)])
    trials = [each.result(talk) for each in mark_trials(talk)]
    revisions = [each.result for each in review_revisions(talk)]
    breaks = filter(None, (doubts.spoken_on_hold(talk), doubts.lost_in_an_outage(talk)))
    unheard = min(breaks, key=lambda each: each.at_ms, default=None) or our_part.misheard(talk, faults)
    slow = our_part.kept_waiting(talk)
    # An agent that was kept waiting, and did all that was asked of it anyway, has passed.
    too_slow = slow if slow and (unheard or faults != _before(slow, faults)) else None
    failure = our_part.model_or_hook_failure(talk) or too_slow
    for doubt in filter(None, (unheard, too_slow)):
        samples, faults, remarks = _before(doubt, samples), _before(doubt, faults), _before(doubt, remarks)
        trials, revisions = _before(doubt, trials), _before(doubt, revisions)
    if faults and all(excuses := [doubts.excuse_for(fault, talk) for fault in faults]):
        first = faults[0]
        return scored(
            "inconclusive",
            [Finding(blame="network", at_ms=first.at_ms, message=f"{first.message} {excuses[0]}", step=first.step)],
        )
    open_trials = list(unmarked(talk))
    findings = [*faults, *remarks, *doubts.unmeasured_cues(talk), *open_trials, *doubts.line_trouble(talk)]
    findings += (beyond_limits := breaches(samples, limits, findings))
    findings += filter(None, (our_part.model_or_hook_failure(talk), slow))
    if any(fault.metric not in waived for fault in faults):
        return scored("fail", findings, samples)
    # A miss must reach its threshold, even from a call that is otherwise in doubt.
    gaps = [] if failure else [unheard] if unheard else list(doubts.gaps_in_evidence(talk))
    if gaps or failure:
        has_a_miss = beyond_limits or any(finding.metric in waived for finding in faults + remarks)
        unmeasured = scored("error" if failure else "inconclusive", findings + gaps)
        return unmeasured.model_copy(update={"samples": samples if has_a_miss else []})
    return scored("inconclusive" if open_trials or doubts.leaves_a_cue_open(talk) else "pass", findings, samples)


def _less_those_invited(talk: Conversation, faults: list[Finding]) -> list[Finding]:
    """To take the turn early is no fault where a protocol asks for just that."""
    invited = invited_overlaps(talk)
    takeovers = (None, "pause_takeover")
    return [each for each in faults if not ((each.step, each.at_ms) in invited and each.metric in takeovers)]


def _before(line: Finding, found: list[_Found]) -> list[_Found]:
    """A later step's check may be dated from the start of the call."""
    return [each for each in found if each.at_ms < line.at_ms and (each.step or 0) <= (line.step or 0)]


def _measure(talk: Conversation, metrics: Iterable[Metric]) -> tuple[list[Sample], list[Finding], list[Finding]]:
    """Samples, faults and remarks."""
    samples: list[Sample] = []
    faults: list[Finding] = []
    remarks: list[Finding] = []
    for metric in metrics:
        for reading in metric.measure(talk):
            at_ms, step = talk.floor.ms(reading.at), reading.step
            own = reading.uncertainty
            uncertainty_ms = None if own is None else talk.floor.ms(own + talk.tape.line_uncertainty)
            samples.append(
                Sample(metric=metric.name, value=reading.value, at_ms=at_ms, step=step, uncertainty_ms=uncertainty_ms)
            )
            if message := reading.fault or reading.remark:
                finding = Finding(
                    blame=metric.blames,
                    at_ms=at_ms,
                    message=message,
                    step=step,
                    metric=metric.name,
                    is_fault=bool(reading.fault),
                )
                (faults if reading.fault else remarks).append(finding)
    return sorted(samples, key=lambda sample: sample.at_ms), faults, remarks
