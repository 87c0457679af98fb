"""Results in a terminal or a log. All text from users and agents goes in as Text, so it is never read as markup."""

from simulator.report.terminal.layout import plain, table, verdict_label
from simulator.report.terminal.notices import delivery_lines
from simulator.report.terminal.run import plain_result, print_result

__all__ = ["delivery_lines", "plain", "plain_result", "print_result", "table", "verdict_label"]
