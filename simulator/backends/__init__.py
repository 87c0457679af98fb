"""Where finished calls are posted."""
