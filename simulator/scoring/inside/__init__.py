"""What the agent reported of its inside, joined to the call."""
