"""From a file on disk to a validated model, with errors that name the line."""
