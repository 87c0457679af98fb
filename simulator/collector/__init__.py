"""Takes the agent's spans and tool requests over HTTP, and joins them to its calls."""
