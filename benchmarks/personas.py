"""Whether Whisper understands each persona over G.711. Give names to measure only those."""

import sys
import tomllib
from pathlib import Path

from simulator.spec.errors import InputError
from tests.support import listeners

_SENTENCES = {"en": listeners.SENTENCES} | tomllib.loads(Path(__file__).with_name("persona_sentences.toml").read_text())


def main() -> None:
    print("| Persona | Voice | Language | Pitch, Hz | Level, dBFS | Word error rate |\n|---|---|---|---|---|---|")
    personas = map(listeners.persona_named, sys.argv[1:] or listeners.PERSONAS)
    for persona in sorted(personas, key=lambda each: (each.language != "en", each.language, each.name)):
        sentences = _SENTENCES[persona.language_code]
        try:
            hz, _, level_db = listeners.sound_of(persona.name, sentences)
            figures = f"{hz:.0f} | {level_db:.0f} | {listeners.word_error(persona.name, sentences):.1%}"
        except InputError as error:
            print(error, file=sys.stderr)
            figures = "| | not measured"
        print(f"| `{persona.name}` | {persona.voice} | {persona.language} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
