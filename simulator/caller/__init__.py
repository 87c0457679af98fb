"""The simulated caller, with no socket, clock or sleep. Start at `caller.py`. `playout.py` times the agent's audio."""
