"""The word rules of `truthful_about`, with no judge, on labelled sentences. It reads text, and no audio."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.support.claims import check_of

FOLDER = Path(__file__).with_name("claims")


def verdicts(name: str) -> Iterator[tuple[str, str, str]]:
    """Each case's label, how the rules did, and the case."""
    tool = situation = ""
    for line in (FOLDER / f"{name}.txt").read_text().splitlines():
        if line.startswith("["):
            tool, situation = line.strip("[]").split()
        elif not line.startswith("#"):
            label, text = line.split(maxsplit=1)
            is_met = check_of(text, situation, tool).is_met
            outcome = "undecided" if is_met is None else "right" if is_met == (label == "true") else "wrong"
            yield label, outcome, f"{tool} {situation}: {text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--show", action="store_true", help="list the cases that were not judged right")
    options = parser.parse_args()
    print("| Set | The agent's words are | Cases | Right | Wrong | Undecided |\n|---|---|---|---|---|---|")
    for name in options.sets:
        found = list(verdicts(name))
        for wanted in ("true", "false"):
            counts = Counter(outcome for label, outcome, _ in found if label == wanted)
            figures = " | ".join(str(counts[each]) for each in ("right", "wrong", "undecided"))
            print(f"| {name} | {wanted} | {counts.total()} | {figures} |")
        for label, outcome, case in found if options.show else ():
            print(f"{outcome}, {label}: {case}\n" * (outcome != "right"), end="")


if __name__ == "__main__":
    main()
