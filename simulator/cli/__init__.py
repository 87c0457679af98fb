"""The ringtest command."""
