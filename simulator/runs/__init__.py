"""A run, for the command line and the service alike. Read `plan`, then `execute`, then `results`."""
