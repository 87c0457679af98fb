"""From a call that has happened to a scenario that repeats it."""
