"""Placing a run's calls. Start at `lifecycle`."""
