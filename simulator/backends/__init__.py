"""Where finished calls are posted, and alerts."""
