"""The media processes and their tick: the only owner of the real-time clock."""
