"""ringtest's error through a web page, and whether the bound that each call states covers it.

Chromium calls the reference agent, in a network namespace. Exits 1 if a sample lies beyond its stated uncertainty.
"""

from benchmarks.stated_bounds import main
from tests.far_ends.targets import IN_A_BROWSER

if __name__ == "__main__":
    main(__doc__, {row: (row, "healthy") for row in IN_A_BROWSER})
