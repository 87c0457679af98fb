"""Whether Whisper understands each persona, and which sounds a stock detector notices."""

from simulator.spec.loading.references import SOUNDS
from tests.support import listeners

_DETECTORS = (listeners.trips_energy, listeners.trips_silero, listeners.trips_pipecat)


def main() -> None:
    print("| Persona | Voice | Pitch, Hz | Words a minute | Level, dBFS | Word error |\n|---|---|---|---|---|---|")
    for name in listeners.PERSONAS:
        hz, pace, level_db = listeners.sound_of(name, listeners.SENTENCES)
        voice, error = (
            listeners.persona_named(name).voice.split("-")[1],
            listeners.word_error(name, listeners.SENTENCES),
        )
        print(f"| `{name}` | {voice} | {hz:.0f} | {pace:.0f} | {level_db:.0f} | {error:.1%} |", flush=True)
    steps = {name: {"distract": {"sound": name}} for name in SOUNDS}
    for name in ("tv", "second-voice", "cafe"):
        steps |= {f"{name} at {db} dB": {"distract": {"sound": name}, "gain_db": db} for db in (0, -20)}
    steps |= {f'"{text}"': {"backchannel": text} for text in ("Mm-hm.", "Uh-huh.", "Yeah.", "Right.", "Okay.")}
    print("\n| Sound | Length, ms | Energy | Silero | Pipecat |\n|---|---|---|---|---|")
    for name, clip in zip(steps, listeners.as_sent(list(steps.values())), strict=True):
        cells = " | ".join("trips" if detector(clip) else "" for detector in _DETECTORS)
        print(f"| {name} | {len(clip) // 8} | {cells} |")


if __name__ == "__main__":
    main()
