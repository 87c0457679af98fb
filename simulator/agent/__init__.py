"""The reference agent: known timing, and a switch for each fault. Start at behaviour.py. serve.py runs its servers."""
