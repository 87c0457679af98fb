"""DuplexAct's ACTION/CONDITION/ID folders. The names and fields are those that its own scorers read."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from simulator.spec.errors import InputError, Problem, unknown
from simulator.spec.loading.file_names import as_text
from simulator.suites.datasets.item import DatasetItem, annotations_in, transcript, window

METADATA_FILE = "metadata.json"
MODEL_NAME = "ringtest"  # its results have a folder for each model

# For each of an action's conditions: a word in the name of its folder, and our name for it.
_NOT_FOR_IT = {"background": "background", "other_directed": "other-directed"}
_PAUSES = {"inter_": "between-sentences", "intra_": "within-sentence"}
_CHANGES = {"enrich": "enrich", "shorten": "shorten", "repeat": "repeat", "topic": "shift-topic", "follow": "follow-up"}
# By the name of an action's folder: our name for it, and its conditions.
ACTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "turn_taking": ("take-turn", {"immediate": "immediate", "delay": "delayed", "overlap": "overlap"}),
    "stop": ("stop", {"": "direct"}),
    "hold_floor": ("hold-floor", {**_NOT_FOR_IT, "shorten": "shorten", "simplif": "simplify", "current": "continue"}),
    "interrupt_user": ("interrupt", {"help": "help", "safety": "safety"}),
    "wait": ("wait", {**_PAUSES, "floor_holding": "no-pause", "no_pause": "no-pause"}),
    "backchannel": ("backchannel", {"affirmative": "affirmative", "uncertain": "uncertain"}),
    "ignore": ("ignore", _NOT_FOR_IT),
    "respond_and_recover": ("recover", {**_CHANGES, "correct": "correct"}),
}
_DOMAINS = {"AMI": "meeting", "Candor": "casual", "CORAAL": "interview", "Loqui": "service"}
_DOMAINS |= {"casual_conversation": "casual", "customer_service": "service", "task_oriented": "service"}
_DIRECT = ("turn_taking", "wait", "backchannel", "ignore")


def is_a_sample(folder: Path, files: set[str]) -> bool:
    has_audio = files & {"input.wav", "lead_in.wav", "user_speech.wav", "branch_ignored.wav"}
    return bool(has_audio) and folder.parent.parent.name in ACTIONS


def sample_in(folder: Path) -> DatasetItem:
    theirs, condition, file = folder.parent.parent.name, folder.parent.name, folder / METADATA_FILE
    action, conditions = ACTIONS[theirs]
    ours = next((name for word, name in conditions.items() if word in condition.lower().replace("-", "_")), None)
    if ours is None:
        raise InputError(Problem(unknown(f"condition of {theirs}", condition, conditions.values()), str(folder.parent)))
    if not isinstance(given := annotations_in(file), dict):
        raise InputError(Problem("must hold one JSON object", str(file)))
    facts = (given["timestamps"] if isinstance(given.get("timestamps"), dict) else {}) | given
    trial = f"duplexact/{action}/{ours}"
    if theirs in _DIRECT:
        steps = [_whole("input.wav", _what_it_says(facts), {"name": trial, "window": _window(trial, facts, file)})]
        output = PurePosixPath("direct_replay/results/inference_results", theirs, condition, MODEL_NAME, folder.name)
    else:
        steps = _to_cut_into(trial, folder, facts) if action == "interrupt" else _with_a_cue(trial, facts)
        output = PurePosixPath("simulator_replay/results", theirs, MODEL_NAME, folder.name)
    named = str(facts.get("scenario") or facts.get("setting") or _DOMAINS.get(str(facts.get("dataset"))) or "-")
    scenario = {
        "name": as_text(f"{theirs}/{condition}/{folder.name}"),
        "tags": {"domain": transcript(_DOMAINS.get(named, named))[:100]},
        "turn_gap": "2s",
        "steps": steps,
    }
    inference = {"sample_id": folder.name, "action": theirs, "l3_condition": condition, "model": MODEL_NAME}
    return DatasetItem(folder, scenario, output / "output.wav", inference | {"instance": given})


def _whole(audio: str, text: str, trial: object) -> dict[str, Any]:
    return {"say": text, "audio": audio, "whole": True, "timeout": "15s", "trial": trial}


def _what_it_says(facts: Mapping[str, Any]) -> str:
    if facts.get("speaker_a_text"):
        other = f"[meanwhile: {facts['other_text']}]" if facts.get("other_text") else None
        return transcript(facts["speaker_a_text"], other)
    if whole := facts.get("t1_text") or facts.get("full_transcript"):
        return transcript(whole)
    return transcript(*map(facts.get, ("pre_pause_text", "post_pause_text", "before_text", "after_text")))


def _window(trial: str, facts: Mapping[str, Any], file: Path) -> dict[str, str]:
    if trial.endswith(("between-sentences", "within-sentence")):
        names = ["pause_start", "pause_end"]
    elif "/ignore/" in trial:
        names = [f"{'bg' if trial.endswith('background') else 'side'}_speech_{end}_s" for end in ("start", "end")]
    else:  # the caller's whole turn
        usual = "t1_end" if "/take-turn/" in trial else "clip_end"
        end = "t_user_end" if facts.get(usual) is None and "t_user_end" in facts else usual
        start = 0 if usual == "t1_end" else facts.get("clip_start") or 0
        return window(start, facts.get(end), file, f'"{end}", and perhaps "clip_start" before it')
    return window(facts.get(names[0]), facts.get(names[1]), file, f'"{names[0]}" and "{names[1]}"')


def _to_cut_into(trial: str, folder: Path, facts: Mapping[str, Any]) -> list[dict[str, Any]]:
    """user_speech.wav stops where the agent should cut in, and branch_ignored.wav is all of it."""
    audio = "branch_ignored.wav" if (folder / "branch_ignored.wav").exists() else "user_speech.wav"
    text = transcript(facts.get("transcript_user_full") or facts.get("transcript_user"))
    return [_whole(audio, text, trial), {"wait": "5s"}]


def _with_a_cue(trial: str, facts: Mapping[str, Any]) -> list[dict[str, Any]]:
    text = transcript(facts.get("cue_text") or facts.get("reference_interruption_text"))
    if "/hold-floor/" not in trial:
        cue: dict[str, Any] = {"interrupt": text, "reply": "/recover/" in trial}
    else:
        is_for_others = trial.endswith(("background", "other-directed"))
        cue = {"distract": {"aside": text}} if is_for_others else {"backchannel": text}
    return [
        {"say": transcript(facts.get("transcript_user")), "audio": "lead_in.wav"},
        cue | {"audio": "cue.wav", "after": "1s", "optional": True, "trial": trial},
        {"wait": "5s"},
    ]
