"""Sends finished calls to backends, with one module for each vendor, and sends alerts. Start at `delivery`."""
