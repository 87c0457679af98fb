"""EchoChain has no trials. Its items are steps with `revises`, which `scoring/checks/revisions.py` judges."""

from collections.abc import Callable, Iterator
from typing import get_args

from simulator.scoring.records import MARKS, RevisionFailure
from simulator.suites.suite import Suite
from simulator.suites.tables import ALL, UNTAGGED, Cell, RevisionRow, SuiteRows, SuiteTable, grouped, rate_of, table_of


def _tables(rows: SuiteRows) -> Iterator[SuiteTable]:
    kinds = dict(sorted(grouped(rows.revisions, lambda each: [each.tags.get("kind", UNTAGGED)]).items()))
    columns = {
        "passed": lambda own: rate_of(MARKS[each.result.outcome and not each.result.has_failed] for each in own),
        **{failure.replace("_", " "): _count_of(failure) for failure in get_args(RevisionFailure)},
        "caused by the interruption": lambda own: rate_of(
            MARKS[each.is_kept_in_control] for each in own if each.result.has_failed_in_overlap
        ),
    }
    groups = (kinds if len(kinds) > 1 else {}) | {(ALL,): rows.revisions}
    table = table_of("echochain", "EchoChain", ["kind"], groups, columns)
    both = [each.result for each in rows.revisions if each.result.by_rules and each.result.by_judge]
    if any(each.result.by_judge for each in rows.revisions):
        agreed = sum(each.by_rules == each.by_judge for each in both)
        table.notes.append(f"The judge classed these. Where the rules did too, they agreed on {agreed} of {len(both)}.")
    else:
        table.notes.append("Rules classed these, and no judge.")
    yield table


def _count_of(failure: RevisionFailure) -> Callable[[list[RevisionRow]], Cell]:
    def count(items: list[RevisionRow]) -> Cell:
        outcomes = [each.result.outcome for each in items if each.result.outcome]
        return Cell(unit="count", count=len(outcomes), value=outcomes.count(failure))

    return count


_NOTE = "The interruption caused a failure if the agent kept the same change when it came in its own turn."
SUITE = Suite("echochain", {}, _tables, _NOTE)
