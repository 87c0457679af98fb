"""The research suites. The rest of ringtest uses only the names below, and knows no protocol."""

from simulator.suites.datasets.aligned import FOLDER as ALIGNED_FOLDER
from simulator.suites.datasets.aligned import write_aligned
from simulator.suites.datasets.folders import files_beside, items_of, items_under, load_items, scenarios_with_data_sets
from simulator.suites.datasets.item import DatasetItem
from simulator.suites.drafting import draft_item
from simulator.suites.marking import mark_trials, needs_a_judge, trial_questions
from simulator.suites.results import suite_tables
from simulator.suites.scenarios import protocols_of, trial_problems
from simulator.suites.tables import Cell, SuiteTable

__all__ = [
    "ALIGNED_FOLDER",
    "Cell",
    "DatasetItem",
    "SuiteTable",
    "draft_item",
    "files_beside",
    "items_of",
    "items_under",
    "load_items",
    "mark_trials",
    "needs_a_judge",
    "protocols_of",
    "scenarios_with_data_sets",
    "suite_tables",
    "trial_problems",
    "trial_questions",
    "write_aligned",
]
