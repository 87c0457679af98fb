"""A run's tables, for each protocol that its scenarios follow."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from simulator.suites.protocols import SUITES
from simulator.suites.tables import RevisionRow, SuiteRows, SuiteTable, TrialRow

if TYPE_CHECKING:
    from simulator.runs.results.result import CallResult, Criteria

_NOT_COMPARABLE = "It follows the protocol over a real line, and is not comparable with published scores."


def suite_tables(criteria: Mapping[str, "Criteria"], calls: Sequence["CallResult"]) -> list[SuiteTable]:
    tables = []
    for suite in map(SUITES.__getitem__, dict.fromkeys(name for each in criteria.values() for name in each.protocols)):
        own = [call for call in calls if call.scenario in criteria and suite.name in criteria[call.scenario].protocols]
        trials = [
            TrialRow(trial, call.scenario, criteria[call.scenario].tags, rule.is_scored, rule.is_timed)
            for name, rule in suite.trials.items()
            for call in own
            for trial in call.trials
            if trial.name == f"{suite.name}/{name}"
        ]
        revisions = [
            RevisionRow(each, call.control.has_kept(each.step) if call.control else None, criteria[call.scenario].tags)
            for call in own
            for each in call.revisions
        ]
        if made := [table for table in suite.tables(SuiteRows(trials, revisions)) if table.rows]:
            made[-1].notes += [suite.note, _NOT_COMPARABLE]
            if lost := sum(not call.counted for call in own):
                made[-1].notes.append(f"{lost} of {len(own)} calls could not be measured, and are left out.")
        tables += made
    return tables
