"""Whom the agent fails: a run's results by accent, sex, habit of speech, phone, surroundings and any other tag."""
