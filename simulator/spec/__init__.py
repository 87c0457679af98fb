"""What users write: scenarios, personas, targets, thresholds and the config file."""
