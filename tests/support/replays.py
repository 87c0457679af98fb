"""Replays against the reference agent in virtual time, for tests and the benchmark."""

import json
import shutil

import simulator
from simulator.spec.loading.library import Library
from simulator.tape.tape import RECORDING_FILE
from tests.support.batteries import run_virtually
from tests.support.virtual import behaviour_of, place_call

STEPS = [
    {"say": "I would like a room on Friday."},
    {"backchannel": "Uh-huh.", "after": "1730ms"},
    {"say": "Could you also send me a reminder?"},
    {"interrupt": "Oh no I really meant Monday morning.", "after": "1210ms"},
]


def recorded(folder, steps, *, rate=8000, agent=None, **options):
    """A call, and its WAV with nothing beside it."""
    call = place_call(folder / "original", steps, behaviour_of(rate, **agent or {}), rate=rate, **options)
    return call, shutil.copy(call.folder / RECORDING_FILE, folder / "call.wav")


def replayed(folder, source, **options):
    (made,) = simulator.replay(source, folder, **options)
    return made, Library(folder).scenario_file(made.scenario)[0].scenario


def run_against(made, **agent):
    return run_virtually(made.scenario.parent.parent / "runs" / str(sorted(agent.items())), str(made.scenario), **agent)


def cue_offsets_ms(score):
    """Of each cue's first try, from the start of the turn that it spoke over."""
    offsets, line = {}, None
    for event in score.events:
        if event.kind != "say" and event.start_ms is not None:
            onset = next(each.start_ms for each in score.agent_speech if each.start_ms > line.end_ms - 500)
            offsets.setdefault(event.step, event.start_ms - onset)
        line = event if event.kind in ("say", "interrupt") else line
    return list(offsets.values())


def share_of_speech_kept(made, labels):
    """Of the time that the corpus gives to the caller's words."""
    said = [each for each in json.loads(labels.read_text()) if each["speaker"] == "caller" and each["text"][0] != "["]
    kept = sum(
        max(0, min(turn.end_ms, each["end_ms"]) - max(turn.start_ms, each["start_ms"]))
        for turn in made.turns
        for each in said
    )
    return kept / sum(each["end_ms"] - each["start_ms"] for each in said)
