"""`ringtest draft`."""

import itertools
import re
import sys
from pathlib import Path
from typing import Any

from simulator.report.text import printable
from simulator.runs.plan.model_needs import improviser_in
from simulator.spec.config.config import load_models
from simulator.spec.config.models import how_to_set
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.scenario_text import plain_scenario_text
from simulator.speech.failures import ModelFailed
from simulator.suites import draft_item

_LONGEST_SEED = 500


def draft_items(seed: str, count: int, kind: str, out: Path, config: Path | None) -> bool:
    """Returns whether all could be drafted. Each is written as soon as it is."""
    seed = " ".join(printable(seed).split())
    if not re.search(r"\w", seed) or len(seed) > _LONGEST_SEED or "{{" in seed:
        raise InputError(Problem(f"must be a few words, of at most {_LONGEST_SEED} characters, with no braces", "SEED"))
    if not (model := improviser_in(load_models(config))):
        raise InputError(f"drafting needs a language model, and there is none. {how_to_set('improviser')}")
    earlier: list[str] = []
    try:
        out.mkdir(parents=True, exist_ok=True)
        for _ in range(count):
            item = draft_item(model, seed, kind, earlier)
            earlier.append(item["steps"][2]["interrupt"])
            print(printable(str(_write({"about": seed} | item, seed, out))), flush=True)
    except OSError as error:
        raise InputError(Problem(f"cannot write to {out}: {error.strerror}", "--out")) from None
    except ModelFailed as failure:
        message = f"{len(earlier)} of {count} were drafted. The language model failed: {failure}"
        print(printable(message), file=sys.stderr)
        return False
    print('A model wrote these. Read each before you rely on it, and add other wordings to "revises".', file=sys.stderr)
    return True


def _write(scenario: dict[str, Any], seed: str, out: Path) -> Path:
    stem = "-".join(re.findall(r"\w+", seed.lower().replace("'", "")))[:40].strip("-")
    path = next(path for number in itertools.count(1) if not (path := out / f"{stem}-{number}.yaml").exists())
    with path.open("x", encoding="utf-8") as file:
        file.write("# Drafted by a language model.\n" + plain_scenario_text(scenario))
    return path
