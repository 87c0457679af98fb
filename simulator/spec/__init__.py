"""What users write, as pydantic models: scenarios, personas, targets and the config file.

Start at scenario/scenario.py for a scenario, at config/config.py for ringtest.yaml, and at loading/library.py for how
files are found and read.
"""
