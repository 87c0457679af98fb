"""Runs every model on a call's audio, and keeps what they observed for the scorer. Start at `observe` in call.py."""
