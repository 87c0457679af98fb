"""What `ringtest draft --from-prompt` prints."""

import json
import sys
from collections.abc import Iterator

from simulator.drafts.result import DraftedScenario, DraftedSuite, QuotedInstruction
from simulator.report.text import count_of, one_line, printable

_MOST_UNCOVERED, _LONGEST_QUOTE, _LONGEST_REASON = 30, 100, 300


def print_draft(draft: DraftedScenario, as_json: bool) -> None:
    lines = [printable(str(draft.file)), *map(_quoted, draft.covers)]
    print("\n".join(lines), file=sys.stderr if as_json else sys.stdout, flush=True)


def print_suite(suite: DraftedSuite, as_json: bool) -> None:
    print(
        json.dumps(suite.model_dump(mode="json"), indent=2)
        if as_json
        else "\n".join(_summary(suite)).strip("\n" * (not suite.drafts))
    )
    if suite.error:
        print(one_line(suite.error, 1000), file=sys.stderr)


def _summary(suite: DraftedSuite) -> Iterator[str]:
    yield ""
    for kind, reason in suite.no_ground.items():
        yield f"No {kind}: the model found no ground for one. It said: {one_line(reason, _LONGEST_REASON)}"
    yield from (f"Dropped a {each.kind}: {one_line(each.reason, _LONGEST_REASON)}" for each in suite.dropped)
    if suite.missing:
        advice = "" if suite.error else ' Choose a stronger "model".'
        yield f"Could not draft: {', '.join(suite.missing)}.{advice}"
    if suite.drafts and suite.uncovered:
        yield f"No draft covers {len(suite.uncovered)} of the prompt's {count_of(suite.instructions, 'sentence')}:"
        yield from map(_quoted, suite.uncovered[:_MOST_UNCOVERED])
        if (more := len(suite.uncovered) - _MOST_UNCOVERED) > 0:
            yield f"    and {more} more, which --json lists"
    yield from suite.notes
    counts = (
        f"{count_of(len(suite.drafts), 'draft')} written, {suite.repaired} after repair. {len(suite.dropped)} dropped."
    )
    yield counts + " A model wrote them, so review each before you rely on it." * bool(suite.drafts)


def _quoted(instruction: QuotedInstruction) -> str:
    return f"    line {instruction.line}: {one_line(instruction.text, _LONGEST_QUOTE)}"
