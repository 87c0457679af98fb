"""A run's result, for people and for CI."""
