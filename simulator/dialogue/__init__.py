"""Listens and thinks for a live call, off the media path."""
