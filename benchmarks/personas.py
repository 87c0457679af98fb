"""Whether Whisper understands each persona over G.711. Give names to measure only those."""

import sys
import tomllib
from pathlib import Path

from simulator.spec.errors import InputError
from tests.support import listeners

_SENTENCES = {"en": listeners.SENTENCES} | tomllib.loads(Path(__file__).with_name("persona_sentences.toml").read_text())
_STAND_IN = str(Path(__file__).with_name("german-stand-in.yaml"))


def main() -> None:
    print("| Persona | Voice | Language | Pitch, Hz | Level, dBFS | Word error rate |\n|---|---|---|---|---|---|")
    personas = {name: listeners.persona_named(name) for name in sys.argv[1:] or [*listeners.PERSONAS, _STAND_IN]}
    for name, persona in sorted(personas.items(), key=lambda each: (each[1].language != "en", each[1].language)):
        sentences = _SENTENCES[persona.language_code]
        try:
            hz, _, level_db = listeners.sound_of(name, sentences)
            figures = f"{hz:.0f} | {level_db:.0f} | {listeners.word_error(name, sentences):.1%}"
        except InputError as error:
            print(error, file=sys.stderr)
            figures = "| | not measured"
        print(f"| `{persona.name}` | {persona.voice} | {persona.language} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
