"""A run's result for the terminal, as JUnit XML, as Markdown and as HTML. Start at `terminal`."""
