"""Codecs and audio files."""
