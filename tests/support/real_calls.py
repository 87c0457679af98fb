"""Holds `simulator.score` against labelled recordings of real calls. docs/benchmarks.md describes their folder."""

import json
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import simulator
from simulator.audio.codecs.files import read_mono


class Row(NamedTuple):
    name: str
    label: str
    found: str
    is_right: bool

    @property
    def is_unmeasured(self):
        return self.found == self.label.replace("yielded", "unclear, and inconclusive") != self.label


def _score(path, **options):
    with TemporaryDirectory() as out:
        return simulator.score(path, out=out, transcribe=False, language="en", **options).calls[0]


def _labelled(folder):
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        call = _score(folder / name, agent_channel="right")
        near = [event for event in call.events if abs(event.start_ms - label.get("cue_start_ms", -1e9)) < 300]
        yield name, label, call, near[0] if near else None


def agent_calls(recordings):
    for name, label, call, cue in _labelled(recordings / "agent-calls"):
        found = f"{cue.kind}, {cue.outcome}" if cue else "no cue"
        if "outcome" not in label:
            stops = [
                sample
                for sample in call.samples
                if sample.metric == "stop_latency_ms" and sample.value and not sample.is_lower_bound
            ]
            yield Row(name, "no yield", found, not stops and all(event.outcome != "yielded" for event in call.events))
        elif found == f"{label['kind']}, {label['outcome']}":
            error_ms = cue.agent_stop_ms - label["cut_ms"]
            yield Row(name, found, f"the same, cut {error_ms:+.0f} ms", abs(error_ms) <= 20)
        else:
            yield Row(name, f"{label['kind']}, {label['outcome']}", f"{found}, and {call.verdict}", False)


def meeting_overlaps(recordings):
    for name, label, _, cue in _labelled(recordings / "meeting-overlaps"):
        opposite = {"held": "yielded", "yielded": "held"}[label["outcome"]]
        yield Row(name, label["outcome"], cue.outcome if cue else "no cue", bool(cue) and cue.outcome != opposite)


def bank_calls(recordings):
    for labels in sorted((recordings / "bank-calls").glob("*.json")):
        caller, agent = (labels.with_name(f"{labels.stem}-{side}.wav") for side in ("caller", "agent"))
        call = _score(caller, agent=agent)
        found = {"caller": call.events, "agent": call.agent_speech}
        segments = [each for each in json.loads(labels.read_text()) if not each["text"].startswith("[")]
        starts, ends = (
            median(min(abs(getattr(s, edge) - each[edge]) for s in found[each["speaker"]]) for each in segments)
            for edge in ("start_ms", "end_ms")
        )
        shown = f"median error {starts:.0f} ms at starts, {ends:.0f} ms at ends"
        yield Row(labels.stem, f"{len(segments)} segments", shown, max(starts, ends) <= 150)


def formats(recordings):
    files = sorted((recordings / "formats").iterdir())
    decoded = sum(bool(read_mono(file, 8000).any()) for file in files)
    yield Row("formats", f"{len(files)} files", f"{decoded} decode", decoded == len(files))


REAL_CHECKS = (agent_calls, meeting_overlaps, bank_calls, formats)
