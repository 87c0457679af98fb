"""The line's codecs (G.711, G.722, Opus), and audio files. For files, start at files.py."""
