"""Finds a data set's samples at any depth under a folder."""

import os
from pathlib import Path

from simulator.spec.datasets import duplexact, fdb
from simulator.spec.datasets.sample import DatasetItem
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import MAX_PROBLEMS_SHOWN

_FDB_FILES = {"pause.json", "turn_taking.json", "interrupt.json", "transcription.json", duplexact.METADATA_FILE}


def samples_under(path: Path) -> list[DatasetItem]:
    """None under a folder of ordinary scenarios, whose clips may be named anything."""
    samples, problems = list[DatasetItem](), list[Problem]()
    for parent, subfolders, names in os.walk(os.path.abspath(path)):
        folder, files = Path(parent), set(names)
        is_a_run = "result.json" in files and "calls" in subfolders
        subfolders[:] = sorted(name for name in subfolders if not (is_a_run or name.startswith((".", "__MACOSX"))))
        try:
            if any(name.endswith((".yaml", ".yml")) for name in files):
                continue
            if duplexact.is_a_sample(folder, files):
                samples.append(duplexact.sample_in(folder))
            elif "lead_in.wav" in files and duplexact.METADATA_FILE in files:
                layout = f"is not in ACTION/CONDITION/ID, where the action is one of {', '.join(duplexact.ACTIONS)}"
                problems.append(Problem(layout, parent))
            elif fdb.INPUT_FILE in files and files & _FDB_FILES:
                samples += fdb.samples_in(folder, files)
        except InputError as error:
            problems += error.problems
    firsts = {sample.output: sample for sample in reversed(samples)}
    for sample in (each for each in samples if firsts[each.output] is not each):
        clash = f"has the name of {firsts[sample.output].folder}, and so the same output.wav. Run them apart."
        problems.append(Problem(clash, str(sample.folder)))
    if problems:
        raise InputError(*list(dict.fromkeys(problems))[:MAX_PROBLEMS_SHOWN])
    return samples
