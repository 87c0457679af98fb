"""Chooses the caller's next line from what the agent says, off the media path. Start at policy.py."""
