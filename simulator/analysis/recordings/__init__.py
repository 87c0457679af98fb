"""A call that was recorded elsewhere, read into a tape, so that the one scorer can judge it."""
