"""The checks that a scenario asks for: `expect`, `respond`, `improvise` and `revises`. Start at `expectations.py`."""
