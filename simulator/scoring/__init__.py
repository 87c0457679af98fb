"""Tape to turns to samples to verdicts, as pure functions."""
