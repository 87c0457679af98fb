"""Tells people that a schedule does not pass, or passes again. Start at `channels`."""
