"""Scores one call from its tape and its recording."""

import wave
from collections.abc import Collection
from pathlib import Path

from simulator.audio.files import read_recording, resample
from simulator.audio.phrases import find_phrases
from simulator.audio.samples import Samples, to_signal
from simulator.caller.tape import RECORDING_FILE, Tape
from simulator.scoring import checks
from simulator.scoring.conversation import Conversation, Exchange, follow_conversation
from simulator.scoring.floor import Floor
from simulator.scoring.metrics import METRICS
from simulator.scoring.records import Blame, Event, Finding, Health, Sample, Score, Speech, Verdict

_HELD_TO_THE_END = ("caller_hung_up", "agent_hung_up", "time_limit")
_OUR_FAULT = ("cancelled", "worker_lost", "simulator_error")


def score_folder(folder: Path, tape: Tape, waived: Collection[str]) -> Score:
    """`waived` are the rates whose misses do not fail the call, since a threshold judges them."""
    try:
        channels, rate = read_recording(folder / RECORDING_FILE)
    except (OSError, EOFError, ValueError, wave.Error):
        if tape.ending.reason in _HELD_TO_THE_END:
            raise
        return score_call(Floor(tape, []), waived)
    agent = resample(to_signal(channels[:, 1]), rate, tape.rate)
    tape = tape.model_copy(update={"length": tape.length or len(agent)})  # a crash leaves only the recording
    return score_call(Floor(tape, find_phrases(agent, tape.rate, tape.holes)), waived)


def score_call(floor: Floor, waived: Collection[str]) -> Score:
    tape = floor.tape
    talk = follow_conversation(floor)

    def scored(verdict: Verdict, findings: list[Finding], samples: list[Sample] | None = None) -> Score:
        return Score(
            verdict=verdict,
            end_reason=tape.ending.reason,
            counted=samples is not None,
            duration_ms=floor.ms(tape.length),
            events=[_event(exchange, floor) for exchange in talk.exchanges],
            agent_speech=[Speech(start_ms=floor.ms(p.start), end_ms=floor.ms(p.end)) for p in floor.phrases],
            samples=samples or [],
            findings=sorted(findings, key=lambda finding: finding.at_ms),
            health=Health(send_lateness_p99_ms=tape.send_lateness_p99_ms),
        )

    if tape.ending.reason not in _HELD_TO_THE_END:
        blame: Blame = "simulator" if tape.ending.reason in _OUR_FAULT else "network"
        finding = Finding(blame=blame, at_ms=floor.ms(tape.length), message=tape.ending.detail)
        return scored("inconclusive" if tape.ending.reason == "cancelled" else "error", [finding])
    if late := checks.late_running(talk):
        return scored("inconclusive", [late])
    samples, faults = _measure(talk)
    faults += checks.other_faults(talk)
    unmeasured = list(checks.unmeasured_cues(talk))
    findings = [*faults, *unmeasured, *checks.missing_audio(talk)]
    if any(fault.metric not in waived for fault in faults):
        return scored("fail", findings, samples)
    # A waived miss must reach its threshold, even from a call that is otherwise in doubt.
    if gaps := list(checks.gaps_in_evidence(talk)):
        return scored("inconclusive", findings + gaps, samples if faults else None)
    cues = sum(action.is_cue for action in tape.actions)
    all_measured = sum(exchange.is_measured_cue for exchange in talk.exchanges) == cues
    return scored("pass" if all_measured else "inconclusive", findings, samples)


def _measure(talk: Conversation) -> tuple[list[Sample], list[Finding]]:
    samples, faults = [], []
    for name, metric in METRICS.items():
        for reading in metric.measure(talk):
            at_ms = talk.floor.ms(reading.at)
            samples.append(Sample(metric=name, value=reading.value, at_ms=at_ms, step=reading.step))
            if reading.fault:
                faults.append(
                    Finding(blame="agent", at_ms=at_ms, message=reading.fault, step=reading.step, metric=name)
                )
    return sorted(samples, key=lambda sample: sample.at_ms), faults


def _event(exchange: Exchange, floor: Floor) -> Event:
    def ms(moment: Samples | None) -> float | None:
        return None if moment is None else floor.ms(moment)

    span, reaction = exchange.span, exchange.reaction
    return Event(
        step=exchange.action.step,
        kind=exchange.action.kind,
        text=exchange.action.text,
        due_ms=ms(exchange.due),
        start_ms=ms(span.start if span else None),
        end_ms=ms(span.end if span else None),
        outcome=exchange.outcome,
        agent_stop_ms=ms(reaction.stop if reaction else None),
    )
