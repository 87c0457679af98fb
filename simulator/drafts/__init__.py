"""Drafts a suite of scenarios from an agent's prompt. Start at `suite`."""
