"""Reads a call that was recorded elsewhere into a tape, for the same scorer. Start at `read_call` in call.py."""
