"""A run's verdict, its result document and its folder. Start at `conclude`."""
