"""`ringtest compare`: says what differs between agents that hear the same audio."""
