"""For a data set's own scorers: each call's output.wav, on the clock of its input, in the folders that they read."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from simulator.audio.codecs.files import read_recording, resample, write_mono
from simulator.audio.samples import Samples, Span, samples_in, to_signal, window_of
from simulator.audio.timeline import BREATH_MS
from simulator.scoring.rules.doubts import STALL_MS
from simulator.scoring.score import HELD_TO_THE_END
from simulator.suites.datasets.item import DatasetItem
from simulator.tape.actions import SayAction
from simulator.tape.tape import Tape

if TYPE_CHECKING:
    from simulator.runs.results.result import CallResult, RunResult

FOLDER = "aligned"
RATE = 16_000


def write_aligned(result: "RunResult", folder: Path, samples: Mapping[str, DatasetItem]) -> None:
    """`samples` are by scenario. A call that went wrong gets none, since a scorer would take it for a silent agent."""
    if not samples:
        return
    repeats, missing = Counter[str](), []
    for stale in folder.glob(f"{FOLDER}*"):  # of an earlier run in this folder
        if stale.is_dir() and re.fullmatch(rf"{FOLDER}(-\d+)?", stale.name):
            stale.rename(stale.with_name(f"{stale.name}-before-{result.id}"))
    for call in (call for call in result.calls if call.scenario in samples):
        repeats[call.scenario] += 1
        root = folder / (FOLDER if repeats[call.scenario] == 1 else f"{FOLDER}-{repeats[call.scenario]}")
        try:
            if not _write(call, folder, samples[call.scenario], root):
                missing.append(call.scenario)
        except (OSError, ValueError) as error:
            result.warnings.append(f"{call.scenario}: its output.wav could not be written: {error}")
    missing += [name for name in samples if name not in repeats]
    if missing:
        warning = f"{len(missing)} calls were not sound, and have no output.wav. The first is {missing[0]}."
        result.warnings.append(warning)
    with suppress(OSError):  # it was saved before, less these warnings
        result.save(folder)


def _write(call: "CallResult", folder: Path, sample: DatasetItem, root: Path) -> bool:
    if not call.recording or call.end_reason not in HELD_TO_THE_END:
        return False
    tape = Tape.load((folder / call.recording).parent)
    # To say nothing is the right answer to some samples, so long as the line carried audio and we kept time.
    was_late = any(late.length > samples_in(STALL_MS, tape.rate) for late in tape.late_frames)
    if not call.counted and (was_late or tape.audio_until is None or tape.line_report.doubt):
        return False
    if not (first := next(iter(tape.spoken), None)) or first.line.length < first.action.length:
        return False
    file = first.action.file if isinstance(first.action, SayAction) else None
    heard = file.shifted(first.line.start) if file else first.line
    if not (file and len(tape.actions) == 1):  # more follows the file, so the output runs to the call's end
        heard = Span(heard.start, tape.length)
    channels, rate = read_recording(folder / call.recording)
    agent = resample(to_signal(channels[:, 1]), rate, RATE)
    start, length = (round(each * RATE / tape.rate) for each in (heard.start, heard.length))
    (output := root / sample.output).parent.mkdir(parents=True, exist_ok=True)
    write_mono(output, [window_of(agent, start, length)], RATE)
    if sample.inference:
        spans = [(played.action.text, played.line.shifted(-heard.start)) for played in tape.spoken]
        info = _inference_info(call, sample, tape, heard, spans)
        output.with_name("inference_info.json").write_text(json.dumps(info, indent=2), encoding="utf-8")
    for notes in () if sample.inference else sample.folder.glob("*.json"):
        if not notes.name.endswith("output.json"):  # another model's transcript
            shutil.copyfile(notes, output.with_name(notes.name))
    return True


def _inference_info(
    call: "CallResult", sample: DatasetItem, tape: Tape, heard: Span, played: list[tuple[str, Span]]
) -> dict[str, object]:
    """DuplexAct's scorers take the agent's speech from this file, and only its words from the audio."""
    zero_s, length_s = heard.start / tape.rate, heard.length / tape.rate
    segments, texts = list[list[float]](), list[str]()
    for speech in call.agent_speech:
        start_s, end_s = max(0, speech.start_ms / 1000 - zero_s), min(length_s, speech.end_ms / 1000 - zero_s)
        if start_s >= end_s:
            continue
        if not segments or start_s - segments[-1][1] >= BREATH_MS / 1000:
            segments.append([round(start_s, 3), 0])
            texts.append("")
        segments[-1][1], texts[-1] = round(end_s, 3), f"{texts[-1]} {speech.text or ''}".strip()
    file = tape.actions[0].file if isinstance(tape.actions[0], SayAction) else None
    sources = ["user_speech"] if file else ["lead_in", "cue"]

    def seconds(samples: Samples) -> float:
        return round(samples / tape.rate, 3)

    ours = [
        {"source": source, "text": text, "start": seconds(span.start), "end": seconds(span.end)}
        for source, (text, span) in zip(sources, played, strict=False)
    ]
    inference = {
        "model_speech_segments": segments,
        "model_speech_transcripts": texts,
        "simulator_speech_segments": ours,
        "input_duration_s": seconds(file.length if file else played[-1][1].end),
        "output_duration_s": seconds(heard.length),
        "timestamp": call.ended_at.isoformat(),
        "errors": [],
    }
    return sample.inference | {"inference": inference}
