"""The models of ringtest.yaml, one file for each section."""
