"""Takes secrets and credentials out of all that is stored, logged or sent. Start at `gate.py` and `clearing.py`."""
