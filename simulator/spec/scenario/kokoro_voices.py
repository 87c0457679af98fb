"""Kokoro's voices. The first letter of a name is the voice's language, and the second its sex."""

import re

KOKORO_VOICE = re.compile(r"kokoro:(?P<name>.*)")

LOCALES = {"a": "en-us", "b": "en-gb", "e": "es", "f": "fr", "h": "hi", "i": "it", "j": "ja", "p": "pt-br", "z": "zh"}

_NAMES = {
    "af": "alloy aoede bella heart jessica kore nicole nova river sarah sky",
    "am": "adam echo eric fenrir liam michael onyx puck santa",
    "bf": "alice emma isabella lily",
    "bm": "daniel fable george lewis",
    "ef": "dora",
    "em": "alex santa",
    "ff": "siwis",
    "hf": "alpha beta",
    "hm": "omega psi",
    "if": "sara",
    "im": "nicola",
    "jf": "alpha gongitsune nezumi tebukuro",
    "jm": "kumo",
    "pf": "dora",
    "pm": "alex santa",
    "zf": "xiaobei xiaoni xiaoxiao xiaoyi",
    "zm": "yunjian yunxi yunxia yunyang",
}
PUBLISHED = frozenset(f"{prefix}_{name}" for prefix, names in _NAMES.items() for name in names.split())


def own_locale(name: str) -> str | None:
    """None for a voice of the user's own whose name does not follow the pattern."""
    return LOCALES.get(name[0]) if re.match("[a-z][fm]_", name) else None
