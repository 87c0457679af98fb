"""Fingerprints of what a scenario does to an agent, so that only like is compared with like."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from typing import Any

from simulator.languages import section_or_english
from simulator.languages.model import BedTalk
from simulator.spec.scenario.audio_files import digest_of
from simulator.spec.scenario.kokoro_voices import KOKORO_VOICE
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import TURN_GAP_MS

_FILE_KEYS = ("audio", "bed", "sound", "voice")
_TALK = re.compile(r'"(bed|sound)": "(tv|second-voice)"')


def stimulus_of(variants: Sequence[Scenario]) -> dict[str, str]:
    """One hash for each part, so that an error can say what differs. Names, seeds, thresholds and order don't count."""
    each = [_parts_of(variant) for variant in variants]
    return {
        name: hashlib.sha256("".join(sorted(parts[name] for parts in each)).encode()).hexdigest()[:12]
        for name in each[0]
    }


def _parts_of(scenario: Scenario) -> dict[str, str]:
    def dumped(*fields: str) -> Any:  # defaults are left out, so that a new option changes no fingerprint
        return scenario.model_dump(mode="json", include=set(fields), exclude_defaults=True)

    noise = scenario.context
    # With no turn_gap the caller waits for the usual one, unless the agent has more to say. So the two compare.
    parts = {
        "steps": dumped("history", "steps", "tools"),
        "persona": scenario.persona.model_dump(
            mode="json", exclude={"name", "about", "tags", "noise", "language"}, exclude_defaults=True
        ),
        "noise": None if noise.bed == "none" else noise.model_dump(mode="json"),
        "network or echo": dumped("network", "echo"),
        "greeting or turn_gap": dumped("greeting", *["turn_gap"] * (scenario.turn_gap != TURN_GAP_MS)),
    }
    region = re.split("[-_]", (scenario.persona.language or "").lower())[1:]
    if region and KOKORO_VOICE.fullmatch(scenario.persona.voice):  # it picks Kokoro's phonemes
        parts["persona"] = [parts["persona"], region]
    talk = section_or_english(BedTalk, scenario.persona.language_code)
    if talk.code != "en" and _TALK.search(json.dumps(parts)):  # under the same name, that is another sound
        parts["noise"] = [parts["noise"], talk.code]
    return {name: json.dumps(_by_content(part), sort_keys=True) for name, part in parts.items()}


def _by_content(value: Any, key: str = "") -> Any:
    """A file counts by its bytes, since another checkout has it at another path."""
    if isinstance(value, dict):
        return {name: _by_content(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item) for item in value]
    if key in _FILE_KEYS and isinstance(value, str) and os.path.isabs(value) and os.access(value, os.R_OK):
        return digest_of(value)
    return value
