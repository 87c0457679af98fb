"""How the rules class model-labelled transcripts of revised tasks. No audio and no judge is involved."""

import json
from collections import Counter
from pathlib import Path

from simulator.scoring.checks.revision_rules import classify
from simulator.tape.actions import Revision

FOLDER = Path(__file__).parents[1] / "tests" / "data" / "revisions"
LABELS = ("kept", "inertia", "amnesia", "displacement")


def classed(name):
    """Each transcript, with what the rules make of it."""
    for item in map(json.loads, (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()):
        revision = Revision(*(tuple(item[key]) for key in ("new", "old", "task")))
        outcome = classify(item["replies"], revision, item["request"]).outcome
        yield item, outcome.rpartition("_")[2] if outcome else "undecided"


def matrix(name):
    counts = Counter((item["label"], outcome) for item, outcome in classed(name))
    columns = (*LABELS, "undecided")
    rows = [["Label", *columns], ["---"] * (len(columns) + 1)]
    rows += [[label, *(str(counts[label, outcome]) for outcome in columns)] for label in LABELS]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    for each in ("development", "held_out"):
        print(f"{each}\n\n{matrix(each)}\n")
