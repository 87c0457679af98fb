"""Which sounds a stock detector notices."""

from simulator.spec.loading.references import SOUNDS
from tests.support import listeners

_DETECTORS = (listeners.trips_energy, listeners.trips_silero, listeners.trips_pipecat)


def main() -> None:
    steps = {name: {"distract": {"sound": name}} for name in SOUNDS}
    for name in ("tv", "second-voice", "cafe"):
        steps |= {f"{name} at {db} dB": {"distract": {"sound": name}, "gain_db": db} for db in (0, -20)}
    steps |= {f'"{text}"': {"backchannel": text} for text in ("Mm-hm.", "Uh-huh.", "Yeah.", "Right.", "Okay.")}
    print("| Sound | Length, ms | Energy | Silero | Pipecat |\n|---|---|---|---|---|")
    for name, clip in zip(steps, listeners.as_sent(list(steps.values())), strict=True):
        cells = " | ".join("trips" if detector(clip) else "" for detector in _DETECTORS)
        print(f"| {name} | {len(clip) // 8} | {cells} |")


if __name__ == "__main__":
    main()
