"""Finds a data set's samples at any depth under a folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import MAX_PROBLEMS_SHOWN, Document
from simulator.spec.loading.library import Library, Loaded, files_under
from simulator.spec.loading.references import Origin
from simulator.spec.loading.yaml_file import MAX_FILE_BYTES
from simulator.suites.datasets import duplexact, fdb
from simulator.suites.datasets.item import DatasetItem

_FDB_FILES = {"pause.json", "turn_taking.json", "interrupt.json", "transcription.json", duplexact.METADATA_FILE}


@dataclass(frozen=True, kw_only=True)
class _LoadedItem(Loaded):
    item: DatasetItem


def scenarios_with_data_sets(library: Library, name: str) -> list[Loaded]:
    """As the library loads them, and one more for each sample of a data set in that folder."""
    if not (items := items_under(path := library.find("scenario", name))):
        return library.scenarios(name)
    beside = (each for file in files_beside(items, path) for each in library.scenario_file(file))
    return [*beside, *load_items(library, items)]


def load_items(library: Library, items: Iterable[DatasetItem]) -> Iterator[Loaded]:
    for item in items:
        origin, source = Origin(item.folder, library.persona, library.find_clip), str(item.folder)
        (loaded,) = library.expanded(Document(item.scenario, source), "", origin, source)
        yield _LoadedItem(**vars(loaded), item=item)


def items_of(scenarios: Iterable[Loaded]) -> dict[str, DatasetItem]:
    return {each.scenario.name: each.item for each in scenarios if isinstance(each, _LoadedItem)}


def files_beside(samples: Iterable[DatasetItem], path: Path) -> list[Path]:
    """The scenario files in a folder that also holds a data set. The data set's own JSON files are left out."""
    theirs = {sample.folder for sample in samples}

    def is_a_scenario(file: Path) -> bool:
        with suppress(OSError), file.open("rb") as content:  # in UTF-16, each of the letters has a zero beside it
            return file.suffix != ".json" or b'"steps"' in content.read(MAX_FILE_BYTES).replace(b"\0", b"")
        return True  # so that reading it reports why it cannot be

    outside = (file for file in files_under(path) if Path(os.path.abspath(file.parent)) not in theirs)
    return list(filter(is_a_scenario, outside))


def items_under(path: Path) -> list[DatasetItem]:
    """Finds none in a folder of ordinary scenarios, whose clips may be named anything."""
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
