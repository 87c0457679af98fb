"""Transports only carry audio, and know nothing of scenarios. Start at base.py, then built_in.py."""
