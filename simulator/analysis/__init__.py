"""Perception: runs every model on a call's audio, once, and keeps what they observed for the scorer."""
