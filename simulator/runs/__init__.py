"""Plan, place and conclude: what the command line and the service share."""
