"""Transports only carry audio. They know nothing of scenarios."""
