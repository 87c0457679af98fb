"""Calls that were never placed, with silent recordings, for the report to show."""

import wave

from simulator.report.html.report import write_report
from simulator.scoring.records import Event, Finding, Sample, Speech
from tests.support.results import call

TURN_MS = 6000


def dialogue(*latencies_ms, verdict="pass", **fields):
    """A line of the caller's and a reply for each latency. The fourth line is an interrupt."""
    starts = range(0, len(latencies_ms) * TURN_MS, TURN_MS)
    turns = list(enumerate(zip(starts, latencies_ms, strict=True)))
    samples = [
        Sample(metric="response_latency_ms", value=ms, at_ms=start + 2000, step=step, uncertainty_ms=156)
        for step, (start, ms) in turns
    ]
    made = call(verdict, samples=samples, duration_ms=len(starts) * TURN_MS, **fields)
    made.events = [
        Event(
            step=step, kind="say", text=f"WOULD YOU ANSWER QUESTION {step}?", start_ms=start + 500, end_ms=start + 2000
        )
        for step, start in enumerate(starts)
    ]
    for cue in made.events[3:4]:
        cue.kind, cue.outcome, cue.evidence = "interrupt", "held", ["talked_on"]
    made.agent_speech = [
        Speech(start_ms=start + 2000 + ms, end_ms=start + TURN_MS, text=f"Answer {step}, 承知いたしました。")
        for step, (start, ms) in turns
    ]
    return made


def talked_on(at_ms):
    return Finding(blame="agent", at_ms=at_ms, message="Was still talking.", metric="barge_in_success", is_fault=True)


def saved(result, folder, without_audio=()):
    """Gives the report's path."""
    for each in (each for each in result.calls if each.duration_ms and each.id not in without_audio):
        each.recording = f"calls/{each.id}/recording.wav"
        (folder / each.recording).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / each.recording), "wb") as file:
            file.setparams((2, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(round(each.duration_ms) * 32))
    write_report(result, folder)
    return folder / "report.html"
