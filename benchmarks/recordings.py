"""How far `score` is off on reply latency, by the noise behind the caller of a bare recording."""

from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from simulator.logs import configure_logging
from tests.support.bare_recordings import reply_errors


def main() -> None:
    configure_logging(verbose=False)
    print("| Voice over noise, dB | Median error, ms | Least, most | Within the uncertainty | Calls with the warning |")
    print("|---|---|---|---|---|")
    for snr_db in (40, 35, 30, 25, 15):
        found, warned = [], []
        for bed, voice in product(("office", "cafe", "car"), ("en_US-john-medium", "en_US-kristin-medium")):
            with TemporaryDirectory() as folder:
                replies, warnings = reply_errors(Path(folder), {"bed": bed, "snr_db": snr_db}, voice)
            found += replies
            warned.append(bool(warnings))
        errors = sorted(error for error, _ in found)
        covered = sum(abs(error) <= uncertainty for error, uncertainty in found)
        spread = f"{median(errors):z.0f} | {errors[0]:z.0f}, {errors[-1]:z.0f}"
        print(f"| {snr_db} | {spread} | {covered} of {len(found)} | {sum(warned)} of {len(warned)} |")


if __name__ == "__main__":
    main()
