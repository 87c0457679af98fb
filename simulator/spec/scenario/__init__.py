"""The models of a scenario file: its steps, persona, checks and thresholds."""
